"""The training reward of a game: its final NPV over the sum of the rounds in its briefing.

It needs no proved optimum. The scale is fixed before the first move, so it ranks the plays of one game as the NPV does,
and the agent has already read it, so the reward tells nothing that the final reply does not.
"""

from planproof_core.gauntlet.outcome import Briefing


def reward_of(npv: int, briefing: Briefing) -> float:
    """The reward for ending the briefed game with this NPV. It is below 0 when more was burnt than raised."""
    return npv / sum(founder.round for founder in briefing.founders)
