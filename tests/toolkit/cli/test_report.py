from dataclasses import replace

import pytest

from tests.toolkit.report.trials import OPTIMAL, save


def test_the_command_warns_of_secrets_damage_and_doubt_and_ends_by_naming_the_report(
    tmp_path, small_game, planproof_cli
):
    save(tmp_path / "secret", replace(small_game, secret=True))
    (save(tmp_path / "torn\x1b[2J", small_game, OPTIMAL) / "result.json").unlink()
    done = planproof_cli("report", tmp_path, "--out", tmp_path / "out", "--seconds", "0", "--no-references")
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "Gauntlet, secret tasks: agent scores 16.5 out of 100.",
        "   16.5  agent. 1 trial stopped early (it did not finish); 1 trial damaged or cut off, with no score.",
        "Trials: 1 graded, 0 with an error, 1 damaged.",
        f"The report is {tmp_path}/out/index.html",
    ]
    left_out, unproved, secret = done.stderr.splitlines()
    assert "torn [2J: There is no result.json" in left_out and "--seconds" in unproved and "secret tasks" in secret


@pytest.mark.parametrize("command", [("report", "--out", "out"), ("grade",)])
def test_a_limit_of_nan_seconds_is_refused(tmp_path, planproof_cli, command):
    done = planproof_cli(*command, ".", "--seconds", "nan", cwd=tmp_path)
    assert done.returncode == 2 and "--seconds" in done.stderr


@pytest.mark.parametrize(("folder", "cause"), [("absent", "There is no folder"), (".", "There is no trial")])
def test_nothing_to_report_is_an_error_that_writes_nothing(tmp_path, planproof_cli, folder, cause):
    done = planproof_cli("report", tmp_path / folder, "--out", tmp_path / "out")
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "out").exists()
