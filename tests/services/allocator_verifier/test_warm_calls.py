"""Calls that are forked from one runner start as clean as if each had a sandbox of its own."""

from contextlib import closing

import pytest

from planproof_allocator_verifier.run import SubmissionCaller
from planproof_core.allocbench.submission import File
from planproof_core.allocbench.task import Limits
from tests.services.allocator_verifier.calls import Counted, answers, call, run, solver

HERE = "os.path.dirname(__file__)"
# How to leave something, and how to find it. An attempt that the sandbox refuses leaves nothing.
HIDING_PLACES = {
    "a module": ("json.mark = 1", "hasattr(json, 'mark')"),
    "the environment": ("os.environ['MARK'] = '1'", "'MARK' in os.environ"),
    "its folder": ("open('mark', 'w')", "os.path.exists('mark')"),
    "its folder, locked": ("os.makedirs('a/b'); os.chmod('a', 0)", "os.path.exists('a')"),
    "its folder's time": ("os.utime('.', (7, 7))", "os.stat('.').st_mtime == 7"),
    "beside its code": (f"open({HERE} + '/mark', 'w')", f"os.path.exists({HERE} + '/mark')"),
    "its code, through a mapping": (
        "file = open(__file__, 'r+b'); text = mmap.mmap(file.fileno(), 0); text[text.find(b'json') - 1] = 9",
        "b'\\t' in open(__file__, 'rb').read()",
    ),
    "/tmp": ("open('/tmp/mark', 'w')", "os.path.exists('/tmp/mark')"),
    "the time of /dev/shm": ("os.utime('/dev/shm', (7, 7))", "os.stat('/dev/shm').st_mtime == 7"),
    "/dev/shm": ("open('/dev/shm/mark', 'w')", "os.path.exists('/dev/shm/mark')"),
    "shared memory": ("libc.shmget(7, 64, 0o1600)", "libc.shmget(7, 64, 0) >= 0"),
    "a semaphore": ("libc.semget(7, 1, 0o1600)", "libc.semget(7, 1, 0) >= 0"),
    "a message queue": ("libc.msgget(7, 0o1600)", "libc.msgget(7, 0) >= 0"),
    "a POSIX queue": ("libc.mq_open(b'/mark', os.O_CREAT, 0o600, None)", "libc.mq_open(b'/mark', 0) >= 0"),
    "a closing connection": (
        "door = socket.create_server(('127.0.0.1', 7007)); near = socket.create_connection(('127.0.0.1', 7007)); "
        "door.accept()[0].close(); near.close()",
        "':1B5F' in open('/proc/net/tcp').read()",
    ),
    "the runner's priority": ("os.setpriority(0, os.getppid(), 19)", "os.getpriority(0, os.getppid()) == 19"),
    "the runner's disk priority": (
        "libc.syscall(IOPRIO_SET, 1, os.getppid(), 0x4007) == 0 or os.kill(os.getppid(), 0)",
        "libc.syscall(IOPRIO_SET + 1, 1, os.getppid()) == 0x4007",
    ),
    "the runner's limits": (
        "resource.prlimit(os.getppid(), resource.RLIMIT_MSGQUEUE, (7, 7))",
        "' 7 ' in open(f'/proc/{os.getppid()}/limits').read()",
    ),
}
IMPORTS = """import ctypes, mmap, resource
libc, IOPRIO_SET = ctypes.CDLL(None), 251 if os.uname().machine == "x86_64" else 30
"""


@pytest.mark.parametrize(("leave", "find"), HIDING_PLACES.values(), ids=HIDING_PLACES)
def test_a_call_finds_nothing_that_an_earlier_one_left(sandbox, leave, find):
    body = f"""{IMPORTS}
before = {find}
try:
    {leave}
except OSError as error:
    return {{"assignments": [before, error.errno in (1, 13, 30)]}}
return {{"assignments": [before, {find}]}}
"""
    assert answers(sandbox, body, [{}] * 3) == [[False, True]] * 3


def test_a_call_finds_in_its_memory_nothing_of_an_earlier_request_answer_print_or_name(sandbox):
    body = """
    import re
    seen = set()
    with open("/proc/self/mem", "rb") as memory:
        for start, end in re.findall(r"^(\\w+)-(\\w+) rw", open("/proc/self/maps").read(), re.M):
            memory.seek(int(start, 16))
            seen |= set(re.findall(rb"mark-([0-9])-end", memory.read(int(end, 16) - int(start, 16))))
    mark = request["marks"][0]
    print(mark * 300)
    open(mark * 20, "w").close()
    open("/proc/self/comm", "w").write(mark)
    time.sleep(0.12)
    return {"assignments": [sorted(map(int, seen)), mark * 300]}
    """
    found = answers(counted := Counted(sandbox), body, [{"marks": [f"mark-{n}-end"] * 1000} for n in range(4)])
    assert [seen for seen, _ in found] == [[0], [1], [2], [3]]
    assert counted.starts == 2


