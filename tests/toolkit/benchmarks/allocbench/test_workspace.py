"""The hand-over that an agent gets, and the submission that is taken from its sandbox."""

import pytest

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS
from planproof_core.allocbench.submission import MOST_BYTES, vet
from planproof_core.allocbench.verdict import Failed
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import Spec
from tests.short_task import write_short_task


def collected(command):
    with Sandbox(Spec("bubblewrap")) as sandbox:
        assert sandbox.run(["sh", "-c", f"mkdir allocator; touch allocator/solve.py; {command}"]).status == 0
        return workspace.collect(sandbox)


@pytest.mark.parametrize(("clock", "words"), [(7200, "two hours"), (90, "90 seconds"), (0, "no time limit")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_hand_over_states_the_true_limit_and_no_other(tmp_path, clock, words, encoding):
    readme = write_short_task(tmp_path) / "workspace/README.md"
    saved = "Start.\r\n\r\nUnless you were given other terms, you have\r\nfive hours.\r\n\r\nEnd.\r\n"
    readme.write_bytes(saved.encode(encoding))
    (task,) = ALLOC_TASKS.find([str(tmp_path)])
    text = workspace.handover(task.content, clock)["README.md"].decode()
    assert (text.split()[:2], "five" in text, f"You have {words}," in text) == (["Start.", "End."], False, True)
    assert workspace.instruction(task.content, clock).startswith(text)


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("rm -r allocator", "missing"),
        ("mv allocator real; ln -s real allocator", "link"),
        ("ln -s /etc allocator/folder", "link"),
        ("mkfifo allocator/pipe", "files"),
        (f"truncate -s {MOST_BYTES + 1} allocator/big", "files"),
        ("cd allocator; touch $(seq 501)", "files"),
        ("mkdir -p allocator/$(printf d/%.0s $(seq 1500))", "files"),
        ("chmod 0 allocator", "files"),
    ],
)
def test_an_unfit_submission_is_collected_as_unfit(command, rule):
    with pytest.raises(Failed) as raised:
        vet(collected(command))
    assert raised.value.failure.rule == rule


def test_only_the_allocator_folder_is_collected_without_its_bytecode():
    command = "cd allocator; mkdir lib __pycache__; touch ../notes lib/é.py __pycache__/solve.pyc"
    assert [file.path for file in collected(command)] == ["lib/é.py", "solve.py"]
