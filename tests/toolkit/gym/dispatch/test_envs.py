import copy
import pickle
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import DictInfoToList, FlattenObservation, RecordEpisodeStatistics

from planproof import PlanproofError
from planproof.gym.dispatch import DispatchEnv, DispatchVectorEnv, by_name
from planproof.gym.dispatch.spaces import ASK, CASH, DROP, IDLE, ROUND, SEE
from tests.toolkit.gym.dispatch.playthroughs import ID, action, random_action, same


@pytest.mark.parametrize("size", [2, 6, 14])
def test_gymnasiums_checker_passes_without_a_warning(size):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ID, size=size, render_mode=None).unwrapped)


def test_gymnasiums_vector_wrappers_see_each_episodes_reward():
    envs = DictInfoToList(RecordEpisodeStatistics(FlattenObservation(gymnasium.make_vec(ID, 2, size=2))))
    observations, _ = envs.reset(seed=0)
    assert observations.shape == (2, 3 + 2 * 14 + 2 * 4 + 4 * 4)
    envs.step(np.array([action(2, 0, DROP), IDLE]))
    _, rewards, over, _, infos = envs.step(np.array([action(2, 1, DROP), IDLE]))
    assert over.tolist() == [True, False]
    assert infos[0]["episode"]["r"] == rewards[0]
    assert ["npv" in info for info in infos] == [True, False]


@pytest.mark.parametrize("limit", [None, 5])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_batch_resets_and_truncates_as_gymnasiums_own_vector_of_single_games_does(mode, limit):
    def flagged(info):
        return {
            key: flagged(value) if isinstance(value, dict) else list(value[info[f"_{key}"]])
            for key, value in info.items()
            if not key.startswith("_") and info[f"_{key}"].any()
        }

    ours = gymnasium.make_vec(ID, 3, size=2, max_episode_steps=limit, autoreset_mode=mode)
    theirs = gymnasium.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, size=2, max_episode_steps=limit)
    np.testing.assert_equal(ours.reset(seed=4), theirs.reset(seed=4))
    random, endings = np.random.default_rng(0), np.zeros(2)
    for _ in range(60):
        actions = random.integers(ours.single_action_space.n, size=3)
        (*got, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal([*got, flagged(info)], [*expected, flagged(their_info)])
        endings += got[2].sum(), got[3].sum()
        if mode == "Disabled" and (ended := got[2] | got[3]).any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                ours.step(actions)
            assert same(*(envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs)))
    assert endings[0] and bool(endings[1]) == bool(limit)


def test_workers_that_are_seeded_a_batch_apart_share_no_game():
    first, second = (DispatchVectorEnv(8).reset(seed=worker * 8)[0]["founders"] for worker in (0, 1))
    assert len({game.tobytes() for game in (*first, *second)}) == 16


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize("name", [ID, "planproof/GauntletTyped-v0"])
def test_a_request_for_pictures_is_a_type_error_after_which_trainers_ask_again(name):
    with pytest.raises(TypeError, match="draws nothing"):
        gymnasium.make(name, render_mode="rgb_array")


def test_a_seed_gives_one_stream_of_games_and_no_two_streams_share_a_game():
    def stream(seed, split):
        env = DispatchEnv(split=split)
        return [env.reset(seed=None if episode else seed)[0]["founders"].tobytes() for episode in range(5)]

    assert stream(1, "train") == stream(1, "train")
    assert len({game for seed in (0, 1, 2) for split in ("train", "test") for game in stream(seed, split)}) == 30


def test_a_seed_draws_the_same_game_in_every_release():
    env = DispatchEnv(split="test")
    env.reset(seed=0)
    assert env._batch.instance(0).digest == "d8cd195a7fd7e4e4fe5baa501b556f7100114abdeaa16f1b8d2ff0d64f2fc864"


