import os
import subprocess
import sys

import pytest

from planproof.integrations.harbor.scripts import chat
from planproof_core.errors import Unavailable
from planproof_core.rpc.server import Server, Service
from planproof_core.stubs.chat.v1 import chat_pb2


class Flaky:
    def __init__(self, failures):
        self.failures, self.ids = failures, []

    def Send(self, request, context):
        self.ids.append(request.request_id)
        if len(self.ids) <= self.failures:
            raise Unavailable("Not now.")
        return chat_pb2.SendResponse(text=f"Got {request.text}", game_over=True)


@pytest.fixture
def flaky(monkeypatch):
    servicer, server = Flaky(2), Server()
    server.start([Service(chat_pb2.DESCRIPTOR.services_by_name["ChatService"], servicer, control=False)])
    monkeypatch.setenv("CHAT_ADDRESS", server.address)
    yield servicer
    server.stop(0)


def command(*arguments, input=b""):
    """As in the agent's container, planproof cannot be imported."""
    program = "import runpy, sys; sys.modules.update(planproof=None, planproof_core=None); "
    program += f"runpy.run_path({chat.__file__!r}, run_name='__main__')"
    environment = os.environ | {"LC_ALL": "C", "http_proxy": os.environ["CHAT_ADDRESS"]}
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], input=input, capture_output=True, env=environment
    )


def test_every_retry_of_a_message_has_its_one_id(flaky):
    assert chat.send("step") == ("Got step", True)
    chat.send("step")
    first, *retries, second = flaky.ids
    assert retries == [first, first]
    assert "" != first != second


def test_giving_up_names_the_id_that_makes_another_try_safe(flaky):
    with pytest.raises(chat.ChatError, match="--request-id") as error:
        chat.send("step", patience=0)
    assert flaky.ids[0] in str(error.value)


def test_a_message_too_large_to_arrive_is_not_retried(flaky):
    with pytest.raises(chat.ChatError, match="far too long"):
        chat.send("x" * 5_000_000)


def test_the_command_takes_words_or_standard_input(flaky):
    assert command("ask", "Zoë", "cash").stdout.decode() == "Got ask Zoë cash\n"
    assert command("-", input=b"\xef\xbb\xbfone\ntwo \xff").stdout.decode() == "Got one\ntwo \ufffd\n"
    assert command("- @chat board").stdout == b"Got - @chat board\n"


def test_a_repeated_id_acts_once_and_with_other_text_is_an_error(sidecar):
    with sidecar() as address:
        assert sidecar.send(address, "step", request_id="one") == sidecar.send(address, "step", request_id="one")
        done = command("step 2", "--request-id", "one")
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.startswith(b"chat: This request id was already used")
