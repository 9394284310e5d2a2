"""Findings in words, shared by the report, `compare` and the summary of a run."""

from collections.abc import Iterator, Mapping, Sequence

from planproof.harness.effort_curve import CurvePoint
from planproof.harness.intervals import Estimate
from planproof.harness.score_points import POINTS
from planproof.harness.significance import more_tasks
from planproof.harness.usage import Usage
from planproof.report.comparison import Comparison
from planproof.report.leaderboard import Leaderboard, Rank
from planproof.report.leaderboard_rows import LeaderboardRow
from planproof_core.money import price

_LONGEST_LABEL = 80
_MOST_NAMED = 3
_WIDE_LEAD = 20  # points; a race is close only if its interval rules out such a lead
_ROUND_GAPS = (10, 5, 2, 1)  # points
_MOST_ADVISED = 1000  # tasks


def headline(board: Leaderboard) -> str:
    """One sentence that says who leads, or why that is not known."""
    if not board.scored:
        return "No agent has a score: every trial ended in an error."
    if (leader := board.leader) is None:
        return "No agent leads: none that has a score was isolated from these secret tasks."
    name, score = _name(leader), f"{leader.score.value:.1f} out of 100"
    score += f" on {coverage(leader.row)}" if leader.row.tasks_scored != leader.row.tasks_in_all else ""
    if len(board.ranked) == 1:
        return f"{name} scores {score}."
    if board.decided:
        return f"{name} leads, with a score of {score}."
    if not board.rivals or board.rivals[0][1].judged.verdict == "better":
        return f"{name} scores {score}, but not every agent has a score on its tasks."
    rival, pair = board.rivals[0]
    widest_lead = pair.judged.difference.high if pair.judged.difference else None
    is_close = widest_lead is not None and widest_lead < _WIDE_LEAD
    doubt = "it is too close to call" if is_close else "there are too few tasks to be sure"
    if pair.judged.withheld:
        doubt = f"{'errors' if pair.first.unscored or pair.second.unscored else 'unplayed tasks'} leave it open"
    return f"{name} scores {score}, {'ahead of' if pair.judged.gap > 0 else 'level with'} {_name(rival)}, but {doubt}."


