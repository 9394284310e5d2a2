"""A model's reply as both benchmarks' rules see it, and how one is read from OpenAI's Chat Completions shape."""

import json
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from enum import StrEnum
from reprlib import repr as shortened
from typing import Any

from planproof.harness import bash_tool
from planproof_core.errors import BadInput, Unavailable

Message = dict[str, Any]

BASH_SCHEMA = {
    "type": "function",
    "function": {
        "name": bash_tool.NAME,
        "description": bash_tool.DESCRIPTION,
        "parameters": {
            "type": "object",
            "properties": {
                name: {"type": "string", "description": meaning} for name, meaning in bash_tool.PARAMETERS.items()
            },
            "required": list(bash_tool.PARAMETERS),
            "additionalProperties": False,
        },
    },
}


def encodable(text: str) -> str:
    """A model's text with `?` for any half of a surrogate pair, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


class DiscardReason(StrEnum):
    """Why a reply is not acted on."""

    LENGTH = "length"
    FILTER = "content_filter"
    GARBLED_CALL = "garbled_call"


# Providers' finish reasons. The first are the provider's own faults, which may come with half a reply.
BROKEN_OFF = re.compile(
    r"error|abort|cancel|fail|time_?out|insufficient|overload|interrupt|unavailable|other|progress|queued", re.I
)
TOO_LONG = re.compile(r"length|max_(output_|new_)?tokens|repetition|incomplete", re.I)
FILTERED = re.compile(
    r"safety|sensitive|recitation|prohibited|blocklist|content_filter|guardrail|refusal|language", re.I
)
_DISCARDED = {DiscardReason.LENGTH: TOO_LONG, DiscardReason.FILTER: FILTERED}


@dataclass(frozen=True)
class ModelReply:
    """What a model said in one turn."""

    text: str
    called: bool  # a tool, whether or not it has any
    discarded: DiscardReason | None = None

    @property
    def has_calls_to_run(self) -> bool:
        return self.called and not self.discarded


class MalformedCall(Exception):
    """The model made a tool call that cannot be run. The message is for the model to read."""


def read_reply(
    given: object, finish_reason: str | None, history: Sequence[Message], *, has_tools: bool
) -> tuple[Message, ModelReply]:
    """The message to add to the conversation, and what the rules need to know of it.

    Servers refuse a call that has no result, so the message keeps only calls that are to be run, each with its own id.
    """
    message, reason = _as_message(given), finish_reason or ""
    if BROKEN_OFF.search(reason):
        raise Unavailable(f"The reply broke off with the finish reason {reason}, so it was not played. Ask again.")
    calls = message.pop("tool_calls", None) or []
    discarded = next((meant for meant, words in _DISCARDED.items() if words.search(reason)), None)
    if not discarded and not (isinstance(calls, list) and all(map(_is_named, calls))):
        discarded = DiscardReason.GARBLED_CALL
    reply = ModelReply(encodable(_text_of(message["content"])), bool(calls), discarded)
    if has_tools and reply.has_calls_to_run:
        taken = {said.get("tool_call_id") for said in history}
        for number, call in enumerate(calls):
            if not (isinstance(call.get("id"), str) and call["id"]) or call["id"] in taken:
                call["id"] = f"c{len(history):04d}n{number:03d}"  # Mistral wants nine letters and digits
            taken.add(call["id"])
            call["function"]["name"] = lawful_name(call["function"]["name"])
        message["tool_calls"] = calls
    return message, reply


def lawful_name(name: str) -> str:
    """A tool's name as a strict server takes it back."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64]


def command_of(name: str, arguments: object) -> str:
    """What a call asks bash to run. `arguments` is a dict, or its JSON."""
    if name != bash_tool.NAME:
        raise MalformedCall(f"There is no tool called {shortened(name)}. Your one tool is `{bash_tool.NAME}`.")
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        raise MalformedCall("The call's arguments are not valid JSON, so nothing was run.") from None
    match arguments:
        case {"command": str(command), **others} if not others:
            return command
    raise MalformedCall(f"`{name}` takes one argument, `command`, which is a string. Nothing was run.")


def _as_message(given: object) -> Message:
    if isinstance(given, str | None):
        given = {"content": given}
    elif hasattr(given, "model_dump"):  # as OpenAI's client returns it
        given = given.model_dump(exclude_none=True)
    if not isinstance(given, Mapping):
        raise BadInput(f"A reply is a str or an assistant's message, not {type(given).__name__}.")
    if given.get("role", "assistant") != "assistant" or not given.keys() & {"role", "content", "tool_calls"}:
        raise BadInput(f"A reply is the assistant's message, with `content` or `tool_calls`, not {shortened(given)}.")
    return {"role": "assistant", **deepcopy(dict(given)), "content": deepcopy(given.get("content")) or ""}


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(isinstance(part, Mapping) for part in content):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    raise BadInput(f"A message's content is a str or a list of parts, not {shortened(content)}.")


def _is_named(call: object) -> bool:
    match call:
        case {"function": {"name": str(name)}}:
            return bool(name.strip())
    return False
