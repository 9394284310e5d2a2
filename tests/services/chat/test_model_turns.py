"""Whole turns with their meanings, written and labelled by models that had not seen the grammar."""

import json
from pathlib import Path

import planproof

TURNS = [json.loads(line) for line in (Path(__file__).parent / "grammar_data/turns.jsonl").read_bytes().splitlines()]
GAME = Path(__file__).parents[3] / "examples/small-game.json"
# Labelled as clear. Each is refused, as it cannot be told from a turn that means something else.
REFUSED = {
    "rejected alternative",
    "emoji",
    "restated with handles",
    "arrow comments",
    "plain English with reason",
    "roadmap",
    "fenced draft rejected",
}
# Its label takes a strict queue from the model's reasoning. What the model said aloud asks for a loose one.
MISLABELLED = {"draft in think only"}


def played(start, message):
    """The message's outcome, and where it leaves the game."""
    game = start.copy()
    return [game.send(text).outcome for text in (message, "@chat board\n@chat answers")]


def verdict(turn, start):
    expect, (outcome, standing) = turn["expect"], played(start, turn["message"])
    if "commands" in expect and [outcome, standing] == played(start, "\n".join(expect["commands"])):
        return "right"
    if (expect.get("nothing") or expect.get("or_nothing")) and standing == played(start, "")[1]:
        return "right"
    return "refused" if outcome.refusal else "not meant"


def test_clear_turns_act_and_no_turn_does_what_was_not_meant():
    start = planproof.open_game(GAME, clock_seconds=0, graded=False)
    wrong = {turn["kind"]: found for turn in TURNS if (found := verdict(turn, start)) != "right"}
    assert wrong == dict.fromkeys(REFUSED, "refused") | dict.fromkeys(MISLABELLED, "not meant")
