"""The words for what a command did, and for the end of the game."""

from planproof_chat.wording import amounts
from planproof_core.gauntlet.commands import spell
from planproof_core.gauntlet.orders import ALL, Mode
from planproof_core.gauntlet.outcome import (
    Answer,
    Cause,
    EndedBy,
    Ending,
    EventKind,
    Overtaken,
    Queued,
    Standing,
    Stepped,
    Verdict,
)

_HEADINGS = ("finished", "CLOSED", "BUST", "started")  # as they happen within a week
_CAUSES = {
    Cause.GAME_OVER: "the game had ended",
    Cause.FOUNDER_ENDED: "already closed, bust or dropped",
    Cause.REVIEW_FINISHED: "that review has finished, and its true length was shown then",
}
_ENDED_BY = {
    EndedBy.AGENT: "",
    EndedBy.CLOCK: " Time ran out, so later messages were not obeyed and it played out on the standing orders.",
    EndedBy.OPERATOR: " The operator had it played out on the standing orders.",
}
_VERDICTS = {
    Verdict.PASS: "PASS",
    Verdict.FAIL: "FAIL",
    Verdict.ERROR: "ERROR. The NPV is above the optimum on file, which is a fault of the benchmark.",
}


def answer(given: Answer) -> str:
    return f"Estimate: {given.founder} {amounts.fact(given.fact, given.gatekeeper, given.estimate, given.week)}"


def queued(effect: Queued) -> str:
    queue = effect.queue
    who = "Every gatekeeper" if queue.gatekeeper == ALL else queue.gatekeeper
    listed = [name for name in queue.founders if name not in effect.skipped]
    if queue.mode is Mode.HOLD:
        orders = "on hold"
    else:
        orders = f"{queue.mode.value} queue {' '.join(listed)}" if listed else "no queue, so FCFS"
    skipped = f" Skipped (ended, already started there, or not on their route): {' '.join(effect.skipped)}."
    return f"{who}: {orders}.{skipped if effect.skipped else ''}"


def stepped(effect: Stepped) -> str:
    lines: dict[tuple[int, int], list[str]] = {}
    for event in effect.events:
        if event.kind is EventKind.STARTED:
            heading, text = 3, f"{event.founder} at {event.gatekeeper}"
        elif event.kind is EventKind.FINISHED:
            heading, text = 0, f"{event.founder} at {event.gatekeeper} {event.amount}w"
        elif event.kind is EventKind.CLOSED:
            heading, text = 1, f"{event.founder} raised {amounts.dollars(event.amount)}"
        else:
            heading, text = 2, event.founder
        lines.setdefault((event.week, heading), []).append(text)
    report = [
        f"Week {week} {_HEADINGS[heading]}: {'; '.join(texts)}" for (week, heading), texts in sorted(lines.items())
    ]
    return "\n".join(report) or f"Nothing started or ended from week {effect.from_week} to week {effect.to_week}."


def overtaken(effect: Overtaken) -> str:
    return f"No effect and no charge ({_CAUSES[effect.cause]}): {spell(effect.command).partition(' ')[2]}"


def ending(end: Ending, week: int) -> str:
    lines = [f"GAME OVER in week {week}.{_ENDED_BY[end.ended_by]}"]
    for standing in (Standing.CLOSED, Standing.BUST, Standing.DROPPED):
        if who := [f"{place.name} (week {place.since})" for place in end.founders if place.standing is standing]:
            lines.append(f"{standing.value.capitalize()}: {', '.join(who)}")
    # Plain digits, since scripts read these lines.
    lines.append(f"NPV: {end.npv} dollars")
    if end.verdict is Verdict.UNGRADED:
        return "\n".join([*lines, "This game is not graded."])
    return "\n".join([*lines, f"Bar: {end.bar} dollars", f"Result: {_VERDICTS[end.verdict]}"])
