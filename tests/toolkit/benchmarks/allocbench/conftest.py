import pytest

from planproof.benchmarks.allocbench.factory.draws import new_task
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.handover import write_task


@pytest.fixture(scope="session")
def fair_task():
    return new_task(salt_from("1"))


@pytest.fixture(scope="session")
def alloc_task(fair_task, tmp_path_factory):
    """The folder of `alloc new --seed 1`. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("allocbench")
    write_task(fair_task, folder)
    return folder
