"""A sandbox that lives through many commands, under each kind."""

import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from planproof_core.errors import Fault
from planproof_core.sandbox.session import BACKENDS, SOCKET, Sandbox
from planproof_core.sandbox.spec import Spec

KINDS = ["bubblewrap", pytest.param("docker", marks=pytest.mark.docker)]


@pytest.fixture(params=KINDS)
def spec(request):
    BACKENDS[request.param].check()
    return Spec(request.param, disk_mib=8, memory_mib=128, processes=32)


@pytest.fixture
def sandbox(spec):
    with Sandbox(spec) as sandbox:
        yield sandbox


def sh(sandbox, script, seconds=60):
    done = sandbox.run(["bash", "-c", script], seconds=seconds)
    return (done.stdout + done.stderr).decode()


def running(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", mark]]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_command_gets_its_input_folder_and_variables_and_gives_its_status(sandbox):
    data = os.urandom(3 << 20)
    sandbox.write({"notes/a b": b"first"})
    done = sandbox.run(["sh", "-c", 'cat; cat "$NAME" >&2; exit 3'], input=data, cwd="notes", env={"NAME": "a b"})
    assert (done.status, done.stdout == data, done.stderr) == (3, True, b"first")
    assert sandbox.run(["no-such-program"]).status == 127


def test_the_usual_names_and_devices_work_for_an_ordinary_user(sandbox):
    python = "import getpass, socket, numpy; print(getpass.getuser(), socket.gethostbyname('localhost'))"
    printed = sh(sandbox, f'id -u; whoami > /dev/stdout; python -c "{python}" > /dev/stderr; touch ~/a /var/tmp/a')
    uid, name, same_name, address = printed.split()
    assert (uid != "0", name, address) == (True, same_name, "127.0.0.1")


def test_the_system_cannot_be_written(sandbox):
    assert sh(sandbox, "touch /new /usr/bin/new /etc/new /dev/new").count("cannot touch") == 4


def test_a_background_job_runs_on_and_may_print(sandbox):
    assert sh(sandbox, "mkfifo go done; (read < go; echo late; echo alive > done) & echo started") == "started\n"
    assert sh(sandbox, "echo > go; cat done") == "alive\n"


def test_a_command_that_times_out_ends_with_its_children_and_keeps_what_it_printed(sandbox):
    mark = f"601.{os.getpid()}"
    process = sandbox.start(["sh", "-c", f"echo so far; timeout 900 sleep {mark} & sleep {mark}"])
    until(lambda: len(running(mark)) == 2)
    done = process.wait(0)
    assert (done.status, done.stdout) == (None, b"so far\n")
    until(lambda: not running(mark))


def test_a_full_disk_is_the_sandboxs_own_and_its_files_can_still_be_read(sandbox, spec):
    assert (
        sh(sandbox, "mkdir a; echo kept > a/b; for f in big /tmp/big; do cat /dev/zero > $f; done").count("No space")
        == 2
    )
    assert sandbox.read_tree("a", 9, 99, 99) == [("b", b"kept\n", "file")]
    with Sandbox(spec) as other:
        assert sh(other, "head -c 4M /dev/zero > big && ls") == "big\n"


def test_the_memory_quota_counts_all_processes_together(sandbox):
    hog = "python -c 'import time; held = b\"x\" * (70 << 20); time.sleep(600)'"
    assert "137" in sh(sandbox, f"{hog} & {hog} & wait -n; echo $?")
    assert sh(sandbox, "echo on") == "on\n"


def test_memory_that_processes_share_counts_once(sandbox):
    script = "import os, time; held = b'x' * (70 << 20); pid = os.fork(); time.sleep(0.6); pid and print(os.wait()[1])"
    assert sandbox.run(["python", "-S", "-c", script], seconds=60).stdout == b"0\n"


def test_processes_are_limited(sandbox):
    script = (
        "import os, time\nfor n in range(99):\n try: os.fork() or time.sleep(600)\n except OSError: break\nprint(n)"
    )
    assert 16 < int(sandbox.run(["python", "-S", "-c", script], seconds=60).stdout) < 32
    assert sandbox.read_tree("none", 9, 99, 99) == []


def test_commands_cannot_end_or_open_the_supervisor(sandbox):
    printed = sh(sandbox, "for signal in INT TERM KILL STOP; do kill -s $signal 1; done; echo x > /proc/1/fd/1")
    assert ("Permission denied" in printed, sh(sandbox, "echo on")) == (True, "on\n")


@pytest.mark.parametrize("mode", [0o755, 0o700])
def test_a_mount_is_read_only_at_its_own_path_with_its_programs_on_the_path(spec, tmp_path, mode):
    (mount := tmp_path / 'my "agent", v2').mkdir(mode)
    (mount / "bin").mkdir()
    (mount / "bin" / "hello").write_text("#!/bin/sh\necho $0")
    (mount / "bin" / "hello").chmod(mode)
    (tmp_path / "beside").touch()
    with Sandbox(replace(spec, mounts=(mount,))) as sandbox:
        assert sh(sandbox, f"hello; ls {tmp_path}") == f"{mount}/bin/hello\n{mount.name}\n"
        assert "Read-only" in sh(sandbox, f"touch '{mount}/new'")
        assert sh(sandbox, "id -u") != "0\n"


@pytest.mark.parametrize("mode", [0o700, 0o744])
def test_a_program_that_only_its_owner_may_run_runs_from_any_depth_of_a_mount(spec, tmp_path, mode):
    (program := tmp_path / "agent" / "deep" / "hello").parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho hello")
    program.chmod(mode)
    with Sandbox(replace(spec, mounts=(tmp_path / "agent",))) as sandbox:
        assert sh(sandbox, str(program)) == "hello\n"


@pytest.mark.skipif(not os.path.exists("/usr/bin/cc"), reason="this machine has no C compiler")
def test_the_machines_compiler_finds_its_headers():
    with Sandbox(Spec("bubblewrap")) as sandbox:
        sandbox.write({"hello.c": b'#include <stdio.h>\nint main(void) { puts("hello"); }'})
        assert sh(sandbox, "cc hello.c && ./a.out") == "hello\n"


@pytest.mark.parametrize("network", [False, True])
def test_this_machine_is_reached_only_with_the_network(spec, network):
    with socket.create_server(("127.0.0.1", 0)) as listener, Sandbox(replace(spec, network=network)) as sandbox:
        assert (sh(sandbox, f": > /dev/tcp/localhost/{listener.getsockname()[1]}") == "") == network


def test_an_error_in_the_handler_is_raised_by_the_command_that_called_it(sandbox):
    def handler(request):
        return request.upper() if request != b"break" else 1 / 0

    sandbox.serve(handler)
    call = (
        f"import socket, sys; s = socket.socket(1); s.connect('{SOCKET}'); s.send(sys.argv[1].encode()); s.shutdown(1)"
    )
    assert sandbox.run(["python", "-c", f"{call}; print(s.recv(9))", "ask"]).stdout == b"b'ASK'\n"
    with pytest.raises(ZeroDivisionError):
        sandbox.run(["python", "-c", f"{call}; s.recv(9)", "break"])


def test_a_sandbox_that_cannot_start_is_a_fault_that_says_why(spec, tmp_path):
    with pytest.raises(Fault, match=r"did not start: .*absent"):
        Sandbox(replace(spec, mounts=(tmp_path / "absent",)))


@pytest.mark.parametrize("kind", [*KINDS, "none"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_sandbox_however_its_owner_ends(kind, ending, tmp_path):
    mark = f"602.{os.getpid()}"
    script = f"(setsid sleep {mark} &); mkdir -p $(printf d/%.0s $(seq 1500)); timeout 900 sleep {mark}"
    owner = f"""
import signal
from planproof_core.sandbox.session import Sandbox, Spec
signal.signal(signal.SIGINT, signal.default_int_handler)
with Sandbox(Spec({kind!r})) as sandbox:
    sandbox.write({{"script": {script!r}.encode()}})
    sandbox.run(["sh", "script"])
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", owner], env=environment, stderr=subprocess.DEVNULL) as process:
        until(lambda: len(running(mark)) == 2)
        process.send_signal(ending)
    if ending == signal.SIGKILL:
        until(lambda: not running(mark) and not os.listdir(tmp_path))
    assert (running(mark), os.listdir(tmp_path)) == ([], [])