def test_games_with_one_seed_give_the_same_answers_in_any_order():
    envs, questions = DispatchVectorEnv(2), np.array([action(6, 0, ASK + ROUND), action(6, 3, ASK + CASH)])
    envs.reset(seed=[5, 5])
    assert not np.array_equal(*envs.step(questions)[0]["founders"])
    assert np.array_equal(*envs.step(questions[::-1])[0]["founders"])


def test_every_step_has_a_free_gatekeeper_with_someone_to_see_and_every_legal_action_shows():
    env, random, over = DispatchEnv(3), np.random.default_rng(0), False
    observation, info = env.reset(seed=0)
    while not over:
        seen = by_name(observation)
        (g,) = np.flatnonzero(seen["gatekeepers"]["deciding"])
        waiting = seen["founders"]["waiting"] * seen["reviews"]["current"][:, g]
        assert waiting.any()
        assert not seen["gatekeepers"]["busy"][g]
        assert np.array_equal(info["action_mask"][action(3, np.arange(3), SEE)], waiting)
        for tried, legal in enumerate(info["action_mask"]):
            after, reward, ended, _, told = copy.deepcopy(env).step(tried)
            assert told["masked"] == same(after, observation) == (not legal)
            assert legal or (reward, ended) == (0, False)
        observation, _, over, _, info = env.step(random_action(random, info["action_mask"], 3))
    assert np.flatnonzero(info["action_mask"]).tolist() == [IDLE]


def test_a_founder_who_is_seen_cannot_be_dropped_until_the_next_week():
    env = DispatchEnv()
    env.reset(seed=0)
    f = env.action_masks()[action(6, np.arange(6), SEE)].argmax()
    observation = env.step(action(6, f, SEE))[0]
    while by_name(observation)["game"]["week"] == 0:
        assert not env.action_masks()[action(6, f, DROP)]
        observation = env.step(IDLE)[0]
    assert env.action_masks()[action(6, f, DROP)]


def test_the_longest_episode_fits_its_record():
    envs, over = DispatchVectorEnv(1024, 2, questions_per_week=3, runway_factor=(1, 1)), np.zeros(1024, bool)
    masks, longest = envs.reset(seed=0)[1]["action_mask"], 0
    while not over.all():
        questions = masks[:, [action(2, 0, ASK), action(2, 1, ASK)]]
        _, _, ended, _, info = envs.step(np.where(questions.any(1), action(2, questions.argmax(1), ASK), IDLE))
        masks, over, longest = info["action_mask"], over | ended, max(longest, envs._batch._play.lengths.max())
    assert 0.9 < longest / envs._batch._play.actions.shape[1] <= 1


def test_a_masked_action_changes_neither_its_game_nor_another():
    envs, clean = DispatchVectorEnv(2), DispatchVectorEnv(2)
    before, info = envs.reset(seed=0)
    clean.reset(seed=0)
    after, rewards, over, _, info = envs.step([info["action_mask"][0].argmin(), IDLE])
    expected = clean.step([IDLE, IDLE])[0]
    assert (info["masked"].tolist(), rewards.any(), over.any()) == ([True, False], False, False)
    assert all(np.array_equal(after[key], [before[key][0], expected[key][1]]) for key in after)


@pytest.mark.parametrize(
    ("actions", "complaint"),
    [
        ([0, 67, 0], "game 1 should be from 0 to 66, not 67"),
        ([0, 0, -1], "game 2 should be from 0 to 66, not -1"),
        (np.array([0, 2**64 - 1, 0], np.uint64), "not 18446744073709551615"),
        ([0, 0], r"shape \(3,\).*not int64 of shape \(2,\)"),
        ([[0], [0], [0]], r"shape \(3, 1\)"),
        (0, r"shape \(\)"),
        ([0.0, 0.0, np.nan], "float64"),
        ([True, False, True], "bool"),
        ([0, [0, 1], 0], r"not \[0, \[0, 1\], 0\]"),
        (None, "object"),
    ],
)
def test_malformed_actions_are_refused_before_any_game_moves(actions, complaint):
    envs = DispatchVectorEnv(3)
    before, _ = envs.reset(seed=0)
    with pytest.raises(PlanproofError, match=complaint):
        envs.step(actions)
    assert same(before, envs._batch.observations())


