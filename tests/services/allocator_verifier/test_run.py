import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack, nullcontext

import psutil
import pytest

from planproof_allocator_verifier.api import open_sandbox
from planproof_allocator_verifier.inside.runner import STARTED
from planproof_allocator_verifier.inside.watchdog import lost_to_others
from planproof_allocator_verifier.run import probe
from planproof_allocator_verifier.sandboxes.local import Unconfined
from planproof_core.allocbench.submission import File
from planproof_core.allocbench.task import Limits
from planproof_core.errors import BadInput, Fault, NotReady
from tests.services.allocator_verifier.calls import call, run

SLEEPERS = """
for _ in range({count}):
    if os.fork() == 0:
        ballast = b"x" * ({mib} << 20)
        time.sleep(60)
time.sleep(60)
"""
MISBEHAVIOUR = {
    "raises": ("raise KeyError('lot-7')", {}, "exception", "KeyError: 'lot-7'"),
    "raises bad text": ("raise ValueError('\\ud800')", {}, "exception", "\\ud800"),
    "calls sys.exit": ("sys.exit(0)", {}, "exception", "SystemExit"),
    "loops": ("while True: pass", {"seconds": 0.3}, "time", "0.3 seconds"),
    "sleeps with its pipes shut": ("os.closerange(0, 99); time.sleep(60)", {"seconds": 0.3}, "time", "0.3 seconds"),
    "forks without end": ("while True: os.fork()", {"threads": 20}, "processes", "processes"),
    "forks too many": (SLEEPERS.format(count=20, mib=0), {}, "processes", "more than 16 processes"),
    "starts threads without end": (
        "while True: threading.Thread(target=time.sleep, args=[60]).start()",
        {"threads": 20},
        "processes",
        "threads",
    ),
    "fills memory": ("x = []\nwhile True: x.append(b'x' * 2**20)", {"memory_mib": 128}, "memory", "memory"),
    "fills memory in parts": (SLEEPERS.format(count=3, mib=60), {"memory_mib": 128}, "memory", "128 MiB"),
    "fills the disk": ("open('big', 'wb').write(b'x' * 2**25)", {}, "exception", "File too large"),
    "floods": ("while True: print('x' * 999)", {}, "output", "printed more than"),
    "returns a flood": ("return {'assignments': ['x' * 2**21]}", {}, "output", "returned more than"),
    "prints a fake result": (
        "print(json.dumps({'assignments': '[]', 'passed': True, 'log': '', 'seconds': 0})); os._exit(0)",
        {},
        "exit",
        "What it prints is not a response",
    ),
    "crashes": ("os.kill(os.getpid(), 11)", {}, "exit", "signal 11"),
    "returns nothing": ("pass", {}, "type", "not NoneType"),
    "returns a list": ("return []", {}, "type", "not list"),
    "returns a set": ("return {'assignments': {1}}", {}, "type", "not plain JSON"),
    "returns NaN": ("return {'assignments': [float('nan')]}", {}, "type", "not plain JSON"),
    "changes the request": ("request['demand'].append(1); return {'assignments': []}", {}, "mutation", "changed"),
}


@pytest.mark.parametrize(("body", "limits", "rule", "said"), MISBEHAVIOUR.values(), ids=MISBEHAVIOUR)
def test_a_submission_that_misbehaves_fails_with_its_cause(sandbox, body, limits, rule, said):
    failure = call(sandbox, body, **limits).failure
    assert (failure.step, failure.rule) == ("run", rule)
    assert said in failure.message


@pytest.mark.parametrize(
    ("source", "said"),
    [(b"def solve(:", "SyntaxError"), (b"import torch", "No module named 'torch'"), (b"solve = 3", "no function")],
)
def test_a_submission_that_does_not_import_fails_with_its_cause(sandbox, source, said):
    failure = run(sandbox, (File("solve.py", source),), {}, Limits()).failure
    assert failure.rule == "import"
    assert said in failure.message


def test_prints_and_other_keys_do_no_harm(sandbox):
    report = call(sandbox, "print('{\"assignments\": 1}'); os.write(2, b'\\xff'); return {'assignments': [], 'x': {1}}")
    assert (report.failure, report.assignments, report.log) == (None, [], '{"assignments": 1}\n\ufffd')


def test_the_stated_libraries_and_sibling_modules_work_within_the_limits(sandbox):
    source = b"""
import multiprocessing, numpy, scipy.optimize, first
from ortools.sat.python import cp_model
from .parts import second

def solve(request):
    with multiprocessing.Pool(2) as pool:
        (one,) = pool.map(abs, [-1])
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    model.maximize(x := model.new_int_var(0, 4, "x"))
    solver.parameters.num_workers = 8
    solver.solve(model)
    return {"assignments": [one, first.VALUE, second.VALUE, solver.value(x)]}
"""
    files = (File("solve.py", source), File("first.py", b"VALUE = 2"), File("parts/second.py", b"VALUE = 3"))
    report = run(sandbox, files, {}, Limits())
    assert (report.failure, report.assignments) == (None, [1, 2, 3, 4])


ORDINARY = {
    "an open executor": "global pool; (pool := futures.ProcessPoolExecutor(1)).submit(int).result()",
    "a manager": "global manager; manager = multiprocessing.Manager()",
    "a daemon": "multiprocessing.Process(target=time.sleep, args=[60], daemon=True).start()",
    "a thread that never ends": "threading.Thread(target=time.sleep, args=[60]).start()",
    "a log beside its source": "open(os.path.dirname(__file__) + '/solver.log', 'w'); open(__file__, 'a')",
    "a time zone": "import zoneinfo; zoneinfo.ZoneInfo('UTC')",
    "an interrupt": "import _thread\ntry: _thread.interrupt_main(); time.sleep(60)\nexcept KeyboardInterrupt: pass",
    "a table that its workers share": "table = b'x' * 2**28; multiprocessing.Pool(8).map(time.sleep, [0.3] * 8)",
}


