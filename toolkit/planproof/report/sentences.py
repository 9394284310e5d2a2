"""Findings in words, shared by the report, `compare` and the summary of a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from planproof.harness.intervals import Estimate
from planproof.harness.judgement import Judgement
from planproof.report.contests import Contest, Placing
from planproof.report.entries import unlike
from planproof.report.leaderboard import LeaderboardRow

_LONGEST_LABEL = 80
_MOST_NAMED = 3

_WIDE_LEAD = 10  # points


@dataclass(frozen=True)
class Findings:
    """What a contest shows: a headline, and then a paragraph under each of a few questions."""

    headline: str
    paragraphs: dict[str, str]


def findings_of(contest: Contest) -> Findings:
    leader = contest.leader
    if leader is None or leader.row.scores is None:
        return Findings("No agent has a score: every trial ended in an error.", {})
    name, score = _name(leader), f"{leader.score.value:.1f}"
    if len(contest.places) == 1:
        headline = f"{name} scores {score} out of 100."
    elif contest.decided:
        headline = f"{name} leads, with a score of {score} out of 100."
    elif contest.rivals and contest.rivals[0][1].verdict != "better":
        rival, judged = contest.rivals[0]
        lead = judged.difference.value if judged.difference else 0
        standing = "ahead of" if lead > 0 else "level with"
        doubt = "it is too close to call" if lead < _WIDE_LEAD else "there are too few tasks to be sure"
        doubt = "errors leave it open" if judged.withheld else doubt
        headline = f"{name} scores {score} out of 100, {standing} {_name(rival)}, but {doubt}."
    else:
        headline = f"{name} scores {score} out of 100, but not every agent has a score on its tasks."
    paragraphs = {
        "How sure": " ".join(_certainty(contest, leader)),
        "For scale": scale(leader.row.references),
        "Cost": _costs([leader, *(place for place, _ in contest.rivals[:1])]),
        "Faults": " ".join(f"{_name(place)}: {told}" for place in contest.places if (told := mishaps(place.row))),
    }
    return Findings(headline, {question: answer for question, answer in paragraphs.items() if answer})


def interval(found: Estimate, form: str = "{:z.1f}") -> str:
    return f"95% interval {form.format(found.low)} to {form.format(found.high)}"


def what_would_decide(judged: Judgement) -> str:
    """For a verdict that is undecided."""
    if judged.withheld:
        return "Trials that have no score could have changed the verdict, so there is none. Run them again."
    if judged.more_tasks:
        return f"If the gap is real, about {counted(roughly(judged.more_tasks), 'more task')} would decide it."
    if judged.tasks < 2:
        return "One task cannot show how much tasks vary. Start with 20 more tasks."
    return "The gap is so small that no likely number of more tasks would decide it."


def scale(references: Mapping[str, float]) -> str:
    scores = [f"the {name} scores {score:.1f}" for name, score in references.items()]
    return f"On the same tasks, {listed(scores)}." if scores else ""


def mishaps(row: LeaderboardRow) -> str:
    """All that went wrong, even where a rerun or a retry overcame it: an error must not be a way to dodge a loss."""
    told = [
        (row.errors, f"{counted(row.errors, 'trial')} ended in an error, with no score"),
        (row.replayed, f"{counted(row.replayed, 'trial')} got a score only on a rerun, after an error"),
        (row.retries, f"{counted(row.retries, 'retry', 'retries')} after a fault of a provider's or ours"),
        (row.cut_replies, f"{counted(row.cut_replies, 'reply', 'replies')} cut off at the length limit"),
    ]
    return "; ".join(words for count, words in told if count) + "." if any(count for count, _ in told) else ""


def spending(row: LeaderboardRow) -> str:
    """Dollars, or where no prices were given, tokens. Nothing where neither is recorded."""
    cost, tokens = row.cost, tokens_each(row)
    if cost.dollars_each is not None and cost.dollars is not None:
        return f"{price(cost.dollars_each)} a trial ({price(cost.dollars)} in all)"
    return "" if tokens is None else f"{tokens:,.0f} tokens a trial"


def tokens_each(row: LeaderboardRow) -> float | None:
    read, written = row.effort.input_tokens, row.effort.output_tokens
    return None if read is None and written is None else (read or 0) + (written or 0)


def price(dollars: float) -> str:
    """To the cent, or below ten cents to two figures."""
    return f"${dollars:,.2f}" if dollars >= 0.1 or dollars < 0.0001 else f"${dollars:.2g}"


def roughly(count: int) -> int:
    """To two figures: a forecast is no more exact."""
    return int(float(f"{count:.2g}"))


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def listed(things: Sequence[str], most: int | None = None) -> str:
    if most and len(things) > most + 1:
        things = [*things[:most], f"{len(things) - most} more"]
    return " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


def _certainty(contest: Contest, leader: Placing) -> Iterator[str]:
    assert leader.row.scores is not None
    if not contest.rivals:
        yield f"Its score has a {interval(leader.score)}, from {counted(leader.row.scores.tasks, 'task')}."
        return
    (rival, judged), *others = contest.rivals
    assert judged.difference is not None
    yield (
        f"On the {counted(judged.tasks, 'task')} that both played, its lead over {_name(rival)} is "
        f"{judged.difference.value:z.1f} points ({interval(judged.difference)})."
    )
    yield "That is more than luck explains." if judged.verdict == "better" else what_would_decide(judged)
    both = [leader.row.entrant, rival.row.entrant]
    own, theirs = ([trait for trait in unlike(one, both) if trait in one.conditions.phrases] for one in both)
    if own and leader.row.entrant.agent != rival.row.entrant.agent:
        yield f"The two played under different conditions: “{', '.join(own)}” and “{', '.join(theirs)}”."
    if unclear := [_name(place) for place, each in others if each.verdict != "better"]:
        yield f"Nor is it clearly ahead of {listed(unclear, _MOST_NAMED)}."
    if beaten := {_name(p): each.difference for p, each in others if each.difference and each.verdict == "better"}:
        name, gap = min(beaten.items(), key=lambda lead: lead[1].value)
        yield (
            f"It is clearly ahead of {listed([*beaten], _MOST_NAMED) if unclear else 'the rest'}: its lead over "
            f"{name}{', the next,' * (len(beaten) > 1)} is {gap.value:.1f} points ({interval(gap)})."
        )


def _costs(places: Sequence[Placing]) -> str:
    if not any(spending(place.row) for place in places):
        return ""
    return " ".join(
        f"{_name(place)} cost {spent}." if (spent := spending(place.row)) else f"{_name(place)} has no recorded cost."
        for place in places
    )


def _name(place: Placing) -> str:
    return place.label if len(place.label) <= _LONGEST_LABEL else f"{place.label[: _LONGEST_LABEL - 1]}…"
