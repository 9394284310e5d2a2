import os
from contextlib import ExitStack

import pytest

from planproof import connect
from planproof.deployment.process import ServeOptions, serving
from planproof_core.clients.operator import Operator
from planproof_core.rpc.tokens import game_id_of
from tests.services.sim.faults import FAULTS, check_one_valid_log, deployment, play_through_faults, racing_messages
from tests.services.sim.places import served
from tests.services.sim.test_store import together


@pytest.fixture
def replicas(postgres):
    with serving("planner", ServeOptions("", port=0)) as planner, deployment(postgres, planner["planner"]) as running:
        yield running


def test_a_few_faults_change_no_transcript(replicas):
    faults = ["kill a sim", "kill a chat", "restart a sim", "crash PostgreSQL"]
    play_through_faults(replicas, seed=1, games=16, messages=20, faults=faults)


@pytest.mark.long
def test_sixty_faults_change_none_of_two_hundred_transcripts(replicas):
    seed = int(os.environ.get("SEED") or 1)
    print("\n" + play_through_faults(replicas, seed, games=200, messages=60, faults=6 * FAULTS))


def test_two_clients_racing_through_two_replicas_leave_one_valid_log(place, setup):
    with ExitStack() as stack:
        both = [stack.enter_context(served(**place.options)) for _ in range(2)]
        token = both[0].new_game(setup.instance.name, clock_seconds=0)

        def race(side):
            texts = ["@chat step", *racing_messages(setup.instance, side, 60), "@chat step"]
            with connect(both[side].chat_address, token) as chat:
                return {
                    f"{side}-{number}": chat.send(text, f"{side}-{number}").text for number, text in enumerate(texts)
                }

        operator = stack.enter_context(Operator(both[1].control_address, both[1].control_token))
        check_one_valid_log(operator.control, token, together(2, race))


def test_one_request_id_sent_to_two_replicas_at_once_acts_once(place, setup):
    with served(**place.options) as one, served(**place.options) as other:
        token = one.new_game(setup.instance.name, clock_seconds=0)
        with one.connect(token) as left, other.connect(token) as right:
            for week in range(1, 9):
                replies = together(2, lambda side, week=week: (left, right)[side].send("@chat step", f"id-{week}"))
                assert replies[0] == replies[1] and replies[0].outcome.week == week
        with Operator(one.control_address, one.control_token) as operator:
            assert operator.control.summary(game_id_of(token)).turns == 8
