from dataclasses import dataclass

import pytest

from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from planproof_core.errors import BadInput
from planproof_core.gauntlet.log import Message, Setup, Turn
from planproof_core.rpc.codec import decode, encode
from planproof_core.stubs.game.v1 import outcome_pb2, truth_pb2
from tests.playing import random_messages


def test_a_whole_log_survives_the_wire():
    game = open_game("gauntlet-6x6-s6003", planner=True)
    planner = "@planner help\n@planner set ada cash 9\n@planner beliefs\n@planner plan"
    for message in [planner, *random_messages(log_of(game).setup.instance, 3), "finish"]:
        game.send(message)
    log = log_of(game)
    assert decode(encode(log.setup, truth_pb2.Setup), Setup) == log.setup
    for turn in log.turns:
        assert decode(truth_pb2.Turn.FromString(encode(turn, truth_pb2.Turn).SerializeToString()), Turn) == turn


@pytest.mark.parametrize("command", [{}, {"show": {}}, {"ask": {"fact": 99}}])
def test_an_unset_or_unknown_choice_is_bad_input(command):
    with pytest.raises(BadInput):
        decode(outcome_pb2.Message(commands=[command]), Message)


def test_a_dataclass_that_has_drifted_from_its_message_is_caught():
    @dataclass
    class Bar:
        optimum: int

    with pytest.raises(TypeError, match="best_fixed"):
        encode(Bar(1), truth_pb2.Bar)
