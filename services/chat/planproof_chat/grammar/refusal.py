"""How a message is refused, and the refusals that both the standard forms and English can earn."""

from collections.abc import Sequence

_ECHO_LENGTH = 24


class NotUnderstood(Exception):
    """Its text names the cause and the nearest valid form."""


def echo(piece: str) -> str:
    """A piece of the message, made safe to put in a reply."""
    shown = "".join(c if c.isprintable() and c not in '`"@' else "?" for c in piece[:_ECHO_LENGTH])
    # Only `help` may mention the planner, so not even the agent's own mention comes back.
    if "plann" in shown:
        return "that word"
    return f'"{shown}..."' if len(piece) > _ECHO_LENGTH else f'"{shown}"'


def once_each(names: Sequence[str], form: str) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        seen: set[str] = set()
        for name in names:
            if name in seen:
                raise NotUnderstood(f"The list names {name} twice. Name each once: {form}.")
            seen.add(name)
    return tuple(names)