def findings(board: Leaderboard) -> dict[str, str]:
    """The paragraphs that stand under a leaderboard's headline, by their headings."""
    leader, apart = board.leader, [rank for rank in board.scored if rank.apart]
    front = [leader, *(rank for rank, _ in board.rivals[:1])]
    paragraphs = {
        "How sure": " ".join(_certainty(board, leader)) if leader else "",
        "Effort": " ".join(_effort(board, leader)) if leader else "",
        "For scale": reference_lines(leader.row.references) if leader else "",
        "Ranked apart": " ".join(f"{_name(rank)}, on {coverage(rank.row)}: {rank.apart}." for rank in apart),
        "Cost": " ".join(f"{_name(rank)} cost {spent}." for rank in front if rank and (spent := spending(rank.row))),
        "Stops and faults": " ".join(f"{_name(rank)}: {told}" for rank in board.ranks if (told := endings(rank.row))),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def verdict(pair: Comparison, first: str) -> str:
    """What a comparison shows, and what would settle it if it is open. `first` names that side."""
    judged, gap = pair.judged, pair.judged.difference
    missing = "Trials that have no score" if pair.first.unscored or pair.second.unscored else "Unplayed tasks"
    withheld = f"{missing} could have changed the verdict, so there is none. Run them to get one."
    if gap is None:
        return f"no verdict. No task has a score on both sides. {withheld}"
    of = judged.tasks + max(pair.first.missing, pair.second.missing)
    figures = f"{gap.value:+z.1f} points ({interval(gap, '{:+z.1f}')}) on {_part_of(judged.tasks, of)}"
    if judged.verdict != "undecided":
        return f"{first} is {judged.verdict}: {figures}."
    opening, advice = ("no verdict", withheld) if judged.withheld else ("undecided", _what_would_decide(pair, gap))
    return f"{opening}. The difference for {first} is {figures}. {advice}"


def effort_verdict(pair: Comparison, first: str) -> str:
    """What a comparison shows of the effort to reach a score, or nothing if it has no curves to go by."""
    if (effort := pair.effort) is None:
        return ""
    ratio, unit = effort.ratio, effort.unit.replace("_", " ")
    figures = f"{ratio.value:.3g} times the {unit} ({interval(ratio, '{:.3g}')}) to reach {effort.score:g}"
    figures += f", on {counted(effort.tasks, 'task')}."
    if effort.censored:
        figures += f" {counted(effort.censored, 'trial')} that never got there counted as taking the most."
    if effort.verdict != "undecided":
        return f"{first} takes {effort.verdict}: {figures}"
    if effort.withheld:
        return f"no verdict, since trials with no score or no curve could have changed it. For {first} it is {figures}"
    return f"undecided. For {first} it is {figures}"


def milestones(row: LeaderboardRow) -> str:
    """How many trials reached each milestone, and their median effort. Nothing if no trial has a curve."""
    told = [
        f"{one.score:g} in {one.reached} of {counted(one.trials, 'trial')}"
        + ("" if one.minutes is None else f" (median {_spent(one.minutes, one.output_tokens)})")
        for one in row.milestones
    ]
    return f"Reached {'; '.join(told)}." if told else ""


def steps(curve: Sequence[CurvePoint]) -> str:
    """Each change in a trial's score, with the effort that it had taken."""
    earlier = [0.0, *(point.score for point in curve)]
    changes = [point for point, score in zip(curve, earlier, strict=False) if point.score != score]
    return "; ".join(f"{POINTS * one.score:.0f} by {_spent(one.minutes, one.output_tokens)}" for one in changes)


def facts(row: LeaderboardRow) -> list[str]:
    """The lines that stand under a score in a terminal: what it is of, how its trials ended, and what they cost."""
    levels = [
        f"level {level}, {of.score.value:.1f} on {counted(of.tasks, 'task')}" for level, of in row.by_level.items()
    ]
    lines = [
        f"By level: {'; '.join(levels)}." if len(levels) > 1 else "",
        f"Suite {listed([suite[:12] for suite in row.suites])}: {coverage(row)}." if row.suites else "",
        "It was not isolated, so it could have read the answers." if row.exposed else "",
        milestones(row),
        f"Cost: {spent}." if (spent := spending(row)) else "",
        endings(row),
    ]
    return [line for line in lines if line]


def coverage(row: LeaderboardRow) -> str:
    """How many tasks have a score, such as `3 of 4 tasks`, or for a whole run `4 tasks`."""
    if row.tasks_in_all is None:
        return f"{counted(row.tasks_scored, 'task')} of an unknown number"
    return _part_of(row.tasks_scored, row.tasks_in_all)


def endings(row: LeaderboardRow) -> str:
    """All that went wrong, even where a rerun or a retry overcame it: an error must not be a way to dodge a loss."""
    told = [
        *((count, f"{counted(count, 'trial')} stopped early ({reason})") for reason, count in row.stops.items()),
        (row.errors, f"{counted(row.errors, 'trial')} ended in an error, with no score"),
        (row.damaged, f"{counted(row.damaged, 'trial')} damaged or cut off, with no score"),
        (row.replayed, f"{counted(row.replayed, 'trial')} got a score only on a rerun, after an error"),
        (row.retries, f"{counted(row.retries, 'retry', 'retries')} after a fault of a provider's or ours"),
        (row.cut_replies, f"{counted(row.cut_replies, 'reply', 'replies')} cut off at the length limit"),
    ]
    return "; ".join(words for count, words in told if count) + "." if any(count for count, _ in told) else ""


def spending(row: LeaderboardRow) -> str:
    """A graded trial's mean cost, and that of every attempt. Nothing where neither dollars nor tokens are recorded."""
    cost, checks = row.cost, _billed(row.cost.checks)
    told = _billed(cost, " in all")
    if cost.dollars_each is not None:
        told = f"{price(cost.dollars_each)} a trial ({told})"
    elif row.tokens_each:
        told = f"{row.tokens_each:,.0f} tokens a trial ({told})"
    return listed([*filter(None, [told, checks and f"{checks} to check the provider"])])


def interval(found: Estimate, form: str = "{:z.1f}") -> str:
    return f"95% interval {form.format(found.low)} to {form.format(found.high)}"


def reference_lines(references: Mapping[str, float]) -> str:
    scores = [f"the {reference_name(name)} scores {score:.1f}" for name, score in references.items()]
    return f"On the same tasks, {listed(scores)}." if scores else ""


def reference_name(key: str) -> str:
    """A reference line goes by its player's name, as that player's own row does. In JSON it is `expert program`."""
    return key.removesuffix(" program")


def roughly(count: int) -> int:
    """Rounds to two significant figures, since a forecast is no more exact."""
    return int(float(f"{count:.2g}"))


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def listed(things: Sequence[str], most: int | None = None) -> str:
    if most and len(things) > most + 1:
        things = [*things[:most], f"{len(things) - most} more"]
    return " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


def _certainty(board: Leaderboard, leader: Rank) -> Iterator[str]:
    if not board.rivals:
        yield f"Its score has a {interval(leader.score)}, from {coverage(leader.row)}."
        return
    (rival, pair), *others = board.rivals
    yield f"Against {_name(rival)}: {verdict(pair, _name(leader))}"
    both = [leader.row.key, rival.row.key]
    own, theirs = ([trait for trait in one.unlike(both) if trait in one.conditions.phrases] for one in both)
    if own and leader.row.key.agent.name != rival.row.key.agent.name:
        yield f"The two played under different conditions: “{', '.join(own)}” and “{', '.join(theirs)}”."
    if unclear := [_name(rank) for rank, each in others if each.judged.verdict != "better"]:
        yield f"Nor is it clearly ahead of {listed(unclear, _MOST_NAMED)}."
    if beaten := [_name(rank) for rank, each in others if each.judged.verdict == "better"]:
        yield f"It is clearly ahead of {listed(beaten, _MOST_NAMED)}."


def _effort(board: Leaderboard, leader: Rank) -> Iterator[str]:
    if told := milestones(leader.row):
        yield f"{_name(leader)}: {told}"
    for rival, pair in board.rivals[:_MOST_NAMED]:
        if told := effort_verdict(pair, _name(leader)):
            yield f"Against {_name(rival)}: {told}"


def _spent(minutes: float, output_tokens: int | None) -> str:
    return f"{minutes:.3g} min" + (f" and {counted(output_tokens, 'output token')}" if output_tokens else "")


def _what_would_decide(pair: Comparison, gap: Estimate) -> str:
    if pair.judged.tasks < 2:
        mend = "Play the rest of the suite" if pair.first.missing or pair.second.missing else "Start with 20 more tasks"
        return f"One task cannot show how much tasks vary. {mend}."
    if (more := pair.judged.more_tasks) and more <= _MOST_ADVISED:
        return f"If the gap is real, about {counted(roughly(more), 'more task')} would decide it."
    # The gap that was seen is too small to plan by, but the true one may be anywhere in the interval.
    room = max(-(gap.low or 0), gap.high or 0)
    advice, worth = f"The true gap may be up to {room:.1f} points.", next((g for g in _ROUND_GAPS if g < room), 0)
    more = more_tasks(pair.tallies, worth)
    return f"{advice} About {counted(roughly(more), 'more task')} would find one of {worth}." if more else advice


def _billed(usage: Usage, after: str = "") -> str:
    tokens = (usage.input_tokens or 0) + (usage.output_tokens or 0)
    if usage.dollars is None:
        return counted(tokens, "token") + after if tokens else ""
    dollars = f"{'at least ' if usage.unpriced_calls else ''}{price(usage.dollars)}{after}"
    return f"{dollars}, for {counted(tokens, 'token')}" if tokens and after else dollars


def _part_of(tasks: int, in_all: int) -> str:
    return f"{tasks:,} of {counted(in_all, 'task')}" if tasks < in_all else counted(tasks, "task")


def _name(rank: Rank) -> str:
    return rank.label if len(rank.label) <= _LONGEST_LABEL else f"{rank.label[: _LONGEST_LABEL - 1]}…"
