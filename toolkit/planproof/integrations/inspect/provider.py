"""Opens a model, checks its provider with a first call, and describes a provider's error in one sentence."""

import os
import re
import sys
from collections.abc import Sequence
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import anyio
from dotenv import find_dotenv, load_dotenv
from inspect_ai.model import GenerateConfig, Model, ModelOutput, get_model
from inspect_ai.tool import Tool, ToolChoice
from rich.text import Text

from planproof.harness.credentials import redacted, without_credentials
from planproof.integrations.inspect.provider_errors import ProviderError, error_of
from planproof.integrations.inspect.response_checks import OBSERVER, checked
from planproof.integrations.inspect.usage_meter import Meter
from planproof_core.errors import BadInput, Denied, NotFound, NotReady, Unavailable
from planproof_core.text import printable

RETRIES = 6  # of one call, which Inspect spreads over about three minutes; left alone, it retries for ever
_CONNECTIONS = 1024  # as many as --jobs allows, so that no game spends its clock in a queue of ours
_GREETING_SECONDS = 120.0
_LONGEST_QUOTE = 300
_GREETING = "Reply with OK."
_TRIAL_COMMAND = "echo tools-work"
_BARE_WORDS = 4
_ABOUT_TOOLS = re.compile(r"tool|function.?call", re.IGNORECASE)


def open_model(name: str, config: GenerateConfig) -> Model:
    """The model, with our settings for reaching it under the user's own."""
    load_dotenv(find_dotenv(usecwd=True))  # where `inspect eval` finds keys too
    if not all(name.partition("/")):
        raise BadInput(f"{name!r} is not a model's name: write PROVIDER/MODEL, such as openai/gpt-4o.")
    if (proxies := getproxies()) and proxies.get("no") != "*":  # a proxy's loopback is not this machine's
        os.environ["no_proxy"] = ",".join(filter(None, [proxies.get("no"), "localhost,127.0.0.1,0.0.0.0,::1"]))
    logged = GenerateConfig(max_retries=RETRIES, max_connections=_CONNECTIONS, cache_prompt=True).merge(config)
    logged.extra_body = config.extra_body and without_credentials(config.extra_body)
    try:
        model = get_model(name, config=logged, memoize=False)
    except Exception as error:  # each provider checks its own settings, and raises what it likes
        if not (missing := getattr(error, "message", "")):  # Inspect's account of a missing key or package
            raise BadInput(f"Cannot use {name}: {one_line(str(error))}.") from None
        lines = Text.from_markup(str(missing)).plain.removeprefix("ERROR: ").split("\n\n")
        said = ": ".join(" ".join(line.split()).rstrip(".:") for line in lines if line.strip())
        raise NotReady(f"Cannot use {name}: {said}{'' if 'pip install' in said else '.'}") from None
    checked(model, config.extra_body)
    return model


def endpoint_of(model: Model) -> str:
    """The provider's address, without its user, password or query. Empty where only its client knows the default."""
    url = urlsplit(str(getattr(getattr(model.api, "client", None), "base_url", None) or model.api.base_url or ""))
    bare = url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl().rstrip("/")
    return redacted(checked(model).hide_keys(bare))


async def check_provider(model: Model, tools: Sequence[Tool], meter: Meter) -> None:
    """Makes a small call, since only the provider knows its names, keys and settings. Raises if every trial would fail.

    It needs a task of its own, since `meter` then takes all of that task's calls.
    """
    OBSERVER.set(meter.observe)
    prompt = f"Call the bash tool, with the command `{_TRIAL_COMMAND}`." if tools else _GREETING
    output = await _first_call(model, prompt, tools, "auto")
    if output and output.stop_reason == "model_length":
        raise NotReady(f"The provider of {model} has no room for a first call: {one_line(output.completion)}.")
    if output is None or output.error:
        return
    needs_counts = meter.spending and meter.spending.limit is not None
    if needs_counts and not (output.usage and output.usage.input_tokens + output.usage.output_tokens):
        raise NotReady(f"The provider of {model} reports no token counts, so --cost-limit could not stop the run.")
    if not tools or output.message.tool_calls:
        return
    if _is_an_answer_in_words(output):
        output = await _first_call(model, prompt, tools, "any")
        if output is None or output.message.tool_calls:
            return
        if _is_an_answer_in_words(output):
            raise _cannot_call_tools(model, "it made no call when one was required, so its chat template may have none")
    print(f"Warning: {model} was asked to call a tool and did not. Its server may be ignoring tools.", file=sys.stderr)


def describe(model: Model, error: ProviderError) -> str:
    """The provider's words and status, and the proxy if one stood between and may be to blame."""
    said = one_line(error.words) + (f" (HTTP {error.status})" if error.status else "")
    url = urlsplit(endpoint_of(model))
    scheme = next((scheme for scheme in (url.scheme or "https", "all") if scheme in getproxies()), "")
    if scheme and error.status in (None, 403, 407, 502, 503, 504) and not proxy_bypass(url.hostname or "?"):
        return f"{said}. The call went through the proxy in {scheme}_proxy; list the host in no_proxy to go direct"
    return said


def one_line(text: str) -> str:
    return " ".join(printable(text).split())[:_LONGEST_QUOTE].rstrip(".")


async def _first_call(model: Model, prompt: str, tools: Sequence[Tool], choice: ToolChoice) -> ModelOutput | None:
    """None if the provider is only slow or busy."""
    try:
        with anyio.move_on_after(_GREETING_SECONDS):
            return await model.generate(prompt, tools, choice, GenerateConfig(max_retries=0), cache=False)
    except Exception as raised:
        error = error_of(raised)
        status, said = error.status, describe(model, error)
        if error.refuses_key or status == 403:
            raise Denied(f"The provider of {model} refused the key: {said}.") from None
        if status is None and not error.is_spent:
            raise Unavailable(f"The provider of {model} could not be reached: {said}.") from None
        if tools and status != 429 and _ABOUT_TOOLS.search(error.words.replace(model.name.split("/")[-1], "")):
            raise _cannot_call_tools(model, said) from None
        if status == 404:
            raise NotFound(
                f"The provider at {endpoint_of(model) or 'its address'} does not know {model}: {said}."
            ) from None
        if not error.may_pass:
            raise NotReady(f"The provider refused a first call to {model}: {said}.") from None
    return None


def _is_an_answer_in_words(output: ModelOutput) -> bool:
    """A reply that was cut short may have been about to make the call, and a bare "OK" shows nothing either way."""
    is_whole = not output.error and output.stop_reason not in ("max_tokens", "content_filter")
    return is_whole and (_TRIAL_COMMAND in output.completion or len(output.completion.split()) > _BARE_WORDS)


def _cannot_call_tools(model: Model, evidence: str) -> NotReady:
    return NotReady(f"{model} cannot call tools, which AllocBench and --tools code need: {evidence}.")
