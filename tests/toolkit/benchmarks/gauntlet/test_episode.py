import pickle
from copy import deepcopy

import pytest

import planproof
from planproof.benchmarks.gauntlet.model_turns import CUT_OFF, IDLE_REPLIES
from planproof.benchmarks.gauntlet.prompts import opening
from tests.training.calls import calling

TASK = "gauntlet-6x6-s6003"


def test_an_episode_opens_with_the_evaluations_prompt_and_pays_the_npv_over_the_briefed_rounds():
    episode, game = planproof.Episode(TASK), planproof.open_game(TASK)
    prompt = episode.messages[0]["content"]
    assert episode.messages == [{"role": "user", "content": opening(3600)}]
    replies = [game.send("@chat help\n@chat briefing"), game.send("@chat finish")]
    assert episode.step(prompt[prompt.rindex("<send>") :]) == replies[0].text
    assert episode.step("<think>@chat drop ada</think>@chat finish") == replies[1].text
    assert [message["role"] for message in episode.messages] == ["user", "assistant", "user", "assistant", "user"]
    assert (episode.done, episode.stop, episode.npv) == (True, "", replies[1].outcome.ending.npv)
    assert episode.reward == episode.npv / sum(founder.round for founder in replies[0].outcome.effects[1].founders)


def test_a_model_that_stalls_is_paid_what_its_standing_orders_earn():
    stalled, finished = planproof.Episode.draw(1), planproof.Episode.draw(1)
    for _ in range(IDLE_REPLIES):
        stalled.step(None)
    finished.step("@chat finish")
    assert (stalled.stop, stalled.reward) == ("12 replies in a row changed nothing", finished.reward)


@pytest.mark.parametrize("reason", ["length", "MAX_TOKENS", "model_length"])
def test_a_reply_that_was_cut_off_is_not_sent(reason):
    episode = planproof.Episode(TASK)
    assert episode.step("@chat finish", reason) == CUT_OFF
    assert not episode.done


@pytest.mark.parametrize("reason", ["abort", "error", "insufficient_system_resource"])
def test_a_reply_that_the_provider_broke_off_changes_nothing_and_can_be_asked_for_again(reason):
    episode = planproof.Episode(TASK)
    with pytest.raises(planproof.PlanproofError, match=reason):
        episode.step("@chat finish", reason)
    assert (len(episode.messages), episode.done) == (1, False)
    episode.step("@chat finish", "stop")
    assert episode.finished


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
    for reply in (["@chat step"], {"role": "user", "content": "@chat step"}, {"choices": []}, {"content": 5}):
        with pytest.raises(planproof.PlanproofError, match=r"A reply is|content is"):
            episode.step(reply)
    episode.finish()
    with pytest.raises(planproof.PlanproofError, match="is done"):
        episode.step("@chat step")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"split": "dev"}, "'train' or 'test'"),
        ({"seed": 1.0}, "seed should be a whole number"),
        ({"level": 9}, "level must be"),
        ({"noise": "low"}, "noise should be a number"),
        ({"questions_per_week": 0.5}, "whole number"),
        ({"tools": "bash"}, "'none' or 'code'"),
        ({"planner": "no"}, "True or False"),
        ({"sandbox": "none"}, "Choose from auto"),
        ({"stop_penalty": -1}, "0 or more"),
    ],
)
def test_a_bad_setting_is_refused(settings, complaint):
    with pytest.raises(planproof.PlanproofError, match=complaint):
        planproof.Episode.draw(**{"seed": 0} | settings)


def test_the_level_the_noise_and_the_questions_shape_the_game():
    drawn = [{}, {"level": 2}, {"noise": 0}, {"questions_per_week": 1}]
    pages = {planproof.Episode.draw(0, **settings).step("@chat help\n@chat briefing") for settings in drawn}
    assert len(pages) == len(drawn)


def test_the_penalty_is_taken_unless_the_model_itself_plays_to_the_end():
    finished, stalled, left = (planproof.Episode.draw(1, stop_penalty=0.5) for _ in range(3))
    finished.step("@chat finish")
    while not stalled.done:
        stalled.step("@chat finish", "length")
    left.finish()
    assert [episode.finished for episode in (finished, stalled, left)] == [True, False, False]
    assert stalled.reward == left.reward == finished.reward - 0.5


def test_a_command_plays_the_game_and_a_block_beside_it_is_answered_in_its_result():
    plain = planproof.Episode.draw(3)
    with planproof.Episode.draw(3, tools="code") as episode:
        assert episode.step(calling("echo '@chat drop ada' > move", "chat - < move")).endswith(plain.step("drop ada"))
        episode.step(calling("true") | {"content": "<send>@chat finish</send>"})
    assert [message["role"] for message in episode.messages] == [
        "user",
        "assistant",
        "tool",
        "tool",
        "assistant",
        "tool",
    ]
    assert episode.messages[-1]["content"].endswith(plain.step("@chat finish"))
    assert (episode.finished, episode.reward) == (True, plain.reward)


def test_a_game_that_a_job_in_the_background_ends_is_done_at_the_next_step():
    with planproof.Episode.draw(3, tools="code") as episode:
        episode.step(calling("mkfifo go; (read < go; chat '@chat finish') > /dev/null &"))
        episode._sandbox.run(["sh", "-c", "echo > go"])
        while not episode._turns.ending:
            episode._sandbox.run(["true"])
        assert not episode.done
        episode.step("Hmm.")
    assert episode.finished


def test_without_tools_a_call_is_not_run_or_kept():
    episode = planproof.Episode.draw(0)
    assert "no tools" in episode.step(calling("chat '@chat finish'"))
    assert (episode.tools, episode.done, episode.messages[1]) == ([], False, {"role": "assistant", "content": ""})
