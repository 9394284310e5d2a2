import os
import time

import anyio
import psutil
import pytest
from inspect_ai.util import SandboxEnvironmentLimits

from planproof.integrations.inspect import workspace
from planproof.integrations.inspect.bubblewrap import BubblewrapShell
from planproof.integrations.inspect.container import ContainerShell
from planproof_allocator_verifier.submission import MOST_BYTES, vet
from planproof_allocator_verifier.verdict import Failed

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=[BubblewrapShell, pytest.param(ContainerShell, marks=pytest.mark.docker)])
async def shell(request):
    shell = await request.param.start()
    yield shell
    await shell.stop()


async def test_files_last_from_one_command_to_the_next(shell):
    data = os.urandom(SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE // 2 + 1)
    await shell.write_file("notes/a b", data)
    done = await shell.exec(["sh", "-c", 'cp "a b" "$TO"; id -u; exit 3'], cwd="notes", env={"TO": "/tmp/copy"})
    assert (done.returncode, done.stderr) == (3, "")
    assert done.stdout != "0\n" or isinstance(shell, ContainerShell)
    assert await shell.read_file("/tmp/copy", text=False) == data


async def test_a_link_does_not_lead_to_the_hosts_files(shell, tmp_path):
    (tmp_path / "ours").write_text("ours")
    await shell.exec(["ln", "-s", str(tmp_path / "ours"), "link"])
    with pytest.raises(FileNotFoundError):
        await shell.read_file("link")
    with pytest.raises(OSError):
        await shell.write_file("link", "theirs")
    assert (tmp_path / "ours").read_text() == "ours"


async def test_a_command_cannot_pass_for_a_sandbox_that_did_not_start(shell):
    done = await shell.exec(["sh", "-c", "echo bwrap: no namespaces >&2; exit 1"])
    assert (done.returncode, done.stderr) == (1, "bwrap: no namespaces\n")


async def test_the_system_cannot_be_written(shell):
    with pytest.raises(PermissionError):
        await shell.write_file("/usr/bin/planproof-test", "")


async def test_a_command_that_times_out_leaves_nothing_running_even_if_it_was_still_starting(shell):
    mark = f"600.{os.getpid()}"

    async def time_out(seconds):
        await anyio.sleep(5 * seconds)
        with pytest.raises(TimeoutError):
            await shell.exec(["sh", "-c", f"sleep {mark} & sleep {mark}"], timeout=seconds, concurrency=False)

    async with anyio.create_task_group() as commands:
        for seconds in 0.003, 0.006, 0.009, 0.012, 0.016, 0.02, 0.03, 0.1:
            commands.start_soon(time_out, seconds)
    deadline = time.monotonic() + 60
    while any(mark in (process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])):
        assert time.monotonic() < deadline
        await anyio.sleep(0.1)


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("rm -r allocator", "missing"),
        ("mv allocator real; ln -s real allocator", "link"),
        ("mkfifo allocator/pipe", "files"),
        (f"truncate -s {MOST_BYTES + 1} allocator/big", "files"),
        (f"truncate -s {3 * MOST_BYTES} allocator/big", "files"),
        ("cd allocator; touch $(seq 501)", "files"),
    ],
)
async def test_an_unfit_submission_is_collected_as_unfit(shell, command, rule):
    assert (await shell.exec(["sh", "-c", f"mkdir allocator; touch allocator/solve.py; {command}"])).success
    with pytest.raises(Failed) as raised:
        vet(await workspace.collect(shell))
    assert raised.value.failure.rule == rule


async def test_only_the_allocator_folder_is_collected_without_its_bytecode(shell):
    files = "notes allocator/solve.py allocator/lib/é.py allocator/__pycache__/solve.pyc"
    await shell.exec(["sh", "-c", f"mkdir -p allocator/lib allocator/__pycache__; touch {files}"])
    assert [file.path for file in await workspace.collect(shell)] == ["lib/é.py", "solve.py"]
