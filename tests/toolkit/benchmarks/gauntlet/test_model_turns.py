from itertools import cycle, islice, permutations

import pytest

import planproof
from planproof.benchmarks.gauntlet.model_turns import IDLE_REPLIES, STALLED_REPLIES, ModelTurns
from planproof.benchmarks.gauntlet.prompts import opening
from planproof.harness.model_reply import ModelReply


def stopped_after(messages):
    turns = ModelTurns(planproof.open_game("gauntlet-6x6-s6003", planner=True).send)
    for count, message in enumerate(islice(messages, 1000), 1):
        turns.respond(ModelReply(message, called=False), code=False)
        if turns.stop:
            return count
    return None


@pytest.fixture(scope="module")
def names():
    briefing = planproof.open_game("gauntlet-6x6-s6003").send("@chat briefing").outcome.effects[0]
    return [founder.name for founder in briefing.founders]


def test_reading_pages_changes_nothing():
    assert stopped_after(cycle(["@chat board", "@chat help", "@planner beliefs"])) == IDLE_REPLIES


def test_an_order_given_again_changes_nothing():
    assert stopped_after(cycle(["@chat queue all hold", "@chat queue all clear"])) == 2 + IDLE_REPLIES


def test_endless_new_orders_in_one_week_are_stopped(names):
    assert stopped_after(f"@chat queue all {' '.join(order)}" for order in permutations(names)) == STALLED_REPLIES


@pytest.mark.parametrize("change", ["@chat step", "@chat ask {} cash", "@planner set {} round 5000000"])
def test_a_change_restores_patience(names, change):
    idling = ["@chat board"] * (IDLE_REPLIES - 1)
    assert stopped_after([*idling, change.format(names[0]), *idling]) is None


def test_the_instruction_states_the_clock_only_when_there_is_one():
    assert "3,600 seconds" in opening(3600)
    assert "seconds" not in opening(0)


@pytest.mark.parametrize(
    "reply",
    ["<think>{}</think>@chat step", "{}<send>@chat step</send>", "Use <send> and </send>. {}<send>@chat step</send>"],
)
def test_neither_reasoning_nor_notes_count_towards_a_messages_limit(reply):
    turns = ModelTurns(planproof.open_game("gauntlet-6x6-s6003").send)
    assert "It is week 1." in turns.respond(ModelReply(reply.format("Hmm. " * 50_000), called=False), code=False)


def test_long_notes_do_not_hide_an_earlier_block_that_leaves_the_last_in_doubt():
    turns = ModelTurns(planproof.open_game("gauntlet-6x6-s6003").send)
    reply = f"<send>@chat step</send>{'Hmm. ' * 50_000}Later I will <send>@chat finish</send>"
    assert "blocks differ" in turns.respond(ModelReply(reply, called=False), code=False)
    assert not turns.over