def test_a_call_shares_no_memory_or_descriptor_with_the_runner_and_cannot_reach_into_it(sandbox):
    body = """
    import ctypes, numpy, scipy.optimize
    from ortools.sat.python import cp_model
    reached = [line for line in open("/proc/self/maps") if line.split()[1] in ("rw-s", "rwxs")]
    for path in ("mem", "fd/0", "fd/1", "environ"):
        try:
            reached.append(open(f"/proc/{os.getppid()}/{path}", "rb").name)
        except OSError:
            pass
    if ctypes.CDLL(None).ptrace(0x4206, os.getppid(), 0, 0) == 0:
        reached.append("ptrace")
    return {"assignments": [reached, sys.stdin.read(), len(os.listdir("/proc/self/fd"))]}
    """
    assert call(sandbox, body).assignments == [[], "", 7]


def test_chance_differs_from_call_to_call_and_hashes_do_not(sandbox):
    body = """
    import random, numpy.random
    return {"assignments": [random.random(), numpy.random.rand(), hash("lot"), id(type)]}
    """
    plain, numpys, hashes, addresses = zip(*answers(sandbox, body, [{}] * 4), strict=True)
    assert (len(set(plain)), len(set(numpys)), len(set(hashes))) == (4, 4, 1)
    assert addresses[0] != addresses[1] != addresses[2]


def test_libraries_are_imported_once_and_a_process_left_running_costs_only_its_own_call(sandbox):
    body = """
    loaded = "numpy" in sys.modules
    import numpy
    if request and not os.fork():
        time.sleep(60)
    return {"assignments": [loaded, len([name for name in os.listdir("/proc") if name.isdigit()])]}
    """
    with closing(SubmissionCaller(sandbox, solver(body), Limits())) as caller:
        assert caller({"linger": True}).failure.rule == "processes"
        assert [caller({}).assignments for _ in range(2)] == [[True, 2]] * 2


def test_a_library_that_a_call_never_imports_takes_none_of_its_memory(sandbox):
    body = "if request.get('large'):\n    import numpy\nreturn {'assignments': len(bytearray(90 << 20)) >> 20}"
    assert call(sandbox, body, memory_mib=128).assignments == 90


def test_a_large_library_is_loaded_only_for_the_calls_that_import_it(sandbox):
    body = """
    loaded = "scipy.special" in sys.modules
    if request:
        import scipy.special
    return {"assignments": loaded}
    """
    assert answers(sandbox, body, [{"large": True}, {}, {}]) == [True, False, False]


def test_the_second_call_on_a_request_goes_straight_to_the_libraries_that_the_first_needed(sandbox):
    body = "import scipy.special\nreturn {'assignments': 1}"
    assert answers(counted := Counted(sandbox), body, [{}, {}]) == [1, 1]
    assert counted.starts == 3


def test_a_module_that_a_call_rewrites_is_loaded_as_rewritten(sandbox):
    body = f"open({HERE} + '/own.py', 'w').write('OWN = 2')\nimport own\nreturn {{'assignments': own.OWN}}"
    assert run(sandbox, (*solver(body), File("own.py", b"OWN = 1")), {}, Limits()).assignments == 2


def test_a_loader_of_the_submissions_own_compiles_in_its_own_way(sandbox):
    body = f"""
    from importlib.machinery import SourceFileLoader
    class Loader(SourceFileLoader):
        def source_to_code(self, source, path):
            return compile(source.replace(b"1", b"2"), path, "exec")
    return {{"assignments": Loader("own", {HERE} + "/own.py").get_code("own").co_consts[0]}}
    """
    assert run(sandbox, (*solver(body), File("own.py", b"OWN = 1")), {}, Limits()).assignments == 2


def test_imports_still_count_against_the_time_limit(sandbox):
    assert call(sandbox, "import scipy.stats\nreturn {'assignments': []}", seconds=0.1).failure.rule == "time"


def test_a_submissions_own_module_is_not_hidden_by_a_library_of_that_name(sandbox):
    files = (*solver("import fractions\nreturn {'assignments': fractions.OWN}"), File("fractions.py", b"OWN = 1"))
    assert run(sandbox, files, {}, Limits()).assignments == 1
