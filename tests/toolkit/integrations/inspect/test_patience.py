from itertools import cycle, islice, permutations

import pytest

import planproof
from planproof.integrations.inspect.patience import IDLE_REPLIES, STALLED_REPLIES, Patience


def stopped_after(messages):
    game, patience = planproof.open_game("gauntlet-6x6-s6003", planner=True), Patience()
    for count, message in enumerate(islice(messages, 1000), 1):
        if patience.note(game.send(message).outcome.effects):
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
