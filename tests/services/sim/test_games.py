"""Games on both stores, with replicas that share nothing else."""

import gc
from dataclasses import replace

import pytest

from planproof_core.errors import BadInput, Conflict, Denied, Unavailable
from planproof_core.gauntlet.commands import Finish, Step
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.log import Message, Settings
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.tokens import game_id_of, new_token
from planproof_sim.games import Games

HOUR = 3_600


class Clock:
    seconds = 1_800_000_000

    def __call__(self):
        return 1000 * self.seconds


def step(request_id=""):
    return Message("@chat step", (Step(1),), "", request_id)


FINISH = Message("@chat finish", (Finish(),))


def opened(games, setup, *messages, clock_seconds=0):
    games.create(replace(setup, settings=Settings(False, clock_seconds)), token := new_token())
    for message in messages:
        games.take(token, message)
    return token


def test_any_replica_serves_any_turn(store, setup):
    replicas = [Games(store), Games(store), Games(store)]
    token = opened(replicas[0], setup)
    assert [replicas[week % 3].take(token, step()).week for week in range(7)] == [1, 2, 3, 4, 5, 6, 7]


def test_a_repeat_on_another_replica_gets_the_first_outcome(store, setup):
    one, other = Games(store), Games(store)
    token = opened(one, setup, step("a"), step("b"))
    assert other.take(token, step("a")).week == 1
    with pytest.raises(Conflict):
        other.take(token, replace(FINISH, request_id="a"))
    assert one.summary(game_id_of(token)).turns == 2


def test_a_commit_whose_reply_was_lost_is_not_made_again(store, setup, monkeypatch):
    games, append = Games(store), store.append
    token = opened(games, setup, step())

    def commit_and_fail(*arguments):
        append(*arguments)
        raise Unavailable("The connection broke.")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(store, "append", commit_and_fail)
        games.take(token, step("a"))
    assert [games.take(token, step(request_id)).week for request_id in "ab"] == [2, 3]


def test_a_replica_follows_a_database_that_went_back_in_time(place, store, setup):
    games = Games(store)
    token = opened(games, setup, step(), step(), step())
    place.execute("DELETE FROM turns WHERE sequence > 0")
    assert games.take(token, step()).week == 2


def test_games_in_memory_stay_bounded_and_the_rest_play_on(store, setup):
    def in_memory():
        gc.collect()
        return sum(type(thing) is Game for thing in gc.get_objects())

    before, games = in_memory(), Games(store, cached_games=5)
    abandoned = [opened(games, setup, step()) for _ in range(20)]
    for _ in range(20):
        opened(games, setup, FINISH)
    assert in_memory() - before == 5
    assert {games.take(token, step()).week for token in abandoned} == {2}


def test_a_game_that_has_stored_its_budget_can_only_finish_on_any_replica(store, setup):
    games, other = Games(store, game_megabytes=0.25), Games(store, game_megabytes=0.25)
    long = Message("x" * 100_000, (), "Not understood.")
    token = opened(games, setup, step("a"), long, long, long)
    for replica in (games, other):
        for message in (long, step(), replace(FINISH, refusal="Not understood.")):
            assert "may store 0.25 MB" in replica.take(token, message).refusal
    assert games.take(token, step("a")).week == 1
    assert games.summary(game_id_of(token)).turns == 4
    assert games.take(opened(games, setup), step()).week == 1
    assert other.take(token, FINISH).HasField("ending")


def test_a_turn_that_the_store_fails_is_counted_and_spoils_health_until_one_is_stored(store, setup, monkeypatch):
    def fail(*_):
        raise Unavailable("The disk is full.")

    games = Games(store, Clock())
    token, _ = opened(games, setup), opened(games, setup)
    assert games.works()
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(store, "append", fail)
        games.take(token, step())
    assert not games.works()
    games.take(token, step())
    assert games.works()
    assert games.summary(game_id_of(token)).failed_turns == 1
    assert sorted(summary.failed_turns for summary in games.summaries()) == [0, 1]


def test_pruning_takes_old_ended_games_and_open_ones_only_when_asked(store, setup):
    clock = Clock()
    games = Games(store, clock)
    tokens = {
        "ended": opened(games, setup, FINISH),
        "out of time": opened(games, setup, step(), clock_seconds=HOUR),
        "abandoned": opened(games, setup, step()),
        "never played": opened(games, setup, clock_seconds=HOUR),
        "played lately": opened(games, setup, step()),
    }
    clock.seconds += 10 * HOUR
    games.take(tokens["played lately"], step())
    tokens["ended lately"] = opened(games, setup, FINISH)
    names = {game_id_of(token): name for name, token in tokens.items()}

    def named(summaries):
        return {names[summary.game_id] for summary in summaries}

    assert named(games.prune(5 * HOUR, dry_run=True)) == {"ended", "out of time"}
    assert named(games.summaries()) == set(tokens)  # which logs the expiry, and must not make that game young
    assert named(games.prune(2**62, abandoned=True)) == set()
    assert named(games.prune(5 * HOUR)) == {"ended", "out of time"}
    assert named(games.prune(5 * HOUR, abandoned=True)) == {"abandoned", "never played"}
    assert named(games.summaries()) == {"played lately", "ended lately"}
    with pytest.raises(BadInput):
        list(games.prune(-1))


def test_a_listing_passes_over_a_late_game_that_is_pruned_meanwhile(store, setup):
    games = Games(store, clock := Clock())
    first = opened(games, setup)
    clock.seconds += 1
    opened(games, setup, step(), clock_seconds=HOUR)
    clock.seconds += 2 * HOUR
    last = opened(games, setup)
    listing = games.summaries()
    assert next(listing).game_id == game_id_of(first)
    assert len(list(games.prune(0))) == 1
    assert [summary.game_id for summary in listing] == [game_id_of(last)]


@pytest.mark.parametrize("messages", [(), (step(),), (FINISH,)])
def test_a_pruned_game_is_gone_for_a_replica_that_remembers_it(store, setup, messages):
    games = Games(store)
    games.roster(token := opened(games, setup, *messages))
    assert len(list(Games(store).prune(0, abandoned=True))) == 1
    with pytest.raises(Denied):
        games.take(token, step())


def test_a_pruned_games_token_used_again_plays_the_new_game(store, setup):
    games, other = Games(store), Games(store)
    games.roster(token := opened(games, setup))
    list(other.prune(0, abandoned=True))
    other.create(replace(setup, instance=public_task("gauntlet-8x8-s8013").instance, bar=None, proof=None), token)
    assert len(games.take(token, FINISH).ending.founders) == 8
