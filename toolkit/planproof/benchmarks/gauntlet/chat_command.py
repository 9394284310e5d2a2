"""The arguments of `planproof chat`, which are the same in a sandbox."""

from collections.abc import Callable

from planproof_core.errors import BadInput

_HELP = """Usage: planproof chat [OPTIONS] TEXT...

Send one message to your game, and print the reply. Outside a sandbox, PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN
name the game.

Arguments:
  TEXT             The message, or - to read it from standard input.

Options:
  --request-id ID  Sending the same id again returns the first reply and does nothing more.
  --help           Show this message."""


def chat_command(arguments: list[str], standard_input: Callable[[], str], send: Callable[[str, str], str]) -> str:
    """Sends the message, and returns what to print. Any other word is text, since a message may open with a bullet."""
    words: list[str] = []
    rest, request_id = iter(arguments), ""
    for word in rest:
        if word == "--":
            words += rest
        elif word == "--help":
            return _HELP
        elif word.startswith("--request-id="):
            request_id = word.partition("=")[2]
        elif word != "--request-id":
            words.append(word)
        elif (value := next(rest, None)) is not None:
            request_id = value
        else:
            raise BadInput("--request-id needs an id.")
    if not words:
        raise BadInput('Give a message, such as: planproof chat "@chat help"')
    text = standard_input().removeprefix("\ufeff") if words == ["-"] else " ".join(words)
    return send(text, request_id)
