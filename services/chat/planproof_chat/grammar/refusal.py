"""How a message is refused, and the refusals that both the standard forms and English can earn."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_ECHO_LENGTH = 24
_QUOTE_LENGTH = 90
_ATTACHED = (",", ".", ";", ":", "!", "?", "'")  # no space stands before these


class NotUnderstood(Exception):
    """Its text names the cause and the nearest valid form."""


class Misread(NotUnderstood):
    """A refusal that knows a word of the sentence at fault, by its position in the line."""

    def __init__(self, text: str, at: int) -> None:
        super().__init__(text)
        self.at = at


def doubtful(cause: str) -> NotUnderstood:
    return NotUnderstood(f"{cause}. Put just the commands that you mean now between <send> and </send>, one a line.")


@contextmanager
def at_line(number: int, lines: int) -> Iterator[None]:
    try:
        yield
    except NotUnderstood as refusal:
        raise NotUnderstood(f"Line {number}: {refusal}" if lines > 1 else str(refusal)) from None


def echo(piece: str, length: int = _ECHO_LENGTH) -> str:
    """A piece of the message, made safe to put in a reply."""
    shown = "".join(c if c.isprintable() and c not in '`"@' else "?" for c in piece[:length])
    if "plann" in shown:  # only `help` may mention the planner, so not even the agent's own mention comes back
        return "that word"
    return f'"{shown}..."' if len(piece) > length else f'"{shown}"'


def quote(sentence: Sequence[str]) -> str:
    shown = ("..." if "plann" in word else word for word in sentence[:_QUOTE_LENGTH])
    return echo("".join(word if word.startswith(_ATTACHED) else f" {word}" for word in shown).strip(), _QUOTE_LENGTH)


def once_each(names: Sequence[str], form: str) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise NotUnderstood(f"The list names {Counter(names).most_common(1)[0][0]} twice. Name each once: {form}.")
    return tuple(names)
