import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import planproof
from planproof.benchmarks.gauntlet.local_game import log_of
from planproof.gym import TextEnv, TypedEnv
from planproof_core.gauntlet.generator import FOUNDER_NAMES
from planproof_core.gauntlet.outcome import Overtaken

IDS = ["planproof/Gauntlet-v0", "planproof/GauntletTyped-v0"]


def digest(env):
    return log_of(env.game).setup.instance.digest


def random_episode(env, seed):
    """Masked random play that seldom finishes early."""
    random, (_, info), steps = np.random.default_rng(seed), env.reset(seed=seed), []
    while not steps or not steps[-1][2]:
        allowed = np.flatnonzero(info["action_mask"])
        steps.append(env.step(0 if random.random() < 0.2 else random.choice(allowed[allowed != 2])))
        info = steps[-1][4]
    return steps


@pytest.mark.parametrize("graded", [True, False])
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes_without_a_warning(name, graded):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(name, size=4, graded=graded).unwrapped)


def test_a_seed_gives_one_stream_of_games_and_no_two_streams_share_a_game():
    def stream(seed, split):
        env, games = TextEnv(split=split, graded=False), []
        for episode in range(5):
            env.reset(seed=None if episode else seed)
            games.append(digest(env))
        return games

    assert stream(1, "train") == stream(1, "train")
    assert len({game for seed in (0, 1, 2) for split in ("train", "test") for game in stream(seed, split)}) == 30


@pytest.mark.parametrize("seed", range(4))
def test_ungraded_rewards_are_paid_as_founders_end_and_sum_to_the_npv(seed):
    env = TypedEnv(5, graded=False)
    steps = random_episode(env, seed)
    assert sum(step[1] for step in steps) == steps[-1][4]["npv"]
    assert "bar" not in steps[-1][4]
    ended = np.diff([0, *((step[0]["standing"] >= 2).sum() for step in steps)])
    assert all(count > 0 for count, step in zip(ended, steps, strict=True) if step[1])
    assert all(env.observation_space.contains(step[0]) for step in steps)


def test_the_mask_allows_an_action_exactly_when_it_does_something():
    env, random = TypedEnv(3, graded=False), np.random.default_rng(0)
    env.reset(seed=5)
    for _ in range(14):
        mask = env.action_masks()
        for action, text in enumerate(env.actions[:-6]):
            outcome = env.game.copy().send(text).outcome
            idle = (
                outcome.refusal
                or isinstance(outcome.effects[0], Overtaken)
                or getattr(outcome.effects[0], "skipped", ())
            )
            assert mask[action] == (not idle), text
        if env.step(0 if random.random() < 0.4 else random.choice(np.flatnonzero(mask)[6:]))[2]:
            break


def test_typed_actions_can_play_the_optimum_and_a_pass_is_rewarded_with_one():
    env = TypedEnv(5)
    env.reset(seed=3)
    setup = log_of(env.game).setup

    def act(text):
        return env.step(env.actions.index(f"@chat {text}"))

    for name in set(setup.instance.founder_index) - {booking.founder for booking in setup.proof.schedule}:
        act(f"drop {name}")
    for week in range(max(booking.end for booking in setup.proof.schedule)):
        starts = {b.gatekeeper: f"strict {b.founder}" for b in setup.proof.schedule if b.start == week}
        for gatekeeper in setup.instance.gatekeepers:
            act(f"queue {gatekeeper} {starts.get(gatekeeper, 'hold')}")
        _, reward, over, _, info = act("step 1")
    assert (reward, over, info["npv"]) == (1, True, info["optimum"])


def test_answers_sharpen_the_pooled_estimate():
    env = TypedEnv(4, graded=False, questions_per_week=200)
    env.reset(seed=0)
    for _ in range(200):
        seen = env.step(env.actions.index("@chat ask ada round"))[0]
    assert np.exp(seen["log_money"][0, 0]) == pytest.approx(log_of(env.game).setup.instance.founders[0].round, rel=0.02)


def test_stalling_ends_with_the_game_played_out_and_its_losses_paid():
    env = TextEnv(graded=False, max_turns=3)
    env.reset(seed=0)
    fcfs = env.copy().step("finish")[1]
    steps = [env.step("hmm é") for _ in range(3)]
    assert [step[1:4] for step in steps] == [(0, False, False), (0, False, False), (fcfs, True, False)]
    assert env.observation_space.contains(steps[0][0])
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step("board")


def test_there_are_no_masks_before_the_first_reset():
    with pytest.raises(gymnasium.error.ResetNeeded):
        TypedEnv().copy().action_masks()


@pytest.mark.parametrize("clone", [TypedEnv.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_play_is_independent_and_has_the_same_future(clone):
    env = TypedEnv(graded=False)
    env.reset(seed=0)
    env.step(0)
    twin = clone(env)
    ask = env.actions.index("@chat ask bo cash")
    np.testing.assert_equal([twin.step(action) for action in (ask, 1, 2)], [env.step(action) for action in (ask, 1, 2)])


def test_a_vector_of_environments_steps_and_resets_itself():
    envs = gymnasium.make_vec(IDS[1], 3, size=4, graded=False)
    first, _ = envs.reset(seed=0)
    assert envs.step(np.full(3, 2))[2].all()
    assert (envs.step(np.zeros(3, int))[0]["log_money"] != first["log_money"]).all()


def test_the_order_given_to_a_busy_gatekeeper_can_be_observed():
    env = TypedEnv(graded=False)
    env.reset(seed=0)
    before = env.step(0)[0]
    busy_with = before["activity_founder"][0]
    assert (before["activity"][0], before["next_founder"].tolist()) == (0, [-1] * 6)
    for f, name in enumerate(FOUNDER_NAMES[:6]):
        after = env.copy().step(env.actions.index(f"@chat queue lawyer strict {name}"))[0]
        assert after["next_founder"].tolist() == [-1 if f == busy_with else f] + [-1] * 5


@pytest.mark.parametrize("name", IDS)
def test_no_render_mode_is_accepted_and_reset_options_are_refused(name):
    env = gymnasium.make(name, graded=False, render_mode=None)
    env.reset(options={})
    with pytest.raises(planproof.PlanproofError, match="no such options"):
        env.reset(options={"size": 8})


@pytest.mark.parametrize("graded", [True, False])
def test_the_stop_penalty_is_taken_only_from_a_game_that_ran_out_of_turns(graded):
    def last_step(message):
        env = TextEnv(4, graded=graded, max_turns=1, stop_penalty=0.25)
        env.reset(seed=0)
        _, reward, _, _, info = env.step(message)
        return reward, "stop" in info

    (finished, told), (stalled, stopped) = last_step("@chat finish"), last_step("Hmm.")
    assert (finished - stalled, told, stopped) == (0.25, False, True)


def test_skip_easy_passes_over_a_game_that_doing_nothing_wins():
    def finish(**settings):
        env = TextEnv(4, **settings)
        env.reset(seed=57)
        return env.step("@chat finish")[4]

    assert finish()["passed"]
    skipped = finish(skip_easy=True)
    assert not skipped["passed"]
    assert skipped["best_fixed"] < skipped["optimum"]


@pytest.mark.parametrize(
    "settings",
    [
        {"split": "dev"},
        {"size": 1},
        {"size": 6.0},
        {"noise": "low"},
        {"questions_per_week": 0.5},
        {"max_turns": 0},
        {"render_mode": "human"},
        {"skip_easy": True, "graded": False},
    ],
)
def test_bad_settings_are_refused_when_the_environment_is_made(settings):
    with pytest.raises(planproof.PlanproofError):
        TextEnv(**settings)
