from dataclasses import replace

import pytest

from planproof.benchmarks.allocbench.factory.house.levels import LEVELS
from planproof.benchmarks.allocbench.factory.new_task import new_task
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.task_writer import write_task


@pytest.fixture(scope="session")
def fair_task():
    return new_task(salt_from("1"))


@pytest.fixture(scope="session")
def alloc_task(fair_task, tmp_path_factory):
    """The folder of `alloc new --seed 1`. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("allocbench")
    write_task(fair_task, folder)
    return folder


@pytest.fixture(scope="session")
def house_task():
    """A level 4 task cut down to three rules, so that it is drawn in seconds. One of its four cases is over a fifth."""
    kinds = "barred", "surcharge", "exceptionTo"
    with pytest.MonkeyPatch.context() as patch:
        small = replace(LEVELS[4], kinds=kinds, probes=1, ordinary_cases=1, ordinary_runs=2, score_without_rules=None)
        patch.setitem(LEVELS, 4, small)
        return new_task(salt_from("1"), level=4)


@pytest.fixture(scope="session")
def house_folder(house_task, tmp_path_factory):
    """Copy it before changing it."""
    folder = tmp_path_factory.mktemp("house")
    write_task(house_task, folder)
    return folder
