import json
import threading
from random import Random
from types import SimpleNamespace

import pytest

from planproof.benchmarks.allocbench import submission_copies
from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS
from planproof.benchmarks.allocbench.submission_store import keep, unverified
from planproof.benchmarks.allocbench.task_writer import oracle_source
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.allocbench.verification import local_verifier
from planproof.harness.benchmark import Trial
from planproof.harness.records import AgentRecord
from planproof_allocator_verifier.api import open_sandbox
from planproof_core.allocbench.submission import File
from planproof_core.errors import BadInput, Fault
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import Spec
from tests.short_task import SAMPLE, write_short_task

AGENT = AgentRecord("agent", "command", isolated=True, can_run_code=True)


@pytest.fixture
def sandbox():
    with Sandbox(Spec("bubblewrap")) as started:
        yield started


@pytest.fixture
def work_until(monkeypatch):
    """Sets the copier's clock to a minute, and returns once it has acted on that."""
    now, looks = [0.0], threading.Semaphore(0)

    def monotonic():
        looks.release()
        return now[0]

    def call(minute):
        now[0] = 60 * minute
        while looks.acquire(blocking=False):
            pass
        assert all(looks.acquire(timeout=30) for _ in range(3))

    monkeypatch.setattr(submission_copies, "time", SimpleNamespace(monotonic=monotonic))
    monkeypatch.setattr(submission_copies, "_LOOK_SECONDS", 0.001)
    return call


@pytest.fixture
def seat_of(tmp_path):
    [task] = ALLOC_TASKS.find([str(write_short_task(tmp_path / "task"))])
    (tmp_path / "trial").mkdir()
    return lambda: AllocBench().seat(Trial(task=task, number=1, folder=tmp_path / "trial"), threading.Event())


def write(sandbox, text):
    sandbox.write({"allocator/solve.py": text.encode()})


def taken(copier):
    return [(copy.minutes, copy.output_tokens, copy.files[0].content.decode()) for copy in copier.copies]


def test_a_copy_is_kept_at_each_doubling_of_minutes_if_the_folder_has_changed(sandbox, work_until):
    write(sandbox, "blank")
    (copier := submission_copies.Copier()).start(sandbox)
    for text, minute in ("blank", 1.1), ("a", 2.1), ("b", 3), ("c", 4.1), ("c", 8.1), ("d", 10):
        write(sandbox, text)
        work_until(minute)
    copier.finish()
    assert taken(copier) == [(2, None, "a"), (4, None, "c"), (10, None, "d")]


def test_time_that_a_provider_took_is_not_effort_and_costs_no_mark(sandbox, work_until):
    (copier := submission_copies.Copier()).start(sandbox)
    work_until(30)
    copier.lost_seconds = lambda: 29 * 60
    work_until(30.5)
    write(sandbox, "a")
    work_until(31.1)
    assert taken(copier) == [(2, None, "a")]


def test_a_copy_at_a_mark_of_tokens_holds_nothing_of_the_reply_that_passed_it(sandbox, work_until):
    (copier := submission_copies.Copier()).start(sandbox)
    for tokens, text in (600, "a"), (400, "b"), (100, "c"), (5000, "d"):
        copier.count_reply(tokens)
        write(sandbox, text)
    copier.finish()
    assert taken(copier) == [(0, 1000, "b"), (0, 1100, "c"), (0, 6100, "d")]


def test_one_reply_that_was_not_counted_leaves_only_minutes(sandbox):
    (copier := submission_copies.Copier()).start(sandbox)
    for tokens in (600, None, 600):
        copier.count_reply(tokens)
    copier.finish()
    assert copier.copies[-1].output_tokens is None


def test_the_copier_ends_with_its_sandbox(sandbox, work_until):
    others = set(threading.enumerate())
    submission_copies.Copier().start(sandbox)
    [thread] = set(threading.enumerate()) - others
    sandbox.close()
    thread.join(30)
    assert not thread.is_alive()


@pytest.mark.parametrize("submission", ["true", "ln -s /etc/passwd allocator/link"])
def test_broken_copies_score_0_and_all_outlive_a_fault_in_the_verifier(sandbox, work_until, seat_of, submission):
    seat, verified = seat_of(), []
    oracle = oracle_source(seat.alloc_task.private_task.policy)
    with seat.hosting(sandbox):
        write(sandbox, oracle[: len(oracle) // 2])
        work_until(1.1)
        write(sandbox, oracle)
        work_until(2.1)
        sandbox.run(["sh", "-c", "mv allocator kept; ln -s /etc allocator"])
        work_until(4.1)
        sandbox.run(["sh", "-c", f"rm allocator; mv kept allocator; {submission}"])
        work_until(6)
    assert [file.content for file in seat.copier.copies[2].files] == [b""]

    with pytest.raises(Fault):
        AllocBench(lambda *_: (1 / number for number in [0])).grade(seat, AGENT)
    verifier, again = local_verifier(open_sandbox()), seat_of()
    benchmark = AllocBench(lambda task, files: verified.append(files) or verifier(task, files))
    graded = benchmark.grade(again, again.restore())

    final = int(submission == "true")
    assert [(point.minutes, point.score) for point in graded.measures.curve] == [(1, 0), (2, 1), (4, 0), (6, final)]
    assert (graded.measures.score, set(graded.measures.failed_rules)) == (final, set() if final else {"run/link"})
    assert len(verified) == len(set(verified)) == 4 - final
    reached = json.loads((seat.folder / "verdict.json").read_text())["reached"]
    assert {score: point["minutes"] for score, point in reached.items()} == {"0.5": 2, "0.9": 2, "1": 2}
    assert benchmark.read(seat.folder).measures.curve == graded.measures.curve


def test_a_stored_submission_with_a_damaged_byte_is_refused_and_never_graded(seat_of):
    seat = seat_of()
    files = (File("data", Random(0).randbytes(30_000).hex().encode()), File("solve.py", b"pass"))
    keep(seat.folder, seat.trial.task, files, [], AGENT)
    packed = (path := seat.folder / "submission.tar.gz").read_bytes()
    assert unverified(seat.folder, seat.trial.task.digest)[1] == files
    for at in range(100, len(packed) - 100, 199):
        path.write_bytes(packed[:at] + bytes([packed[at] ^ 0xFF]) + packed[at + 1 :])
        with pytest.raises(BadInput, match=r"submission\.tar\.gz is damaged.* delete unverified\.json"):
            seat.restore()


def test_stored_copies_that_wait_for_their_verdict_open():
    _, submission, (early, last) = unverified(SAMPLE.parents[1] / "unverified-copies", read_task(SAMPLE).digest)
    assert (early.minutes, early.output_tokens, early.files[0].content) == (2, 4000, b"def solve(")
    assert (last.minutes, last.output_tokens, last.files) == (3.5, 7000, submission)
