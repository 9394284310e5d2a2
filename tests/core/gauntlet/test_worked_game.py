import json
from pathlib import Path

import pytest

import planproof
from tests.playing import ends

EXPECTED = json.loads((Path(__file__).parents[2] / "data/small-game.expected.json").read_text())


@pytest.mark.parametrize("play", EXPECTED["plays"], ids=lambda play: play["name"])
def test_every_worked_value_comes_out_to_the_dollar(small_game_path, play):
    game = planproof.open_game(small_game_path)
    for message in play["messages"]:
        assert not game.send(message).outcome.refusal
    final = game.send("@chat finish")
    result = game.result()
    assert ends(final) == play["ends"]
    assert result.npv == play["npv"]
    assert (result.best_fixed, result.optimum, result.bar) == tuple(
        EXPECTED[k] for k in ("best_fixed", "optimum", "bar")
    )
    assert result.passed == (play["name"] == "optimal")
    verdict = "PASS" if result.passed else "FAIL"
    assert final.text.endswith(f"NPV: {play['npv']} dollars\nBar: {EXPECTED['bar']} dollars\nResult: {verdict}")
