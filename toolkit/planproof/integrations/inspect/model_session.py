"""One model in one trial, on either benchmark: all calls to it go through here, whichever loop or agent makes them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    Model,
    ModelOutput,
    execute_tools,
)
from inspect_ai.tool import Tool, ToolChoice, ToolInfo
from inspect_ai.util import LimitExceededError

from planproof.harness.agents import AgentError, StopRun
from planproof.harness.conversationfile import ConversationLog, save_conversation
from planproof.harness.endings import Evidence, decide
from planproof.harness.model_reply import DiscardReason, MalformedCall, ModelReply, command_of, lawful_name
from planproof.harness.records import AgentRecord
from planproof.integrations.inspect.provider import describe, endpoint_of, one_line
from planproof.integrations.inspect.provider_errors import ProviderError, error_of
from planproof.integrations.inspect.response_checks import GARBLED, OBSERVER, Attempt, checked, input_tokens
from planproof.integrations.inspect.settings import as_sent, recorded
from planproof.integrations.inspect.truncation import TruncationCheck
from planproof.integrations.inspect.usage_meter import Meter, Spending
from planproof_core.errors import Fault

FULL_CONTEXT = "its context was full"
OUT_OF_TIME = "still answering when the time ran out"
CANCELLED = "stopped by a time limit or an operator"
_NO_TEXT = "(no text)"
_BLOCKS = 3  # in a row, after which it is the conversation that a filter objects to, and not one reply


class ModelSession:
    """Checks, meters and logs each call. `messages` and `tools` are those of our own loop, which calls `next_reply`.

    The usage ledger is kept in `folder`.
    """

    def __init__(
        self,
        model: Model,
        record: AgentRecord,
        messages: list[ChatMessage],
        spending: Spending | None = None,
        *,
        folder: Path | None = None,
    ) -> None:
        checked(model)
        self.messages = messages
        self.tools: list[Tool] = []
        self.meter = Meter(spending, folder)
        self.output: ModelOutput | None = None  # the latest that our own loop got
        self.stop = ""  # why the model was stopped, if it was
        self.fault: AgentError | None = None  # once there is one, no more calls are made
        self.settings = dict(record.settings)
        self.instruction = record.instruction
        self._model, self._record = model, replace(record, endpoint=endpoint_of(model))
        self._log = ConversationLog()
        self._truncation: defaultdict[object, TruncationCheck] = defaultdict(TruncationCheck)
        self._latest: ModelOutput | None = None  # of the latest attempt, if it had one
        self._blocks: list[str] = []  # in a row, each in the provider's words

    @property
    def record(self) -> AgentRecord:
        settings = recorded(self._model.config) | self.settings
        if first := self.meter.first_answered:
            # What another agent sets for one call is part of that agent, and may differ from trial to trial.
            asked = recorded(first.config if self.output else self._model.config)
            others = {key: value for key, value in self.settings.items() if key not in GenerateConfig.model_fields}
            settings = (as_sent(asked, first.request) if first.request else asked) | others
        return self.meter.fill(replace(self._record, stop=self.stop, settings=settings, instruction=self.instruction))

    def activate(self) -> None:
        """From now on, this session takes every call to its model from this task and those that it starts."""
        OBSERVER.set(self._observe)

    async def generate(
        self,
        messages: list[ChatMessage],
        tools: Sequence[Tool | ToolInfo] = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
    ) -> ModelOutput:
        """One call, with its retries. The user's settings win over `config`. A provider's fault is an AgentError."""
        token, earlier = OBSERVER.set(self._observe), self._latest
        try:
            with self.meter.call():
                own = self._model.config  # a task's max_retries would otherwise win over it
                config = config.merge(own) if config else GenerateConfig(max_retries=own.max_retries)
                return await self._model.generate(messages, tools, tool_choice, config)
        except LimitExceededError as limit:
            if self._latest and self._latest is not earlier and self._latest.stop_reason != "model_length":
                self._log.messages[-1]["cut"] = f"{limit.type}_limit"
            raise
        except Exception as error:
            raise self.fault or self._provider_failed(error_of(error)) from None
        finally:
            OBSERVER.reset(token)

    async def next_reply(self) -> ModelReply | None:
        """The model's answer to `messages`, which is added to them, or None if the conversation no longer fits."""
        output = await self.generate(self.messages, self.tools)
        if output.stop_reason == "model_length":
            return None
        self.output, said, discarded = output, output.message, _discard_reason(output)
        self.messages.append(_for_history(said, self.messages, keep_calls=bool(self.tools) and discarded is None))
        return ModelReply(said.text, bool(said.tool_calls), discarded)

    async def run_calls(self) -> None:
        """Runs the latest reply's calls to `bash` in turn, and adds their results. A malformed one is told why."""
        *earlier, said = self.messages
        for call in getattr(said, "tool_calls", None) or ():
            try:
                command_of(call.function, "" if call.parse_error else call.arguments)
            except MalformedCall as why:
                result = ChatMessageTool(content=f"Error: {why}", tool_call_id=call.id, function=call.function)
                self.messages.append(result)
            else:
                alone = said.model_copy(update={"tool_calls": [call]})
                self.messages += (await execute_tools([*earlier, alone], self.tools)).messages

    def tell(self, text: str) -> None:
        """Adds what the model reads next. Some servers allow no user's turn after a tool's, so there it is joined."""
        if not isinstance(last := self.messages[-1], ChatMessageTool):
            self.messages.append(ChatMessageUser(content=text))
        elif last.error:
            last.error.message += f"\n\n{text}"
        else:
            last.content = f"{last.text}\n\n{text}"

    def conclude(self, timing: Evidence | None = None) -> AgentRecord:
        """The record to grade under. Raises AgentError if the provider spoilt the trial, whatever its grade."""
        if self.fault:
            raise self._fail(str(self.fault))
        for error in self.meter.unanswered.values():
            raise self._provider_failed(error)
        self._check_provider(short_counts=1, blocks=_BLOCKS if self.output else 1)  # an agent may give up at a block
        if lost := decide(replace(timing or Evidence(), lost_seconds=self.meter.lost_seconds)).error:
            said = self.meter.last_failure
            raise self._fail(f"{lost} The provider of {self._model} last said: {one_line(said)}." if said else lost)
        if self._latest and self._latest.stop_reason == "model_length":
            self.stop = FULL_CONTEXT
        return self.record

    def save(self, folder: Path, *, private: bool) -> None:
        """Writes conversation.json, with what the model was told after its last reply."""
        history = list(map(_entry, self.messages))
        if not self._log.messages:  # no call was made, or Inspect's cache answered them all
            self._log.add_prompt(history)
        elif self._latest and self._latest.message.id in [message.id for message in self.messages]:
            self._log.add_unread(history)
        fields = {"name", "description", "parameters"}
        functions = [
            tool.model_dump(mode="json", include=fields, exclude_none=True) for tool in self.meter.tools.values()
        ]
        tools = [{"type": "function", "function": function} for function in functions]
        save_conversation(folder, tools, self._log.messages, private=private)

    @contextmanager
    def _observe(self, attempt: Attempt) -> Iterator[None]:
        if not self.fault and self.meter.spending and (refusal := self.meter.spending.refusal()):
            self._fail(refusal, StopRun)
        if self.fault:
            raise self.fault
        number, self._latest = self._log.add_prompt(list(map(_entry, attempt.messages))), None
        try:
            with self.meter.observe(attempt):
                yield
        except Fault as fault:  # the ledger could not be written
            raise self._fail(str(fault)) from None
        self._latest = output = attempt.output
        if output is None or output.stop_reason == "model_length":
            return
        notes = {"cut": _discard_reason(output), "provider_error": (output.metadata or {}).get(GARBLED)}
        self._log.add_reply(number, _entry(output.message) | {key: str(note) for key, note in notes.items() if note})
        self._blocks = [*self._blocks, _block_reason(output)] if output.stop_reason == "content_filter" else []
        if self._blocks:  # or another solver would run them
            output.message.tool_calls = None
        is_asked_to_shorten = "context_management" in (attempt.config.extra_body or {})
        if output.usage and not (output.error or is_asked_to_shorten):
            count = output.input_context_tokens or input_tokens(output.usage)
            check = self._truncation[number, *(tool.name for tool in attempt.tools)]
            check.note(attempt.messages, count, output.usage.output_tokens)
        self._check_provider(short_counts=2, blocks=_BLOCKS)  # one odd count may be a gateway's mistake

    def _check_provider(self, *, short_counts: int, blocks: int) -> None:
        if len(self._blocks) >= blocks:
            raise self._blame(f"refuses the conversation: {one_line(self._blocks[-1])}")
        for check in self._truncation.values():
            if check.short_counts >= short_counts:
                raise self._blame(
                    f"silently truncates the conversation: its count of the prompt stopped growing, at "
                    f"{check.largest:,} tokens. Serve the model with a larger context"
                )

    def _provider_failed(self, error: ProviderError) -> AgentError:
        kind = StopRun if error.is_spent or error.refuses_key else AgentError  # every other trial would fail too
        return self._blame(f"failed: {describe(self._model, error)}", kind)

    def _blame(self, what: str, kind: type[AgentError] = AgentError) -> AgentError:
        return self._fail(f"The provider of {self._model} {what}. Retries: {self.meter.retries}.", kind)

    def _fail(self, message: str, kind: type[AgentError] = AgentError) -> AgentError:
        """The trial's first fault, with all that has been spent so far."""
        self.fault = self.fault or kind(message, self._record)
        self.fault.record = replace(self.record, stop="")
        return self.fault


