"""conversation.json, which keeps all that a model was told and said in one trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planproof_core.files import read_record, write_json

CONVERSATION, CONVERSATION_FORMAT = "conversation.json", "planproof.conversation/1"


@dataclass(frozen=True)
class ConversationFile:
    """Tools and messages have the shapes of OpenAI's Chat Completions.

    A model's message may also have `reasoning`, and `cut`, which says why it was not acted on.
    """

    format: str
    tools: list[dict[str, Any]]
    messages: list[dict[str, Any]]


def read_conversation(folder: Path) -> ConversationFile:
    return read_record(folder / CONVERSATION, ConversationFile, CONVERSATION_FORMAT)


def save_conversation(
    folder: Path, tools: Sequence[dict[str, Any]], messages: Sequence[dict[str, Any]], *, private: bool
) -> None:
    record = {"format": CONVERSATION_FORMAT, "tools": list(tools), "messages": list(messages)}
    write_json(folder / CONVERSATION, record, private=private)
