"""Games that release 1.0 played, turn by turn. Never record them again: a change to a rule needs a new rules version.

Each file's first line holds the setup and the grade. Every later line is a turn, with its outcome and state digest.
"""

import json
from pathlib import Path
from typing import get_args

import pytest
from google.protobuf.json_format import ParseDict

from planproof_chat.conversation import read
from planproof_core.errors import PlanproofError
from planproof_core.gauntlet.commands import Command, Plan
from planproof_core.gauntlet.log import Grade, Log, Setup, Turn
from planproof_core.gauntlet.outcome import Cause, Effect, EndedBy, Overtaken, Ruling
from planproof_core.gauntlet.rules_versions import start_game
from planproof_core.rpc.codec import decode
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.grader.v1 import grader_pb2
from planproof_grader.api import grade

GAMES = sorted((Path(__file__).parent / "games").glob("*.jsonl"))
each_game = pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)


def recorded(path):
    head, *turns = map(json.loads, path.read_text().splitlines())
    setup = decode(ParseDict(head["setup"], truth_pb2.Setup()), Setup)
    log = Log(setup, tuple(decode(ParseDict(turn, truth_pb2.Turn()), Turn) for turn in turns))
    return log, decode(ParseDict(head["grade"], grader_pb2.Grade()), Grade) if "grade" in head else None


@each_game
def test_every_turn_has_its_released_outcome_and_digest(path):
    log, _ = recorded(path)
    game = start_game(log.setup)
    for turn in log.turns:
        assert game.apply(turn.kind, turn.message, turn.at_ms) == turn


@each_game
def test_a_game_has_its_released_grade_or_still_has_none(path):
    log, released = recorded(path)
    if released:
        assert grade(log) == released
    else:
        with pytest.raises(PlanproofError, match=r"no grade|cannot be graded"):
            grade(log)


@each_game
def test_a_message_that_was_understood_still_means_the_same(path):
    log, _ = recorded(path)
    roster = start_game(log.setup).roster()
    for message in (turn.message for turn in log.turns if turn.message and turn.message.text):
        unadvised = tuple(Plan() if isinstance(command, Plan) else command for command in message.commands)
        assert read(message.text, roster).commands == unadvised


def test_the_games_hold_every_command_effect_and_ending():
    turns = [turn for path in GAMES for turn in recorded(path)[0].turns]
    effects = [effect for turn in turns for effect in turn.outcome.effects]
    endings = [turn.outcome.ending for turn in turns if turn.outcome.ending]
    assert {type(command) for turn in turns if turn.message for command in turn.message.commands} == {
        *get_args(Command)
    }
    assert set(map(type, effects)) == {*get_args(Effect)}
    assert {effect.cause for effect in effects if isinstance(effect, Overtaken)} == {*Cause}
    assert {ending.ended_by for ending in endings} == {*EndedBy}
    assert {ending.verdict for ending in endings} == {*Ruling}
