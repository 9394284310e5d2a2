"""The batch, the single form and the real sim play one game, and the agent is shown nothing more than in the chat."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp, norm

import planproof
from planproof.benchmarks.gauntlet.local_game import prove
from planproof.benchmarks.gauntlet.training import reward_of
from planproof.gym.dispatch import DispatchEnv, DispatchVectorEnv, by_name, hidden_state, steps
from planproof.gym.dispatch.chat_player import Dispatcher
from planproof.gym.dispatch.spaces import ASK, BURN, CASH, DROP, IDLE, REVIEW, ROUND, SEE
from planproof.gym.typed import ObservationTracker
from planproof_core.gauntlet.commands import Ask
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.gamefile import parse_game
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.npv import founder_value
from planproof_core.gauntlet.outcome import OPEN, Activity, EventKind, Standing, Stepped
from planproof_core.gauntlet.terms import Fact
from tests.toolkit.gym.dispatch.playthroughs import ID, action, random_action, same, sim_of


def instance_of(env):
    return parse_game(env.game_file(), "the episode").instance


def week_of(observation):
    return round(float(observation["game"][0]) * 2.5 * len(observation["founders"]))


def started(sim):
    steps = [effect for turn in sim.turns for effect in turn.outcome.effects if isinstance(effect, Stepped)]
    return {(e.week, e.founder, e.gatekeeper) for step in steps for e in step.events if e.kind is EventKind.STARTED}


def play_beside_the_sim(env, random):
    """Plays the game just opened in both, and requires the same observations, masks, schedule, NPV and reward."""
    instance, size, schedule, over = instance_of(env), env.size, set(), False
    sim, chat = sim_of(instance)
    dispatcher, observation = Dispatcher(chat), env._observation()
    while not over:
        assert same(observation, dispatcher.observation()), "the observation is not what the replies give"
        assert np.array_equal(env.action_masks(), dispatcher.mask()), "the mask is not what the replies give"
        chosen = random_action(random, dispatcher.mask(), size)
        f, column = divmod(chosen - 1, ASK + REVIEW + size)
        if column == SEE:
            gatekeeper = instance.gatekeepers[by_name(observation)["gatekeepers"]["deciding"].argmax()]
            schedule.add((week_of(observation), instance.founders[f].name, gatekeeper))
        dispatcher.act(chosen)
        observation, reward, over, _, info = env.step(chosen)
        assert over == (dispatcher.final is not None)
        assert over or reward == 0
        yield chosen, observation, reward, over, info
    assert same(observation, dispatcher.observation())
    assert schedule == started(sim)
    assert info["npv"] == sim.game.ending.npv
    assert reward == reward_of(info["npv"], sim.game.briefing())


@pytest.mark.parametrize("size", range(2, 15))
@settings(max_examples=4, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 2**62),
    noise=st.sampled_from([1, 0, 10]),
    questions_per_week=st.sampled_from([None, 0, 1]),
    runway_factor=st.sampled_from([(1.15, 1.6), (1, 1), (2, 3)]),
)
def test_the_batch_the_single_form_and_the_sim_agree_on_random_play(size, seed, **drawn):
    env, envs, random = DispatchEnv(size, **drawn), DispatchVectorEnv(3, size, **drawn), np.random.default_rng(seed)
    env.reset(seed=seed + 1)
    masks = envs.reset(seed=seed)[1]["action_mask"]
    for chosen, observation, reward, over, info in play_beside_the_sim(env, random):
        observations, rewards, overs, _, infos = envs.step([masks[0].argmax(), chosen, random.choice(masks[2].size)])
        masks = infos["action_mask"]
        assert same({key: batch[1] for key, batch in observations.items()}, observation)
        assert np.array_equal(masks[1], info["action_mask"])
        assert (rewards[1], overs[1], infos["npv"][1]) == (reward, over, info.get("npv", 0))
    assert env.observation_space.contains(observation)


def test_the_batch_resets_itself_as_gymnasiums_own_vector_of_single_games_does():
    ours, theirs = (gymnasium.make_vec(ID, 4, mode, size=3) for mode in (None, "sync"))
    assert isinstance(ours, DispatchVectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    random, ended, last = np.random.default_rng(0), 0, ours.reset(seed=7)
    np.testing.assert_equal(last, theirs.reset(seed=7))
    for _ in range(120):
        actions = np.array([random_action(random, mask, 3) for mask in last[-1]["action_mask"]])
        last, expected = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(last[:4], expected[:4])
        for key in expected[4].keys() - {"_masked"}:
            np.testing.assert_equal(last[4][key], expected[4][key])
        ended += last[2].sum()
    assert ended > 8
    np.testing.assert_equal(ours.reset(), theirs.reset())


def test_the_observation_says_what_the_chats_board_and_answers_say():
    env, random, checked = DispatchEnv(5), np.random.default_rng(1), 0
    for seed in range(6):
        env.reset(seed=seed)
        sim, chat = sim_of(instance_of(env))
        dispatcher, typed, read = Dispatcher(chat), ObservationTracker(sim.game.briefing()), 0
        while not dispatcher.final:
            week = sim.game.desk.week
            dispatcher.act(random_action(random, dispatcher.mask(), 5))
            if sim.game.desk.week == week or dispatcher.final:
                continue
            for turn in sim.turns[read:]:
                typed.learn(turn.outcome)
            read, board, checked = len(sim.turns), sim.game.board(), checked + 1
            game, founders, gatekeepers, reviews = map(
                by_name(dispatcher.observation()).get, ["game", "founders", "gatekeepers", "reviews"]
            )
            assert (game["week"] * 12.5, game["questions_left"]) == pytest.approx((board.week, 1))
            for f, place in enumerate(board.founders):
                assert [founders[f][standing.value] for standing in Standing] == [s is place.standing for s in Standing]
                assert founders[f]["since"] * 12.5 == pytest.approx(place.since)
                if place.standing in OPEN:
                    left = [g for g in reviews[f]["place"].argsort() if reviews[f, g]["doubt"]]
                    assert tuple(board.gatekeepers[g].name for g in left) == place.route_left
                    assert np.flatnonzero(reviews[f]["current"]).tolist() == left[:1]
                    assert founders[f]["progress"] == pytest.approx(1 - len(left) / 5)
            for seen, place in zip(gatekeepers, board.gatekeepers, strict=True):
                expected = (int(place.activity is Activity.REVIEWING), place.since)
                assert (seen["busy"], seen["since"] * 12.5) == pytest.approx(expected)
            assert founders["round"] + np.log(4e6) == pytest.approx(typed.arrays["log_money"][:, 0], abs=1e-4)
            assert founders["burn"] + np.log(6e5 / 12.5) == pytest.approx(typed.arrays["log_money"][:, 1], abs=1e-4)
            assert reviews["weeks"] + np.log(2.5) == pytest.approx(typed.arrays["log_review_weeks"], abs=1e-4)
    assert checked > 50


def test_with_no_noise_cash_and_burn_give_the_runway_whenever_cash_was_asked():
    env, over, asked = DispatchEnv(4, noise=0, questions_per_week=1), False, 0
    env.reset(seed=0)
    ada, ask = instance_of(env).founders[0], action(4, 0, ASK + CASH)
    while not over:
        asked += env.action_masks()[ask]
        observation, _, over, _, _ = env.step(ask if env.action_masks()[ask] else IDLE)
        seen = by_name(observation)["founders"][0]
        runway = seen["cash_week"] + np.exp(seen["cash"] - seen["burn"])
        assert runway * 10 == pytest.approx(ada.cash / ada.burn, rel=1e-5)
    assert asked == ada.runway
    assert seen["cash_week"] > 0


@pytest.mark.parametrize("seed", range(4))
def test_an_episode_written_out_gives_the_same_npv_in_the_real_chat(seed, tmp_path):
    envs, random, over = DispatchVectorEnv(2, 4 + seed), np.random.default_rng(seed), [False, False]
    info = envs.reset(seed=seed)[1]
    while not over[1]:
        _, _, over, _, info = envs.step([random_action(random, mask, envs.size) for mask in info["action_mask"]])
    (tmp_path / "game.json").write_text(envs.game_file(1))
    game = planproof.open_game(tmp_path / "game.json", graded=False)
    replies = [game.send(message) for message in envs.messages(1)]
    assert [reply.game_over for reply in replies] == [False] * (len(replies) - 1) + [True]
    assert not any(reply.outcome.refusal or "No effect" in reply.text for reply in replies)
    assert f"NPV: {info['npv'][1]} dollars" in replies[-1].text


@pytest.mark.parametrize("seed", range(6))
def test_the_actions_can_play_the_proved_optimum(seed):
    env, over = DispatchEnv(5), False
    observation, _ = env.reset(seed=seed)
    instance = instance_of(env)
    optimum = prove(instance)
    starts = {(b.start, b.gatekeeper): instance.founder_index[b.founder] for b in optimum.schedule}
    for f in set(range(5)) - set(starts.values()):
        observation = env.step(action(5, f, DROP))[0]
    while not over:
        gatekeeper = instance.gatekeepers[by_name(observation)["gatekeepers"]["deciding"].argmax()]
        f = starts.get((week_of(observation), gatekeeper))
        observation, _, over, _, info = env.step(IDLE if f is None else action(5, f, SEE))
        assert not info["masked"]
    assert info["npv"] == optimum.npv


def test_a_founders_value_is_the_sims_to_the_dollar_even_beside_a_half():
    random, table = np.random.default_rng(0), steps.discounts(0.3, 90)
    for week in (0, 1, 17, 52, 90):
        raised, burn = random.integers(1, 2**29, 400_000), random.integers(1, 2**24, 400_000)
        nearness = np.abs((raised * table[week, 0].sum() + burn * table[week, 1].sum()) % 1 - 0.5)
        for at in [*np.argpartition(nearness, 20)[:20], *range(20)]:
            expected = founder_value(int(raised[at]), int(burn[at]), 0.3, week, True)
            assert steps.value(raised[at], burn[at], table[week]) == expected


def test_games_and_their_noise_have_the_sims_distributions():
    def sample(instance, estimates):
        for founder, briefed in zip(instance.founders, estimates.briefed_founders, strict=True):
            work, first = sum(review.weeks for review in founder.route), founder.route[0]
            stops = [instance.gatekeeper_index[review.gatekeeper] for review in founder.route]
            heard = [estimates.answer(Ask(founder.name, Fact.ROUND), times, 0) / founder.round for times in (1, 2)]
            yield {
                "round": founder.round,
                "burn share": founder.burn * work / founder.round,
                "runway factor": founder.runway / work,
                "spare cash": founder.cash % founder.burn / founder.burn,
                "review": first.weeks,
                "work": work,
                "route": int("".join(map(str, stops))),
                "briefed round": briefed.round / founder.round,
                "briefed runway": briefed.cash / briefed.burn / (founder.cash / founder.burn),
                "briefed review": briefed.review_weeks[0] / first.weeks,
                "answer": heard[0],
                "second answer against the first": heard[1] / heard[0],
            }

    envs = DispatchVectorEnv(600, 4)
    envs.reset(seed=0)
    batched, drawn = map(envs._batch.instance, range(600)), (draw_game("", str(seed), 4) for seed in range(600))
    ours = [row for game in batched for row in sample(game, sim_of(game)[0].game._estimates)]
    theirs = [row for game in drawn for row in sample(game, Estimates(game))]
    chances = {key: ks_2samp(*([row[key] for row in rows] for rows in (ours, theirs))).pvalue for key in ours[0]}
    assert min(chances.values()) > 0.001, chances


def test_the_table_gives_the_normal_quantile_far_into_both_tails():
    tail = np.geomspace(2**-33, 0.5, 3_001)
    chances = np.concatenate([tail, 1 - tail])
    assert [hidden_state.normal_quantile(chance) for chance in chances] == pytest.approx(norm.ppf(chances), abs=1e-4)


def test_the_random_bits_are_splitmix64s():
    assert [hidden_state._bits(np.uint64(0), n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def steps_as_twins(make, seed):
    """Plays twin games until their replies differ, requiring the same observations till then. Returns the steps."""
    envs, random = [make(), make()], np.random.default_rng(seed)
    for env in envs:
        env.reset(seed=seed)
    hidden, (f, g) = envs[1]._batch.hidden, random.integers(5, size=2)
    facts = hidden.facts[0, f]
    if (fact := [ROUND, BURN, CASH, REVIEW + g][seed % 4]) >= REVIEW:
        facts[fact] = facts[fact] % 4 + 1
    else:
        facts[fact] *= 0.8
    hidden.runways[0, f] = facts[CASH] // facts[BURN]
    first, second = map(instance_of, envs)
    assert first.digest != second.digest
    sims, chats = zip(sim_of(first), sim_of(second, briefed_as=first), strict=True)
    dispatchers = [Dispatcher(chat) for chat in chats]
    taken = 0
    while True:
        chosen = random_action(random, dispatchers[0].mask(), 5)
        for dispatcher in dispatchers:
            dispatcher.act(chosen)
        replies = [[turn.outcome for turn in sim.turns] for sim in sims]
        if replies[0] != replies[1] or dispatchers[0].final:
            return taken
        np.testing.assert_equal(envs[0].step(chosen), envs[1].step(chosen), "twins were told apart")
        taken += 1


def test_twins_that_differ_in_hidden_numbers_look_the_same_until_a_reply_differs():
    assert sum(steps_as_twins(lambda: DispatchEnv(5), seed) for seed in range(32)) > 500


class LeakyObservation(DispatchEnv):
    def _observation(self):
        observation = super()._observation()
        by_name(observation)["founders"]["cash"] += 1e-3 * self._batch.hidden.runways[0]
        return observation


class LeakyMask(DispatchEnv):
    """It will not let a founder be seen whose runway is too short for their reviews."""

    def action_masks(self):
        mask, hidden = super().action_masks(), self._batch.hidden
        doomed = np.flatnonzero(hidden.runways[0] < 1.2 * hidden.facts[0, :, REVIEW:].sum(axis=1))
        mask[action(self.size, doomed, SEE)] = False
        return mask

    def _info(self, masked):
        return super()._info(masked) | {"action_mask": self.action_masks()}


@pytest.mark.parametrize("leaky", [LeakyObservation, LeakyMask])
def test_a_planted_leak_is_caught_by_the_twins_and_by_the_sim(leaky):
    with pytest.raises(AssertionError, match="twins were told apart"):
        for seed in range(24):
            steps_as_twins(lambda: leaky(5), seed)
    env = leaky(5)
    with pytest.raises(AssertionError, match="not what the replies give"):
        for seed in range(24):
            env.reset(seed=seed)
            list(play_beside_the_sim(env, np.random.default_rng(seed)))
