"""What TRL's trainer asks of an environment, without TRL. `make test-trl` runs the real one."""

import inspect

import pytest

import planproof


def test_the_model_gets_one_tool_and_no_way_to_the_reward():
    methods = [name for name, _ in inspect.getmembers(planproof.TrlEnvironment, inspect.isfunction) if name[0] != "_"]
    assert methods == ["chat", "get_reward", "reset"]


def test_an_unfinished_game_is_played_out_and_a_reset_starts_afresh():
    environment, episode = planproof.TrlEnvironment(), planproof.Episode.draw(3, 4)
    for _ in range(2):
        assert "`chat` tool" in environment.reset(seed=3, size=4, prompt=[], other="column")
        assert environment.chat("<send>@chat drop ada</send>").startswith("Dropped: ada.")
        reward = environment.get_reward()
        assert "over" in environment.chat("@chat step")
    episode.step("@chat drop ada\n@chat finish")
    assert reward == episode.reward


def test_calls_that_say_nothing_end_at_the_stall_limit():
    environment = planproof.TrlEnvironment()
    environment.reset(seed=0)
    assert ["over" in environment.chat(["@chat step"]) for _ in range(13)] == [False] * 12 + [True]


def test_a_dataset_must_name_the_game():
    with pytest.raises(planproof.PlanproofError, match="`seed` column"):
        planproof.TrlEnvironment().reset(prompt=[])
