"""What both stores promise."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest

from planproof_core.errors import BadInput, NotFound, NotReady
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.log import GameSummary
from planproof_sim.store import PAGE, GameRow, TurnRow

NOW = 1_800_000_000_000


def link(sequence):
    return b"" if sequence < 0 else b"link%d" % sequence


def turn(sequence, request_id=None, at_ms=NOW, ends=False, body=b"\0\xff body"):
    return TurnRow(sequence, request_id, at_ms, ends, link(sequence), body)


def add_game(store, game_id="g", turns=0, created_ms=NOW, clock_seconds=0):
    assert store.create(GameRow(game_id, "task", created_ms, clock_seconds, b"\0setup"))
    for sequence in range(turns):
        assert store.append(game_id, turn(sequence), link(sequence - 1))


def together(count, work):
    start = Barrier(count)
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(lambda number: (start.wait(), work(number))[1], range(count)))


def test_what_was_written_is_there_after_reopening(place):
    written = [turn(0, b"\0id\xff"), turn(1, ends=True, body=bytes(range(256)) * 2_000)]
    with place.open() as store:
        add_game(store)
        assert store.append("g", written[0], b"") and store.append("g", written[1], link(0))
    with place.open() as store:
        assert store.setup("g") == b"\0setup"
        assert list(store.turns("g")) == written
        assert store.turn_by_request("g", b"\0id\xff") == written[0].body
        assert store.turn_by_request("g", b"other") is None


def test_a_taken_id_keeps_its_first_game(store):
    add_game(store)
    assert not store.create(GameRow("g", "other", 0, 0, b"other"))
    assert store.setup("g") == b"\0setup"


def test_a_turn_is_stored_only_at_the_tail_that_its_writer_saw(store):
    add_game(store, turns=2)
    assert not store.append("g", turn(1), link(0))
    assert not store.append("g", turn(3), link(2))
    assert not store.append("g", turn(2), b"another history")
    assert not store.append("missing", turn(0), b"")
    assert [row.sequence for row in store.turns("g")] == [0, 1]


def test_a_request_id_is_used_once_in_each_game(store):
    for game_id in "ab":
        add_game(store, game_id)
        assert store.append(game_id, turn(0, b"id"), b"")
    assert not store.append("a", turn(1, b"id"), link(0))


def test_of_writers_who_race_for_a_turn_one_wins(place):
    with place.open() as one, place.open() as other:
        add_game(one)
        for at in range(10):
            won = together(4, lambda n, at=at: (one, other)[n % 2].append("g", turn(at, body=b"%d" % n), link(at - 1)))
            assert won.count(True) == 1
            assert [row.body for row in other.turns("g", at)] == [b"%d" % won.index(True)]


def test_replicas_that_start_together_share_one_store(place):
    with ExitStack() as stack:
        stores = together(8, lambda _: stack.enter_context(place.open()))
        add_game(stores[0])
        assert [store.setup("g") for store in stores] == [b"\0setup"] * 8


def test_long_logs_and_lists_come_whole_and_in_order(store):
    add_game(store, "long", turns=PAGE + 1, created_ms=0)
    names = [f"game-{number:03}" for number in range(PAGE)]
    for name in reversed(names):
        add_game(store, name)
    assert [row.sequence for row in store.turns("long")] == list(range(PAGE + 1))
    assert [row.sequence for row in store.turns("long", 1)] == list(range(1, PAGE + 1))
    assert [summary.game_id for summary in store.summaries()] == ["long", *names]


def test_a_summary_has_a_deadline_from_the_first_turn(store):
    add_game(store, clock_seconds=limits.LONGEST_CLOCK)
    assert store.summary("g") == GameSummary("g", "task", NOW, 0, None, False)
    store.append("g", turn(0, at_ms=NOW + 5), b"")
    store.append("g", turn(1, at_ms=NOW + 9, ends=True), link(0))
    assert store.summary("g") == GameSummary("g", "task", NOW, 2, NOW + 5 + 1000 * limits.LONGEST_CLOCK, True)


@pytest.mark.parametrize("text", ["", "g\0", "g' OR ''='", "?1 $1 %s", "é"])
def test_an_id_is_only_text(store, text):
    add_game(store, turns=1)
    assert list(store.turns(text)) == []
    for read in (store.summary, store.setup):
        with pytest.raises(NotFound):
            read(text)


def test_a_game_is_deleted_whole_and_only_if_it_has_not_moved_on(place, store):
    add_game(store, turns=2)
    add_game(store, "kept", turns=1)
    assert not store.delete("g", 1)
    assert store.delete("g", 2)
    assert not store.append("g", turn(2), link(1))
    assert place.execute("SELECT game FROM turns") == place.execute("SELECT id FROM games") == [("kept",)]


def test_a_newer_store_is_refused_untouched(place):
    with place.open() as store:
        add_game(store, turns=1)
    place.set_version(99)
    before = place.contents()
    with pytest.raises(NotReady, match="version 99, from a newer planproof"):
        place.open()
    assert place.contents() == before


def test_another_programs_database_is_refused_untouched(place):
    place.execute("CREATE TABLE games (score INTEGER)")
    before = place.contents()
    with pytest.raises(BadInput, match="another program's"):
        place.open()
    assert place.contents() == before
