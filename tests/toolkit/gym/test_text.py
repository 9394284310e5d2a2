import gymnasium
import pytest

import planproof
import planproof.gym

TEXT = "planproof/Gauntlet-v0"


def test_reasoning_is_not_obeyed():
    env = gymnasium.make(TEXT, graded=False)
    env.reset(seed=0)
    observation = env.step("<think>\n@chat drop ada\n" + "Hmm. " * 30_000 + "</think>\n@chat step")[0]
    assert "Dropped" not in observation and "It is week 1." in observation


def test_an_episode_draws_the_game_of_the_same_seed():
    env = gymnasium.make(TEXT, size=5, split="test", graded=False)
    env.reset(seed=7)
    episode = planproof.Episode.draw(7, 5, split="test")
    assert env.step("@chat briefing\n@chat finish")[0] == episode.step("@chat briefing\n@chat finish")


@pytest.mark.parametrize("copy", [True, False])
def test_environments_in_other_processes_give_the_same_texts(copy):
    def observed(mode):
        envs = gymnasium.make_vec(TEXT, 2, vectorization_mode=mode, vector_kwargs={"copy": copy}, graded=False)
        seen = [tuple(envs.reset(seed=0)[0]), tuple(envs.step(("@chat step", "@chat drop é"))[0])]
        envs.close()
        return seen

    texts = observed("async")
    assert texts == observed("sync") and texts[0][0].startswith("HELP") and texts[0][0] != texts[0][1]
