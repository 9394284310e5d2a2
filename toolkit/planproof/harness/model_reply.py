"""A model's reply as both benchmarks' rules see it, whichever provider or trainer it came from."""

from dataclasses import dataclass
from enum import StrEnum


def encodable(text: str) -> str:
    """A model's text with `?` for any half of a surrogate pair, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


class DiscardReason(StrEnum):
    """Why a reply is not acted on."""

    LENGTH = "length"
    FILTER = "content_filter"
    GARBLED_CALL = "garbled_call"


@dataclass(frozen=True)
class ModelReply:
    """What a model said in one turn."""

    text: str
    called: bool  # a tool, whether or not it has any
    discarded: DiscardReason | None = None

    @property
    def has_calls_to_run(self) -> bool:
        return self.called and not self.discarded
