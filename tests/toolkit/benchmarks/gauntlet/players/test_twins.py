"""Twin games differ in their hidden numbers and share their observations, so no player may tell them apart early."""

from dataclasses import replace
from functools import partial

import pytest

from planproof.benchmarks.gauntlet.local_game import LocalGame, LocalSim
from planproof.benchmarks.gauntlet.players import expert, planner, triage
from planproof.benchmarks.gauntlet.players.chat import read_briefing, say
from planproof.benchmarks.gauntlet.players.expert.strategy import Expert
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.instance import Review
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.gauntlet.outcome import Stepped


def twin_of(game):
    """Every round, burn, runway and last review differs."""
    founders = []
    for f, other in zip(game.founders, reversed(game.founders), strict=True):
        last = Review(f.route[-1].gatekeeper, f.route[-1].weeks % 4 + 1)
        cash = other.burn * (f.runway - 4)
        founders.append(replace(f, round=other.round, burn=other.burn, cash=cash, route=(*f.route[:-1], last)))
    return replace(game, founders=tuple(founders), noise_seed="another")


def weeks_of_same_moves(player_in, seed):
    """Asserts the same messages and replies until the rules reveal a difference, and returns the week they did."""
    game = draw_game("twin", seed, 6)
    logs = []
    for truth in (game, twin_of(game)):
        sim = LocalSim(Game(Setup(truth, Settings(planner=True, clock_seconds=0)), Estimates(game)))
        player_in(truth)(LocalGame(sim), 0)
        logs.append(sim.turns)
    for one, other in zip(*logs, strict=False):
        assert one.message == other.message, "the moves or the advice differ"
        if one.outcome != other.outcome:
            steps = [[e for e in turn.outcome.effects if isinstance(e, Stepped)] for turn in (one, other)]
            assert steps[0] != steps[1], "the replies differ with no event to show why"
            return one.outcome.week
    raise AssertionError("the twins never diverged")


@pytest.mark.parametrize("seed", ["1", "2"])
@pytest.mark.parametrize("player", [expert.play, expert.play_without_questions, planner.play, triage.play])
def test_twin_games_get_the_same_moves_until_an_event_tells_them_apart(hasty, player, seed):
    assert weeks_of_same_moves(lambda truth: player, seed) >= 6  # no route can end sooner


@pytest.mark.parametrize("leaked", ["round", "cash"])
def test_a_hidden_number_planted_in_the_expert_fails_the_twin_test(hasty, leaked):
    def cheat(truth, chat, seed):
        briefing = read_briefing(chat)
        first = replace(briefing.founders[0], **{leaked: getattr(truth.founders[0], leaked)})
        Expert(replace(briefing, founders=(first, *briefing.founders[1:])), partial(say, chat), seed).play()

    with pytest.raises(AssertionError, match="the moves or the advice differ"):
        weeks_of_same_moves(lambda truth: partial(cheat, truth), "1")
