"""A model's generation settings: as a user gives them, and as a result records them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from inspect_ai.model import GenerateConfig
from pydantic import ValidationError

from planproof.harness.credentials import without_credentials
from planproof_core.errors import BadInput
from planproof_core.files import read_bytes

# These change how a provider is reached, and not what the model says.
_DELIVERY = {
    "max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "max_connections", "adaptive_connections",
    "batch", "cache_prompt",
}  # fmt: skip
_LEAST = {
    "max_tokens": 1, "max_connections": 1, "num_choices": 1, "max_tool_output": 1, "timeout": 1, "attempt_timeout": 1,
    "max_retries": 0, "temperature": 0, "top_p": 0,
}  # fmt: skip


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
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.")
    if not text.strip():
        raise BadInput(f"{path} is empty, so it cannot be a system prompt.")
    return "\n".join(text.strip().splitlines())
