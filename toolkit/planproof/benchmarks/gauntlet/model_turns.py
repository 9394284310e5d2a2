"""The rules of a model's conversation with the chat: what is sent, what it is told back, and when it is stopped.

`planproof run --model`, the Inspect task and `Episode` all go through this, so a model trains on what it is tested on.
"""

import re
import threading
from collections.abc import Callable
from typing import Self

from planproof.harness.model_reply import DiscardReason, ModelReply
from planproof_chat.api import without_reasoning
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.advice import Belief
from planproof_core.gauntlet.orders import Drop
from planproof_core.gauntlet.outcome import Answer, Effect, Ending, Queued, Reply, Stepped

# Weeks and questions run out, so with these two limits every game takes a bounded number of replies.
IDLE_REPLIES = 12  # in a row that change nothing; reading every page once takes seven
STALLED_REPLIES = 100  # in one week that neither ask nor step

CUT_OFF = "Your reply reached its length limit, so none of it was sent to the chat. Send a shorter one."
_FILTERED = "Your reply was stopped by a content filter, so none of it was sent to the chat."
_NO_TOOLS = "You have no tools, so nothing was called. Write your commands between <send> and </send>."
_GARBLED_CALL = "Your tool call could not be read, so nothing was run or sent. Try again."
_BLOCK = re.compile(r"<send ?>(?:[^<]++|<(?!/?send ?>))*+</send ?>", re.IGNORECASE)


def message_of(text: str) -> str:
    """What is sent for a model's reply: all but its reasoning. If that is too long, notes before a block go.

    Earlier blocks stay, since one that differs from the last leaves that in doubt.
    """
    said = without_reasoning(text)
    if len(said) > limits.MESSAGE_CHARACTERS and (blocks := list(_BLOCK.finditer(said))):
        return "\n".join(block[0] for block in blocks) + said[blocks[-1].end() :]
    return said


def holds_block(text: str) -> bool:
    """Whether the text has a whole <send> block."""
    return bool(_BLOCK.search(text))


class _Lock(threading.Semaphore):
    """A lock that can be copied and pickled with its episode. The copy is a new one."""

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()


class ModelTurns:
    """Answers each of a model's replies. It is handed a way to send and never the game, so it can leak nothing."""

    def __init__(self, send: Callable[[str], Reply]) -> None:
        self.ending: Ending | None = None  # once the chat has said that the game is over
        self.stop = ""  # why the model was stopped before that, if it was
        self._send = send
        self._lock = _Lock()  # keeps a reply apart from a message that a job in the background sends
        self._idle = 0
        self._stalled = 0
        self._orders: set[Effect] = set()  # given this week; giving one again is no change
        self._effects: tuple[Effect, ...] = ()  # since the last reply was counted

    @property
    def over(self) -> bool:
        return bool(self.ending or self.stop)

    def respond(self, reply: ModelReply, *, code: bool) -> str:
        """Sends what the reply has for the chat, and returns what the model is told, if anything.

        With `code`, the caller has already run the reply's tool calls, if it `has_calls_to_run`.
        """
        with self._lock:
            match reply.discarded:  # nothing of such a reply is sent, since half a command can be another command
                case DiscardReason.LENGTH:
                    return self._withhold(CUT_OFF)
                case DiscardReason.FILTER:
                    return self._withhold(_FILTERED)
                case DiscardReason.GARBLED_CALL:
                    return self._withhold(_GARBLED_CALL if code else _NO_TOOLS)
            if not reply.called:
                return self._answer(reply.text)
            if code:
                return self._answer_beside_calls(reply.text)
            if without_reasoning(reply.text):
                return f"{self._answer(reply.text)}\n\n{_NO_TOOLS}"
            return self._withhold(_NO_TOOLS)

    def pass_on(self, message: str) -> str:
        """Sends a message that the model's program wrote, as it stands. It counts towards the reply that ran it."""
        with self._lock:
            return self._deliver(message)

    def _answer(self, text: str) -> str:
        told = self._deliver(message_of(text))
        if not self.ending:
            self._count()
        return told

    def _answer_beside_calls(self, text: str) -> str:
        """Text beside a call usually describes the call, so only a block is taken as a message."""
        told = ""
        if holds_block(message := message_of(text)) and not self.ending:
            told = f"The chat's answer to your <send> block:\n{self._deliver(message)}"
        self._count(ran_command=True)
        return told

    def _withhold(self, notice: str) -> str:
        self._count()
        return notice

    def _deliver(self, message: str) -> str:
        reply = self._send(message)
        self.ending = self.ending or reply.outcome.ending
        self._effects += reply.outcome.effects
        return reply.text

    def _count(self, *, ran_command: bool = False) -> None:
        """Counts one reply towards the two limits, by all that its messages did."""
        effects, self._effects = self._effects, ()
        stepped = any(isinstance(effect, Stepped) for effect in effects)
        asked = any(isinstance(effect, Answer) for effect in effects)
        orders = {effect for effect in effects if isinstance(effect, Queued | Drop | Belief)} - self._orders
        self._idle = 0 if stepped or asked or orders or ran_command else self._idle + 1
        self._stalled = 0 if stepped else self._stalled + (not asked)
        self._orders = set() if stepped else self._orders | orders
        if self._idle >= IDLE_REPLIES:
            self.stop = f"{IDLE_REPLIES} replies in a row changed nothing"
        elif self._stalled >= STALLED_REPLIES:
            self.stop = f"{STALLED_REPLIES} replies in one week neither asked nor stepped"
