"""What a trial keeps of its agent's work, read for a page: its conversation and its logs.

No grade rests on these files, so whatever is wrong with one is a line on the page and never an error.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field
from pydantic_core import from_json

from planproof.harness.command_agent import AGENT_LOG
from planproof.harness.conversationfile import CONVERSATION, CONVERSATION_FORMAT
from planproof.harness.harbor_jobs import KIND as HARBOR
from planproof.harness.records import EndedTrial
from planproof_core import jsontext
from planproof_core.errors import BadInput, PlanproofError
from planproof_core.files import check_format, parse_record, read_bytes

MOST_CONVERSATION_BYTES, MOST_LOG_BYTES, MOST_MESSAGES = 64 << 20, 10 << 20, 6000
_TRAJECTORY = "trajectory.json"  # Harbor's record of a conversation, in its format ATIF
_MOST_LOGS = 20
_CUTS = {
    "length": "it reached the limit on a reply's length",
    "content_filter": "the provider's filter stopped it",
    "garbled_call": "its tool call could not be read",
}


@dataclass(frozen=True, slots=True)
class Part:
    kind: str  # reasoning, said or command from the model; system, told or output to it
    text: str
    tool: str = ""


@dataclass(slots=True)
class Step:
    """A model's reply with all that came back to it, or else the prompt that opens a conversation."""

    reply: int  # its number from 1, or 0 for a prompt
    conversation: int
    cut: str = ""  # why the reply was not acted on
    parts: list[Part] = field(default_factory=list)

    def texts(self, *kinds: str) -> list[str]:
        return [part.text for part in self.parts if part.kind in kinds]


@dataclass
class AgentFiles:
    steps: list[Step] = field(default_factory=list)
    logs: dict[str, bytes] = field(default_factory=dict)  # by name
    flaws: list[str] = field(default_factory=list)  # files that are damaged
    notes: list[str] = field(default_factory=list)  # files that are absent, or too large to show whole


def _either(ours: str | AliasPath, harbors: str | AliasPath, default: Any = ...) -> Any:
    return Field(default, validation_alias=AliasChoices(ours, harbors))


class _Call(BaseModel):
    name: str = _either(AliasPath("function", "name"), "function_name")
    arguments: Any = _either(AliasPath("function", "arguments"), "arguments", "")


class _Message(BaseModel):
    """A message of conversation.json, or a step of Harbor's trajectory, which holds its calls' results too."""

    role: str = _either("role", "source")
    content: Any = _either("content", "message", "")
    reasoning: str | None = _either("reasoning", "reasoning_content", None)
    tool_calls: list[_Call] | None = None
    results: list[dict[str, Any]] = Field([], validation_alias=AliasPath("observation", "results"))
    cut: str = ""
    provider_error: str = ""
    conversation: int = 1

    def parts(self) -> Iterator[Part]:
        kinds = {"assistant": "said", "agent": "said", "tool": "output", "system": "system"}
        if self.reasoning:
            yield Part("reasoning", self.reasoning)
        if self.content or self.role == "tool":
            yield Part(kinds.get(self.role, "told"), _text(self.content))
        yield from (Part("command", _arguments(call.arguments), call.name) for call in self.tool_calls or ())
        yield from (Part("output", _text(result.get("content"))) for result in self.results)


