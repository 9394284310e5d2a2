"""The expert's compiled rollout against the sim, both playing the optimal schedule of a 14x14 game, in CPU time."""

import time
from collections.abc import Callable

import numpy as np

from planproof import open_game
from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.local_game import prove
from planproof.benchmarks.gauntlet.players.chat import read_briefing
from planproof.benchmarks.gauntlet.players.evidence import Evidence
from planproof.benchmarks.gauntlet.players.expert.anneal import scratch_for
from planproof.benchmarks.gauntlet.players.expert.rollout import worth
from planproof.benchmarks.gauntlet.players.expert.rollout_inputs import rollout_inputs
from planproof.benchmarks.gauntlet.players.expert.world_sampling import Worlds, redraw
from planproof_core.gauntlet.commands import Ask
from planproof_core.gauntlet.proof import orders_for
from planproof_core.gauntlet.simulation import play_out
from planproof_core.gauntlet.terms import Fact

WORLDS = 256


def seconds_each(call: Callable[[], object], repeats: int) -> float:
    call()
    began = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - began) / repeats


def main() -> None:
    game = read_game("gauntlet-14x14-s14001")
    schedule = sorted((game.proof or prove(game.instance)).schedule, key=lambda booking: booking.start)
    orders = orders_for(game.instance.founder_index, schedule)

    notebook = Evidence(read_briefing(open_game(game)))
    founders, reviews = len(notebook.names), len(notebook.founder_of)
    worlds = Worlds.blank(notebook, WORLDS)
    redraw(worlds, notebook, range(founders), np.random.default_rng(0))
    futures = rollout_inputs(notebook, worlds, np.zeros(reviews)).futures
    numbers = {notebook.question_on(review): review for review in range(reviews)}
    order = np.array([numbers[Ask(b.founder, Fact.REVIEW, b.gatekeeper)] for b in schedule], np.uint32)
    kept = np.isin(np.arange(founders), notebook.founder_of[order])
    room = scratch_for(reviews, founders + len(notebook.gatekeepers), WORLDS, 0)

    sim = seconds_each(lambda: play_out(game.instance, orders).npv(), 500)
    compiled = seconds_each(lambda: worth(futures, order, kept, room.clocks, room.worths), 50_000) / WORLDS
    print(f"One game: sim {sim * 1e6:,.0f} µs, rollout {compiled * 1e9:,.0f} ns, {sim / compiled:,.0f}x faster")


if __name__ == "__main__":
    main()
