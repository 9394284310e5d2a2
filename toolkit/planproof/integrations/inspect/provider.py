"""Reaching a model's provider, and saying in one sentence what went wrong there."""

import re

import anyio
from dotenv import find_dotenv, load_dotenv
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.model import GenerateConfig, Model, get_model
from rich.text import Text
from tenacity import RetryError

from planproof_core.errors import BadInput, Denied, NotFound, NotReady, Unavailable
from planproof_core.text import printable

RETRIES = 6  # of one call, which Inspect spreads over about three minutes; left alone, it retries for ever
_CONNECTIONS = 1024  # as many as --jobs allows, so that no game spends its clock in a queue of ours
_GREETING_SECONDS = 120.0
_LONGEST_QUOTE = 300
# Inspect knows OpenAI's code for a full context. Servers that only imitate its API say it in their own words.
_FULL_CONTEXT = re.compile(
    r"maximum (context|model|prompt) length|context[ _](length|window|size)\b.{0,40}(exceed|overflow)"
    r"|(exceed|overflow|longer than|greater than).{0,60}\bcontext[ _](length|window|size|limit)"
    r"|(prompt|input) is too long",
    re.IGNORECASE,
)


def open_model(name: str, retries: int = RETRIES) -> Model:
    load_dotenv(find_dotenv(usecwd=True))  # where `inspect eval` finds keys too
    provider, _, model = name.partition("/")
    if not (provider and model):
        raise BadInput(f"{name!r} is not a model's name: write PROVIDER/MODEL, such as openai/gpt-4o.")
    try:
        return get_model(name, config=GenerateConfig(max_retries=retries, max_connections=_CONNECTIONS), memoize=False)
    except PrerequisiteError as error:
        lines = Text.from_markup(str(error.message)).plain.removeprefix("ERROR: ").split("\n\n")
        said = ": ".join(" ".join(line.split()).rstrip(".:") for line in lines if line.strip())
        raise NotReady(f"Cannot use {name}: {said}{'' if 'pip install' in said else '.'}") from None
    except Exception as error:  # each provider checks its own settings, and raises what it likes
        raise BadInput(f"Cannot use {name}: {_quote(str(error))}.") from None


async def greet(model: Model) -> None:
    """Make one small call, since only the provider knows its names and keys. Raise if every game would fail."""
    try:
        with anyio.move_on_after(_GREETING_SECONDS):
            await model.generate("Reply with OK.", config=GenerateConfig(max_retries=0))
    except Exception as error:
        status, said = _status(error), describe(model, error)
        if status in (401, 403):
            raise Denied(f"The provider of {model} refused the key: {said}.") from None
        if status == 404:
            raise NotFound(f"The provider does not know {model}: {said}.") from None
        if status is None:
            raise Unavailable(f"The provider of {model} could not be reached: {said}.") from None
        is_busy = status >= 500 or status in (408, 429)
        if not is_busy or getattr(_cause(error), "code", None) == "insufficient_quota":
            raise NotReady(f"The provider refused a first call to {model}: {said}.") from None


def is_full_context(error: Exception) -> bool:
    return _status(error) in (400, 413, 422) and bool(_FULL_CONTEXT.search(str(_cause(error))))


def describe(model: Model, error: Exception) -> str:
    """The provider's own words on one line, without the key, which some of them repeat."""
    cause, status = _cause(error), _status(error)
    body = getattr(cause, "body", None)
    if isinstance(body, dict):
        body = body.get("error", body)
    said = str((body.get("message") if isinstance(body, dict) else None) or cause) or type(cause).__name__
    if key := model.api.api_key:
        said = re.sub(rf"(?<![\w-]){re.escape(key)}(?![\w-])", "[key]", said)
    return _quote(said) + (f" (HTTP {status})" if status else "")


def _cause(error: BaseException) -> BaseException:
    """Inspect wraps a provider's error when it gives up retrying, and when it adds the whole request to it."""
    while error.__cause__ and (isinstance(error, RetryError) or hasattr(error, "provider_message")):
        error = error.__cause__
    return error


def _status(error: Exception) -> int | None:
    cause = _cause(error)
    response = getattr(cause, "response", None)
    found = (getattr(cause, "status_code", None), getattr(response, "status_code", None), getattr(cause, "code", None))
    return next((status for status in found if isinstance(status, int)), None)


def _quote(text: str) -> str:
    return " ".join(printable(text).split())[:_LONGEST_QUOTE].rstrip(".")