def test_actions_may_have_any_integer_type_and_layout():
    def after(actions):
        envs = DispatchVectorEnv(2)
        envs.reset(seed=0)
        return envs.step(actions)[0]

    for actions in (np.array([3, 4], np.uint8), np.array([3, 0, 4], ">i4")[::2], np.broadcast_to([3, 4], (2,))):
        assert same(after(actions), after([3, 4]))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"size": 51}, "from 2 to 50 at level 1, not 51"),
        ({"size": 1}, "from 2 to 50"),
        ({"size": 6.5}, "whole number"),
        ({"split": "dev"}, "'train' or 'test'"),
        ({"noise": float("nan")}, "noise must be"),
        ({"noise": "low"}, "noise should be a number"),
        ({"questions_per_week": 1001}, "from 0 to 1000"),
        ({"runway_factor": (0.5, 1)}, "runway range"),
        ({"render_mode": "human"}, "draws nothing"),
        ({"autoreset_mode": "never"}, "one of 'NextStep'"),
        ({"max_episode_steps": 0}, "1 or more"),
        ({"graded": True}, "no setting called 'graded'"),
        ({"num_envs": 0}, "num_envs must be from 1"),
        ({"num_envs": 10**9}, "num_envs must be from 1 to 1,864,135 at size 6"),
    ],
)
def test_bad_settings_are_refused_when_the_environment_is_made(settings, complaint):
    with pytest.raises(PlanproofError, match=complaint):
        gymnasium.make_vec(ID, **settings)


@pytest.mark.parametrize("arguments", [{"seed": -1}, {"seed": [1]}, {"seed": 0.5}, {"options": {"reset_mask": [1, 0]}}])
def test_a_bad_reset_is_refused_and_the_games_go_on(arguments):
    envs = DispatchVectorEnv(2)
    before, _ = envs.reset(seed=0)
    with pytest.raises(PlanproofError):
        envs.reset(**arguments)
    assert same(before, envs._batch.observations())


def test_a_game_must_be_opened_to_be_stepped_and_finished_to_be_written_out():
    env, envs = DispatchEnv(2), DispatchVectorEnv(2)
    partly = partial(envs.reset, options={"reset_mask": np.array([True, False])})
    for early in (lambda: env.step(0), lambda: envs.step([0, 0]), env.game_file, partly):
        with pytest.raises(gymnasium.error.ResetNeeded):
            early()
    env.reset(seed=0)
    envs.reset(seed=0)
    with pytest.raises(PlanproofError, match="has not ended"):
        env.messages()
    with pytest.raises(PlanproofError, match="no game 2"):
        envs.game_file(2)
    assert [env.step(action(2, f, DROP))[1:3] for f in (0, 1)] == [(0, False), (0, True)]
    assert env.messages() == ["@chat drop ada\n@chat drop bo"]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_what_a_step_returned_is_the_callers_to_keep_or_change():
    envs, clean = DispatchVectorEnv(2), DispatchVectorEnv(2)
    clean.reset(seed=0)
    observations, info = envs.reset(seed=0)
    for array in (*observations.values(), *info.values()):
        array.fill(1)
    np.testing.assert_equal(envs.step([0, 0]), clean.step([0, 0]))
    assert all((array == 1).all() for array in observations.values())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_play_is_independent_and_has_the_same_future(clone):
    env = DispatchEnv()
    env.reset(seed=0)
    env.step(IDLE)
    twin, actions = clone(env), [action(6, 1, ASK + CASH), *[IDLE] * 9]
    np.testing.assert_equal([twin.step(chosen) for chosen in actions], [env.step(chosen) for chosen in actions])
