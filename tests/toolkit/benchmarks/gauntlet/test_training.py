from planproof.benchmarks.gauntlet.training import reward_of
from planproof_core.gauntlet.outcome import BriefedFounder, Briefing
from planproof_core.gauntlet.terms import Terms


def test_the_reward_is_the_npv_over_the_briefed_rounds():
    founders = tuple(BriefedFounder(name, size, 1, 9, ("vc",), (1.0,)) for name, size in [("ada", 300), ("bo", 500)])
    briefing = Briefing(Terms(1, 0.3, 1.0, None, 0, False), ("vc",), founders)
    assert [reward_of(npv, briefing) for npv in (200, 0, -80)] == [0.25, 0.0, -0.1]
