import shutil
from dataclasses import replace

import pytest

from planproof.integrations.harbor.selection import select
from planproof_core.errors import BadInput, NotFound


def changed_run(game, **changes):
    return {"certificate": game.certificate | {"run": game.certificate["run"] | changes}}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda game: {"certificate": None}, "has no certificate"),
        (lambda game: {"proof": None}, "proof is missing"),
        (lambda game: {"proof": replace(game.proof, npv=game.proof.npv + 1)}, "does not hold"),
        (lambda game: {"instance": replace(game.instance, noise_seed="other")}, "edited after it was certified"),
        (lambda game: {"certificate": game.certificate | {"bar": 1}}, "another bar"),
        (lambda game: {"certificate": game.certificate | {"rules_version": 0}}, "rules version 0"),
        (lambda game: changed_run(game, messages=["@chat finish"]), "messages do not pass"),
    ],
)
def test_a_game_whose_certificate_does_not_hold_is_refused(game, game_file, change, reason):
    with pytest.raises(BadInput, match=reason):
        select([game_file(**change(game))])


def test_a_folder_stands_for_its_games_and_its_allocbench_tasks(game, game_file, alloc_folder, tmp_path):
    game_file()
    shutil.copytree(alloc_folder, tmp_path / "first")
    games, sources = select([str(tmp_path), str(alloc_folder), game.instance.name])
    assert [each.content.instance for each in games] == [game.instance]
    assert [source.name for source in sources] == ["allocbench-s1"]


def test_an_allocbench_task_alone_brings_no_games(alloc_folder):
    assert select([str(alloc_folder)])[0] == []


def test_half_a_task_gets_the_name_of_the_whole(alloc_folder):
    with pytest.raises(BadInput, match="half of an AllocBench task"):
        select([str(alloc_folder / "workspace")])


def test_what_names_nothing_is_refused(tmp_path):
    with pytest.raises(NotFound, match="neither a game file nor a public task"):
        select([str(tmp_path / "missing.json")])
    with pytest.raises(NotFound, match="holds no game files"):
        select([str(tmp_path)])
