"""What a model reads for its command."""

import pytest

from planproof.harness.bash_tool import BashCommand
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import Spec


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Spec("bubblewrap")) as sandbox:
        yield sandbox


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("cat", "[no output]"),
        ("echo one >&2; echo two > /dev/stdout; exit 3", "one\ntwo\n[exit status 3]"),
        ("printf 'a\\xff' # \ud83d", "a\ufffd"),
        (f"wc -c <<'END'\n{'x' * 200_000}\nEND", "200001"),
        ("seq 9999", "1\n2\n3\n4\n5\n\n[planproof left out 48,868 bytes here]\n9998\n9999"),
    ],
    ids=["silent", "failing", "not text", "long command", "long output"],
)
def test_the_text_is_what_was_printed_and_any_failure(sandbox, command, text):
    assert BashCommand(sandbox, command, most_bytes=20).text() == text


def test_what_was_printed_before_a_time_out_is_kept(sandbox):
    BashCommand(sandbox, "mkfifo printed").text()
    running = BashCommand(sandbox, "echo so far; echo > printed; sleep 600")
    BashCommand(sandbox, "cat printed").text()
    assert running.text(0) == "so far\n[timed out after 0 seconds]"
