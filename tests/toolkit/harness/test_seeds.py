import pytest

from planproof import PlanproofError
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.gauntlet.factory.new_tasks import Seed

HEX = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("seed", "secret"), [(HEX, True), (HEX[:-1], False), ("0" * 31 + "7", False), (str(2**127), True)]
)
def test_both_benchmarks_agree_on_which_seeds_are_secret(seed, secret):
    assert Seed(seed).secret == (salt_from(seed).public_seed is None) == secret


@pytest.mark.parametrize("make", [Seed, salt_from])
def test_a_long_phrase_is_neither_a_secret_nor_a_name(make):
    with pytest.raises(PlanproofError, match="openssl rand"):
        make("gauntlet-paper-experiments-2026-v1")


def test_a_secret_task_can_be_read_by_its_owner_alone(planproof_cli, tmp_path):
    assert planproof_cli("tasks", "new", "--size", 3, "--uncertified", "--out", tmp_path).returncode == 0
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob("[!.]*.json")] == [0]
