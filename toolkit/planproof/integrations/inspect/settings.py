"""A model's generation settings: as a user gives them, and as a result records them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from inspect_ai.model import GenerateConfig
from pydantic import ValidationError

from planproof.harness.credentials import without_credentials
from planproof_core.errors import BadInput
from planproof_core.files import read_text

# These change how a provider is reached, and not what the model says.
_DELIVERY = {
    "max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "max_connections", "adaptive_connections",
    "batch", "cache_prompt",
}  # fmt: skip
_LEAST = {
    "max_tokens": 1, "max_connections": 1, "num_choices": 1, "max_tool_output": 1, "timeout": 1, "attempt_timeout": 1,
    "max_retries": 0, "temperature": 0, "top_p": 0,
}  # fmt: skip
# The names of settings in providers' requests, in lower case and without underscores, where they differ from Inspect's.
_SENT_AS = {
    "max_tokens": "maxcompletiontokens maxoutputtokens maxnewtokens", "stop_seqs": "stop stopsequences",
    "num_choices": "n candidatecount", "seed": "randomseed", "reasoning_effort": "effort", "temperature": "",
    "top_p": "", "top_k": "", "frequency_penalty": "", "presence_penalty": "", "logit_bias": "", "best_of": "",
    "verbosity": "", "effort": "", "reasoning_summary": "summary", "reasoning_tokens": "budgettokens thinkingbudget",
    "parallel_tool_calls": "", "logprobs": "responselogprobs", "top_logprobs": "logprobs", "reasoning_mode": "mode",
}  # fmt: skip
_NOT_SETTINGS = {"messages", "input", "contents", "tools", "system", "extra_headers", "response_format"}


def read_options(options: Sequence[str], system_prompt: Path | None = None) -> GenerateConfig:
    """The settings of `--option KEY=VALUE` and `--system-prompt FILE`."""
    given: dict[str, Any] = {}
    for option in options:
        key, equals, text = option.partition("=")
        key = key.strip().replace("-", "_")
        if not (equals and text):
            raise BadInput(f"--option takes KEY=VALUE, such as temperature=0.2, not {option!r}.")
        if key in given:
            raise BadInput(f"--option {key} is given twice.")
        given[key] = _value(key, text)
    if system_prompt is not None:
        if "system_message" in given:
            raise BadInput("Give --system-prompt or --option system_message, not both.")
        given["system_message"] = _prompt(system_prompt)
    return GenerateConfig(**given)


def recorded(config: GenerateConfig, token_limit: int | None = None) -> dict[str, Any]:
    """The settings that can change how a model plays. A header may hold a key, so only its name is kept."""
    settings = config.model_dump(mode="json", exclude_none=True, exclude=_DELIVERY)
    if headers := settings.get("extra_headers"):
        settings["extra_headers"] = sorted(headers)
    if body := settings.get("extra_body"):
        settings["extra_body"] = without_credentials(body)
    if prompt := settings.pop("system_message", None):
        settings["system_prompt"] = prompt
    if token_limit:
        settings["token_limit"] = token_limit
    return dict(sorted(settings.items()))


def as_sent(settings: Mapping[str, Any], request: Mapping[str, Any]) -> dict[str, Any]:
    """Recorded settings as a request to the provider holds them. Inspect drops those that a model does not take."""
    found = _fields_of({key: value for key, value in request.items() if key not in _NOT_SETTINGS})
    wire, sent = {name.replace("_", "").lower(): value for name, value in found}, {}
    for key, value in settings.items():
        names = [name for name in (key.replace("_", ""), *_SENT_AS.get(key, "").split()) if name in wire]
        if key == "extra_body":
            value = {name: each for name, each in value.items() if name.replace("_", "").lower() in wire} or None
        elif key in _SENT_AS and names:
            value = wire[names[0]]
        elif key in _SENT_AS and not _is_translated(key, wire):
            value = None
        sent[key] = value
    return {key: value for key, value in sent.items() if value is not None}


def _fields_of(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each name and value, at any depth."""
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields_of(value)
        yield name, value


def _is_translated(key: str, wire: Mapping[str, Any]) -> bool:
    """Whether a setting went in another form, as an effort does for a model that takes a budget of tokens."""
    if key == "parallel_tool_calls":
        return "disableparalleltooluse" in wire
    forms = {"budgettokens", "thinkingbudget", "thinkinglevel", "thinking", "reasoning"}
    return key == "reasoning_effort" and bool(forms & wire.keys())


def _value(key: str, text: str) -> Any:
    """The text as JSON, as itself, or as a list with commas: the first that the setting takes."""
    if key not in GenerateConfig.model_fields:
        near = get_close_matches(key, GenerateConfig.model_fields, 1)
        hint = f"did you mean {near[0]}?" if near else "a server's own go in extra_body='{\"KEY\": VALUE}'."
        raise BadInput(f"--option {key} is not one of Inspect's generation settings: {hint}")
    readings: list[Any] = [text, text.split(",")]
    with suppress(ValueError, RecursionError):
        readings.insert(0, json.loads(text))
    causes = []
    for reading in readings:
        try:
            value = getattr(GenerateConfig(**{key: reading}), key)
        except ValidationError as error:
            causes.append(error.errors()[0]["msg"])
            continue
        if key in _LEAST and value is not None and not _LEAST[key] <= value < float("inf"):
            raise BadInput(f"--option {key} is a number, {_LEAST[key]} or more, not {text!r}.")
        return value
    raise BadInput(f"--option {key} cannot be {text!r}: {causes[0][0].lower()}{causes[0][1:]}.")


def _prompt(path: Path) -> str:
    if not (text := read_text(path).strip()):
        raise BadInput(f"{path} is empty, so it cannot be a system prompt.")
    return "\n".join(text.splitlines())
