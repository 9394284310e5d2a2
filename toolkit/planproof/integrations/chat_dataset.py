"""Graded trials as JSON Lines of chat messages, for supervised training."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.model_turns import holds_block
from planproof.benchmarks.gauntlet.prompts import FIRST_MESSAGE, opening
from planproof.benchmarks.gauntlet.trial_folder import read_log
from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.conversationfile import CONVERSATION, read_conversation
from planproof.harness.records import DamagedTrial, ErroredTrial, GradedTrial
from planproof.harness.trial_reader import find_trials, read_trials
from planproof_chat.api import reply_text, without_reasoning
from planproof_core.errors import BadInput, NotFound, PlanproofError
from planproof_core.files import drafted
from planproof_core.gauntlet.commands import Ask, Page, Plan, Show, spell
from planproof_core.gauntlet.log import Message, TurnKind
from planproof_core.gauntlet.orders import Drop, Queue
from planproof_core.gauntlet.rules_versions import start_game

CHATS_FORMAT = "planproof.chats/1"
_FIRST = Message(FIRST_MESSAGE, (Show(Page.HELP), Show(Page.BRIEFING)))
# From the keys of conversation.json to those that chat templates read.
_KEYS = {key: key for key in ("role", "content", "tool_calls", "tool_call_id")} | {"reasoning": "reasoning_content"}


@dataclass(frozen=True)
class ChatsExport:
    written: int
    secret: bool
    left_out: dict[Path, str]  # each folder, and why


def export_chats(roots: Sequence[Path], out: Path, *, include_secret: bool, passed_only: bool) -> ChatsExport:
    """Write a line for each graded trial that has a conversation. `out` is replaced whole, or not at all."""
    if out.is_dir():
        raise BadInput(f"{out} is a folder. Give --out the name of a file, such as chats.jsonl.")
    left_out: dict[Path, str] = {}
    graded: list[GradedTrial] = []
    for trial in read_trials(find_trials(roots, BENCHMARKS), BENCHMARKS):
        if isinstance(trial, DamagedTrial | ErroredTrial):
            left_out[trial.folder] = trial.cause if isinstance(trial, DamagedTrial) else "It ended in an error."
        elif trial.passed or not passed_only:
            graded.append(trial)
    secrets = [trial for trial in graded if trial.conditions.visibility == "secret"]
    if secrets and not include_secret:
        raise BadInput(
            f"{secrets[0].folder} is of a secret task, which would stop being a fair test for a model trained on it. "
            f"Secret trials: {len(secrets)} of {len(graded)}. Pass --include-secret to export them all the same."
        )
    written = 0
    with drafted(out, private=bool(secrets)) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for trial in graded:
            try:
                file.write(json.dumps(_row(trial)) + "\n")
                written += 1
            except PlanproofError as error:
                left_out[trial.folder] = str(error)
        if not written:
            cause = next((f"{folder}: {why}" for folder, why in left_out.items()), "No trial passed.")
            raise NotFound(f"There is nothing to export. {cause}")
    return ChatsExport(written, bool(secrets), left_out)


def _row(trial: GradedTrial) -> dict[str, Any]:
    tools: list[dict[str, Any]] = []
    rebuilt = not (trial.source / CONVERSATION).exists()
    if not rebuilt:
        kept = read_conversation(trial.source)
        if any("conversation" in said for said in kept.messages):
            raise NotFound("Its agent restarted, compacted or branched its history, so that is not one chat.")
        tools, messages = kept.tools, [{_KEYS[k]: v for k, v in said.items() if k in _KEYS} for said in kept.messages]
    elif trial.conditions.benchmark == Gauntlet.name:
        messages = list(_rebuilt(trial.source))
    else:
        raise NotFound("It holds a submission and no conversation.")
    # What follows the last reply teaches nothing, and fine-tuning services refuse it.
    while messages and messages[-1].get("role") != "assistant":
        messages.pop()
    if not messages:
        raise NotFound("Its agent sent no message.")
    facts = {"task": trial.task, "agent": trial.agent.name, "passed": trial.passed, "score": trial.measures.score}
    row = {"format": CHATS_FORMAT, **facts, "rebuilt": rebuilt, "messages": messages}
    return row | {"tools": tools} if tools else row


def _rebuilt(folder: Path) -> Iterator[dict[str, Any]]:
    """The game as an episode would show it today, whoever played it and whichever release stored it."""
    log, _ = read_log(folder)
    turns = start_game(log.setup).replay(log.turns)
    messages = [turn.message for turn in turns if turn.kind is TurnKind.MESSAGE and turn.message]
    yield {"role": "user", "content": opening(log.setup.settings.clock_seconds)}
    game = start_game(log.setup)
    for message in _with_first_message(_without_idle_questions(messages)):
        outcome = game.apply(TurnKind.MESSAGE, message, 0).outcome  # as in an episode, the clock stands still
        assert outcome is not None
        yield {"role": "assistant", "content": _as_instructed(message)}
        yield {"role": "user", "content": reply_text(outcome)}


def _with_first_message(messages: list[Message]) -> list[Message]:
    """Opens as the instruction asks, in place of a first message that only read those pages."""
    if not messages or set(messages[0].commands) >= set(_FIRST.commands):
        return messages
    only_reads = messages[0].commands and set(messages[0].commands) <= set(_FIRST.commands)
    return [_FIRST, *(messages[1:] if only_reads else messages)]


def _without_idle_questions(messages: list[Message]) -> list[Message]:
    """Leaves out each question that no order, plan or note follows, since its answer was put to no use."""
    kept: list[Message] = []
    for at in reversed(range(len(messages))):
        message = messages[at]
        if _notes(message) or any(isinstance(command, Queue | Drop | Plan) for command in message.commands):
            return messages[: at + 1] + kept
        if commands := tuple(command for command in message.commands if not isinstance(command, Ask)):
            kept.insert(0, Message("", commands))
    return kept


def _as_instructed(message: Message) -> str:
    """The agent's notes, and then its commands in a <send> block, as the instruction asks."""
    if not message.commands or holds_block(without_reasoning(message.text)):
        return message.text
    return "\n".join(filter(None, [_notes(message), "<send>", *map(spell, message.commands), "</send>"]))


def _notes(message: Message) -> str:
    """What the agent said, if that was more than commands."""
    said = without_reasoning(message.text)
    return said if any(not line.startswith("@") for line in said.splitlines() if line) else ""