@pytest.mark.parametrize("body", ORDINARY.values(), ids=ORDINARY)
def test_what_works_in_a_new_python_works_in_a_call(sandbox, body):
    report = call(
        sandbox, f"import multiprocessing\nfrom concurrent import futures\n{body}\nreturn dict(assignments=[])"
    )
    assert (report.failure, report.assignments) == (None, [])


def test_a_pool_of_the_default_size_fits_the_limit_on_any_machine(sandbox):
    body = "import multiprocessing; return {'assignments': multiprocessing.Pool().map(time.sleep, [0.3])}"
    assert call(sandbox, body, processes=2).assignments == [None]


def test_a_sibling_module_is_not_hidden_by_one_that_the_runner_uses(sandbox):
    files = (File("solve.py", b"from glob import solve"), File("glob.py", b"solve = lambda _: {'assignments': [1]}"))
    assert run(sandbox, files, {}, Limits()).assignments == [1]


def test_the_kernel_itself_stops_a_fork_bomb_even_when_the_verifier_is_root(sandbox):
    body = """
    import resource
    resource.setrlimit(resource.RLIMIT_NPROC, (1, resource.getrlimit(resource.RLIMIT_NPROC)[1]))
    try:
        os.fork()
    except BlockingIOError:
        return {"assignments": [resource.getrlimit(resource.RLIMIT_NPROC)[1], os.getuid() != 0]}
    """
    assert call(sandbox, body, processes=4, threads=10).assignments == [14, True]


def assert_a_daemon_fails_and_is_ended(sandbox):
    name = secrets.token_hex(6)
    body = f"""
    open("/proc/self/comm", "w").write("{name}")
    if os.fork() == 0:
        os.setsid()
        os.fork() or time.sleep(60)
        os._exit(0)
    return {{"assignments": []}}
    """
    assert call(sandbox, body).failure.message == "The submission left a process running."
    assert name not in [process.info["name"] for process in psutil.process_iter(["name"])]


def test_nothing_is_left_running(sandbox):
    assert_a_daemon_fails_and_is_ended(sandbox)


def test_nothing_is_left_running_without_a_sandbox():
    assert_a_daemon_fails_and_is_ended(Unconfined())


class Scripted:
    name, isolated, warm_runners = "scripted", True, 0

    def __init__(self, *outputs):
        self.outputs = list(outputs)

    def start(self, limits):
        return nullcontext(self)

    def exchange(self, data, seconds):
        return (bytes([byte]) for byte in self.outputs.pop(0))

    def failed_by_itself(self):
        return True


def reporting(assignments):
    answer = json.dumps({"assignments": json.dumps(assignments)})
    outcome = {"status": 0, "seconds": 0, "head_start": 0, "reusable": False, "sizes": [0, len(answer)]}
    return STARTED + f"{json.dumps(outcome)}\n{answer}".encode()


def test_a_sandbox_that_does_not_start_is_our_fault():
    with pytest.raises(Fault, match="did not start: no namespaces"):
        call(Scripted(b"no namespaces"), "pass")


def test_a_runner_that_dies_once_is_tried_again_and_twice_is_a_fail():
    assert call(Scripted(STARTED, reporting([])), "pass").assignments == []
    assert call(Scripted(STARTED, reporting([])[:-1]), "pass").failure.rule == "exit"


def test_a_sandbox_without_the_libraries_is_refused():
    with pytest.raises(NotReady, match="lacks ortools"):
        probe(Scripted(reporting(["ortools"])))


def test_with_no_sandbox_installed_it_says_what_to_install_and_does_not_fall_back(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    with pytest.raises(NotReady, match=r"apt-get install bubblewrap.*Docker is not installed.*--sandbox none"):
        open_sandbox()
    assert not open_sandbox("none").isolated
    with pytest.raises(BadInput, match="no sandbox called 'chroot'"):
        open_sandbox("chroot")


def test_a_thread_that_waits_for_a_busy_core_is_not_late(sandbox):
    body = """
    def work():
        while time.thread_time() < 0.8:
            pass
    (thread := threading.Thread(target=work)).start()
    thread.join()
    return {"assignments": []}
    """
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        for _ in range(2):
            rival = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 1"], start_new_session=True))
            stack.callback(rival.kill)
        assert call(sandbox, body, seconds=2).failure is None


@pytest.mark.parametrize(
    ("ran", "waited", "lost"),
    [
        pytest.param([0], 0, 0, id="asleep"),
        pytest.param([0.25], 0.25, 0.25, id="one thread, asleep for half"),
        pytest.param([0.25], 0.75, 0.75, id="one thread, with a quarter of a core"),
        pytest.param([0.25] * 8, 6, 0, id="eight threads that crowd only each other"),
        pytest.param([0.125] * 8, 7, 0.5, id="eight threads, with one of the cores"),
        pytest.param([1, 0, 0, 0], 3, 0, id="one thread that never waits, beside three that only do"),
    ],
)
def test_a_second_on_two_cores_is_forgiven_as_far_as_others_took_it(ran, waited, lost):
    assert lost_to_others(1, ran, waited, cores=2) == lost