def read_agent_files(trial: EndedTrial) -> AgentFiles:
    files, folder, kind = AgentFiles(), trial.folder, trial.agent.kind
    if kind == HARBOR:
        # The agent could write here, so a link might lead to any file of whoever makes the report.
        own = [path for path in sorted(folder.glob("agent/*")) if path.is_file() and _is_inside(path, folder)]
        conversations = [path for path in own if path.name == _TRAJECTORY]
        logs = [path for path in own if path.suffix in (".txt", ".log")]
    else:
        conversations = [*folder.glob(CONVERSATION)]
        logs = [*folder.glob(AGENT_LOG), *sorted(folder.glob("attempt-*.log"))]
    if (expected := {"model": CONVERSATION, "command": AGENT_LOG}.get(kind)) and not (folder / expected).exists():
        files.notes.append(f"There is no {expected} in this trial's folder.")
    if len(logs) > _MOST_LOGS:
        files.notes.append(f"Only the first {_MOST_LOGS} of its {len(logs)} logs are shown.")
    for path in (*conversations, *logs[:_MOST_LOGS]):
        try:
            (_add_conversation if path in conversations else _add_log)(files, path)
        except PlanproofError as error:
            files.flaws.append(str(error))
        except RecursionError:
            files.flaws.append(f"{path.name} is nested too deeply to show.")
        except OSError as error:
            files.flaws.append(f"Cannot read {path}: {error.strerror}.")
    return files


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder.resolve())


def _add_log(files: AgentFiles, path: Path) -> None:
    size, half = path.stat().st_size, MOST_LOG_BYTES // 2
    with path.open("rb") as log:
        content = log.read(half if size > MOST_LOG_BYTES else MOST_LOG_BYTES)
        if size > MOST_LOG_BYTES:
            log.seek(size - half)
            content += f"\n[{size - 2 * half:,} bytes are left out here]\n".encode() + log.read(half)
            files.notes.append(f"{path.name} has {size:,} bytes, too many to show, so its middle is left out.")
    files.logs[path.name] = content


def _add_conversation(files: AgentFiles, path: Path) -> None:
    if (size := path.stat().st_size) > MOST_CONVERSATION_BYTES:
        files.notes.append(f"{path.name} has {size:,} bytes, too many to show. Read it in the trial's folder.")
        return
    data = read_bytes(path)
    try:
        record = jsontext.loads(data, path.name)
    except BadInput as error:
        try:
            record = from_json(data, allow_partial="trailing-strings")
        except ValueError:
            raise error from None
        files.flaws.append(f"{error} It is shown up to there.")
    if path.name == CONVERSATION:
        check_format(record, CONVERSATION_FORMAT, path.name)
    rows = record.get("messages", record.get("steps")) if isinstance(record, dict) else None
    if not isinstance(rows, list):
        raise BadInput(f"{path.name} has no list of messages.")
    if len(rows) > MOST_MESSAGES:
        files.notes.append(f"{path.name} has {len(rows):,} messages, too many to show, so its middle is left out.")
    messages, damage = [], []
    for number, row in enumerate(rows, 1):
        try:
            messages.append(parse_record(row, _Message, f"Message {number} of {path.name}"))
        except BadInput as error:
            damage.append(str(error))
    files.flaws += damage[:1]
    files.steps = _steps(messages, left_out=range(MOST_MESSAGES // 2, len(messages) - MOST_MESSAGES // 2))


def _steps(messages: Iterable[_Message], left_out: range) -> list[Step]:
    steps: list[Step] = []
    replies = 0
    for index, message in enumerate(messages):
        is_reply = message.role in ("assistant", "agent")
        replies += is_reply
        if index in left_out:
            continue
        if is_reply or not steps or steps[-1].conversation != message.conversation or index - 1 in left_out:
            cut = _CUTS.get(message.cut, f"it came after the {message.cut.replace('_', ' ')}") if message.cut else ""
            cause = ": ".join(filter(None, [cut, message.provider_error]))
            steps.append(Step(replies if is_reply else 0, message.conversation, cause))
        steps[-1].parts += message.parts()
    return steps


def _text(content: Any) -> str:
    """Content is text, or a list of parts of which some are."""
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") or part if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else "" if content is None else json.dumps(content, ensure_ascii=False)


def _arguments(given: Any) -> str:
    """A lone argument as the model wrote it, such as a shell command, and several each under its name."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    if not isinstance(given, dict):
        return _text(given)
    return "\n".join(_text(value) if len(given) == 1 else f"{name}: {_text(value)}" for name, value in given.items())
