#!/usr/local/bin/python3 -I
"""Send one message to the chat, and print the reply.

In Python: `import chat`, then `chat.send(text)`, whose result has `.text` and `.game_over`.
"""

import argparse
import os
import secrets
import sys
import time
from typing import Any, NamedTuple

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # read when grpc is imported
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_SEND = "/planproof.chat.v1.ChatService/Send"
_OPTIONS = (("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1))
_PASSING = {"UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED", "DEADLINE_EXCEEDED", "CANCELLED"}
_ATTEMPT_SECONDS = 180.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0  # seconds
_Field = descriptor_pb2.FieldDescriptorProto


class ChatReply(NamedTuple):
    text: str
    game_over: bool


class ChatError(Exception):
    """No reply came. A message that the chat does not understand is no error: the reply says why."""


def _message_type(**fields: tuple[int, Any]) -> Any:
    """A protobuf message with only the fields that are used here, each as (number, type)."""
    file = descriptor_pb2.FileDescriptorProto(name="chat.proto", syntax="proto3")
    message = file.message_type.add(name="Message")
    for name, (number, kind) in fields.items():
        message.field.add(name=name, number=number, type=kind, label=_Field.LABEL_OPTIONAL)
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Message"))


_Request = _message_type(text=(2, _Field.TYPE_STRING), request_id=(3, _Field.TYPE_STRING))
_Response = _message_type(text=(1, _Field.TYPE_STRING), game_over=(2, _Field.TYPE_BOOL))


def send(text: str, request_id: str = "", patience: float = 60.0) -> ChatReply:
    """While the chat is out of reach, the message is sent again for `patience` seconds, under one id."""
    address = os.environ.get("CHAT_ADDRESS", "chatd:7070")
    request = _Request(text=_valid(text), request_id=_valid(request_id) or secrets.token_hex(12))
    give_up, pause = None, _FIRST_PAUSE
    while True:
        try:
            with grpc.insecure_channel(address, _OPTIONS) as channel:
                call = channel.unary_unary(_SEND, _Request.SerializeToString, _Response.FromString)
                response = call(request, timeout=_ATTEMPT_SECONDS)
            return ChatReply(response.text, response.game_over)
        except grpc.RpcError as error:
            said = error.details() or error.code().name
            if "larger than max" in said:
                raise ChatError("The message is far too long, so nothing was done. Split it.") from None
            if error.code().name not in _PASSING:
                raise ChatError(said) from None
        give_up = give_up or time.monotonic() + patience
        if time.monotonic() >= give_up:
            raise ChatError(
                f"The chat at {address} did not answer. The message may have arrived: "
                f"send it again with --request-id {request.request_id}, and it acts only once."
            )
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def main() -> None:
    parser = argparse.ArgumentParser("chat", description=__doc__, epilog='Start with: chat "@chat help"')
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the message, or - to read it from standard input")
    parser.add_argument("--request-id", metavar="ID", default="", help="a repeated id gets the first reply again")
    arguments = parser.parse_args()
    text = " ".join(arguments.text)
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    try:
        reply = send(text, arguments.request_id)
    except ChatError as error:
        parser.exit(2, f"chat: {error}\n")
    sys.stdout.buffer.write(f"{reply.text}\n".encode())


if __name__ == "__main__":
    main()