def _discard_reason(output: ModelOutput) -> DiscardReason | None:
    if output.stop_reason == "max_tokens":
        return DiscardReason.LENGTH
    if output.stop_reason == "content_filter":
        return DiscardReason.FILTER
    is_nameless = any(not (call.function or "").strip() for call in output.message.tool_calls or ())
    return DiscardReason.GARBLED_CALL if is_nameless or GARBLED in (output.metadata or {}) else None


def _block_reason(output: ModelOutput) -> str:
    details = output.choices[0].stop_details
    return output.error or (details and details.explanation) or "its filter stopped the reply"


def _for_history(said: ChatMessageAssistant, history: list[ChatMessage], *, keep_calls: bool) -> ChatMessageAssistant:
    """The reply as a strict server takes it back: never empty, and with no tool call that lacks a result of its own."""
    taken = {message.tool_call_id for message in history if isinstance(message, ChatMessageTool)} | {"", None}
    calls = []
    for call in (said.tool_calls or ()) if keep_calls else ():
        call_id = token_hex(5)[:9] if call.id in taken else call.id  # Mistral wants nine characters
        calls.append(replace(call, id=call_id, function=lawful_name(call.function)))
        taken.add(calls[-1].id)
    content = said.content
    if not (said.text.strip() or calls):
        thoughts = [part for part in content if isinstance(part, ContentReasoning)]
        content = [*thoughts, ContentText(text=_NO_TEXT)] if thoughts else _NO_TEXT
    return said.model_copy(update={"content": content, "tool_calls": calls or None})


def _entry(message: ChatMessage) -> dict[str, Any]:
    """A message as conversation.json holds it."""
    entry: dict[str, Any] = {"role": message.role, "content": message.text}
    if isinstance(message, ChatMessageTool):
        entry["tool_call_id"] = message.tool_call_id
        if message.error:
            entry["content"] = f"Error: {message.error.message}"
    if isinstance(message, ChatMessageAssistant):
        thoughts = [part for part in message.content if isinstance(part, ContentReasoning)]
        if reasoning := "\n".join(filter(None, (it.summary if it.redacted else it.reasoning for it in thoughts))):
            entry["reasoning"] = reasoning
        for call in message.tool_calls or ():
            function = {"name": call.function, "arguments": json.dumps(call.arguments)}
            entry.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return entry
