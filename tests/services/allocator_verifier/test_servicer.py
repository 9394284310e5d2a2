"""The verifier and the optimum service, over real gRPC."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from planproof.benchmarks.allocbench import verification
from planproof.benchmarks.allocbench.task_writer import oracle_source
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.allocbench.verification import local_verifier, remote_verifier, verdict_of
from planproof_allocator_verifier.api import open_sandbox
from planproof_allocator_verifier.server import MOST_AT_ONCE, verifier_service
from planproof_core.allocbench.submission import read_submission
from planproof_core.clients.optimum import RemoteAllocationOptimum
from planproof_core.errors import BadInput, Denied, NotReady, Unavailable
from planproof_core.rpc.client import Client
from planproof_core.rpc.server import Server
from planproof_core.rpc.tokens import token_hash
from planproof_optimum.allocation.prover import AllocationProver
from planproof_optimum.server import optimum_services

TOKEN = "control-token-of-this-test"


def new_server():
    return Server(control_hash=token_hash(TOKEN), control=True)


@pytest.fixture(scope="module")
def address():
    server = new_server()
    with Client(server.address, TOKEN) as optimum:
        server.start([*optimum_services(), verifier_service(optimum, "bubblewrap")])
        yield server.address
        server.stop(0)


def submission(folder, source):
    (folder / "allocator").mkdir(exist_ok=True)
    (folder / "allocator" / "solve.py").write_text(source)
    return folder


def verify_submission(task, folder, server="", control_token="", sandbox="auto", **progress):
    verifier = remote_verifier(server, control_token, sandbox) if server else local_verifier(open_sandbox(sandbox))
    return verdict_of(verifier(task, read_submission(folder)), **progress)


def untimed(verdict):
    return replace(verdict, cases=tuple(replace(case, seconds=0) for case in verdict.cases))


@pytest.mark.parametrize("mistake", ["", "\npool_usable = lambda lot, policy: True\n"])
def test_a_remote_verdict_equals_a_local_one_and_comes_with_progress(address, task, tmp_path, mistake):
    task = replace(task, cases=task.cases[:1])
    folder, seen = submission(tmp_path, oracle_source(task.policy) + mistake), []
    remote = verify_submission(task, folder, server=address, control_token=TOKEN, progress=seen.append)
    assert remote.passed == (not mistake)
    assert tuple(seen) == remote.cases
    assert untimed(remote) == untimed(verify_submission(task, folder))


def test_a_submission_waits_its_turn_at_a_busy_server(address, task, tmp_path, monkeypatch):
    monkeypatch.setattr(verification, "_SERVER_PATIENCE_SECONDS", 0.1)
    task, folder = replace(task, cases=task.cases[:1]), submission(tmp_path, "import time; time.sleep(0.5)")
    with ThreadPoolExecutor(MOST_AT_ONCE + 1) as threads:
        verdicts = threads.map(lambda _: verify_submission(task, folder, address, TOKEN), range(MOST_AT_ONCE + 1))
    assert {verdict.cases[0].failure.rule for verdict in verdicts} == {"import"}


def test_a_server_grades_and_explains_a_task_with_house_rules(address, task_folder, tmp_path):
    task = read_task(task_folder.parents[1] / "house-rules" / "task")
    folder = submission(tmp_path, "def solve(request):\n    return {'assignments': []}\n")
    task = replace(task, cases=task.cases[:1])
    remote = verify_submission(task, folder, server=address, control_token=TOKEN)
    assert (remote.level, remote.policy, remote.cases[0].failure.rule) == (4, task.policy, "fill")
    assert untimed(remote) == untimed(verify_submission(task, folder))


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("raise ValueError('\\ud800')", "exception"),
        (
            "return {'assignments': [{'demandId': r['demand'][0]['id'], 'lotId': 'lot-0000', 'quantity': 9**99}]}",
            "quantity",
        ),
        ("return {'assignments': [{'demandId': '\\ud800', 'lotId': 0, 'quantity': 1}]}", "row"),
    ],
)
def test_what_protobuf_cannot_carry_is_still_a_fail(address, task, tmp_path, body, rule):
    verdict = verify_submission(
        task, submission(tmp_path, f"def solve(r): {body}"), server=address, control_token=TOKEN
    )
    assert {case.failure.rule for case in verdict.cases} == {rule}


def test_a_caller_needs_the_token_and_cannot_switch_the_sandbox_off(address, task, tmp_path):
    with pytest.raises(Denied):
        verify_submission(task, tmp_path, server=address, control_token="wrong")
    with pytest.raises(NotReady, match="outside a sandbox"):
        verify_submission(task, tmp_path, server=address, control_token=TOKEN, sandbox="none")


def test_an_optimum_service_that_is_down_is_an_error(task, tmp_path, monkeypatch):
    monkeypatch.setattr("planproof.benchmarks.allocbench.verification._SERVER_PATIENCE_SECONDS", 0)
    gone, server = new_server(), new_server()
    gone.start([])
    gone.stop(0)
    with Client(gone.address, TOKEN, patience=0) as optimum:
        server.start([verifier_service(optimum, "bubblewrap")])
        with pytest.raises(Unavailable, match=gone.address):
            verify_submission(task, submission(tmp_path, ""), server=server.address, control_token=TOKEN)
        server.stop(0)


def test_the_optimum_service_answers_as_in_process_and_names_a_bad_row(address, task):
    request = task.cases[0].request
    with Client(address, TOKEN) as peer:
        remote = RemoteAllocationOptimum(peer)
        assert remote.solve(request, task.policy) == AllocationProver().solve(request, task.policy)
        with pytest.raises(BadInput, match=r"supply\[24\], id"):
            remote.solve(replace(request, lots=request.lots + request.lots[:1]), task.policy)
        with pytest.raises(BadInput, match="lateness: must be one of"):
            remote.solve(request, replace(task.policy, lateness=""))
        with pytest.raises(BadInput, match="no rival called"):
            remote.unfair_to(request, task.policy, ("x",))
