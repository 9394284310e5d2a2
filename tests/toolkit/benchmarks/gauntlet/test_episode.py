import pickle
from copy import deepcopy

import pytest

import planproof
from planproof.benchmarks.gauntlet.exchange import CUT_OFF, IDLE_REPLIES, instruction

TASK = "gauntlet-6x6-s6003"


def test_an_episode_opens_with_the_evaluations_prompt_and_pays_the_npv_over_the_briefed_rounds():
    episode, game = planproof.Episode(TASK), planproof.open_game(TASK)
    opening = episode.messages[0]["content"]
    assert episode.messages == [{"role": "user", "content": instruction(3600)}]
    replies = [game.send("@chat help\n@chat briefing"), game.send("@chat finish")]
    assert episode.step(opening[opening.rindex("<send>") :]) == replies[0].text
    episode.step("<think>@chat drop ada</think>@chat finish")
    assert [message["role"] for message in episode.messages] == ["user", "assistant", "user", "assistant", "user"]
    assert (episode.done, episode.stop, episode.npv) == (True, "", replies[1].outcome.ending.npv)
    assert episode.reward == episode.npv / sum(founder.round for founder in replies[0].outcome.effects[1].founders)


def test_a_model_that_stalls_is_paid_what_its_standing_orders_earn():
    stalled, finished = planproof.Episode.draw(1), planproof.Episode.draw(1)
    for _ in range(IDLE_REPLIES):
        stalled.step(None)
    finished.step("@chat finish")
    assert (stalled.stop, stalled.reward) == ("12 replies in a row changed nothing", finished.reward)


def test_a_reply_that_was_cut_off_is_not_sent():
    episode = planproof.Episode(TASK)
    assert episode.step("@chat finish", "length") == CUT_OFF
    assert not episode.done


def test_each_seed_and_split_has_a_game_of_its_own():
    drawn = [planproof.Episode.draw(seed, 4, split=split) for seed in (0, 0, 1) for split in ("train", "test")]
    assert len({episode.step("@chat briefing") for episode in drawn}) == 4


@pytest.mark.parametrize("copied", [deepcopy, lambda episode: pickle.loads(pickle.dumps(episode))])
def test_a_copy_is_independent(copied):
    episode = planproof.Episode.draw(0)
    twin = copied(episode)
    twin.step("@chat finish")
    assert (twin.done, episode.done, len(episode.messages)) == (True, False, 1)


def test_misuse_is_refused_with_its_cause():
    episode = planproof.Episode.draw(0)
    with pytest.raises(planproof.PlanproofError, match="not done"):
        _ = episode.reward
    with pytest.raises(planproof.PlanproofError, match="not dict"):
        episode.step({"content": "@chat step"})
    episode.finish()
    with pytest.raises(planproof.PlanproofError, match="is done"):
        episode.step("@chat step")
    with pytest.raises(planproof.PlanproofError, match="'train' or 'test'"):
        planproof.Episode.draw(0, split="dev")
    with pytest.raises(planproof.PlanproofError, match="whole number"):
        planproof.Episode.draw(1.0)
