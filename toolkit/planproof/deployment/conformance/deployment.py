"""The deployment under check, and the games that are opened on it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace

from planproof_core.clients.chat import RemoteChat
from planproof_core.clients.operator import OpenedGame, Operator
from planproof_core.errors import PlanproofError
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task
from planproof_core.rpc.client import Client

TASK = "planproof-check"  # the name under which its games are listed
_PATIENCE = 15.0  # seconds for which a call is retried, so that a replica may restart meanwhile


class RuleBroken(Exception):
    """A rule does not hold. The message says what was seen instead."""


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise RuleBroken(otherwise)


@contextmanager
def refusal(kind: type[PlanproofError], what: str) -> Iterator[None]:
    try:
        yield
    except kind:
        return
    except PlanproofError as other:
        raise RuleBroken(f"{what} got {other.status}, not {kind.status}: {other}") from None
    raise RuleBroken(f"{what} was accepted.")


class Deployment(AbstractContextManager["Deployment"]):
    """Raises at once if either address, or the token, is wrong. Closing it finishes every game that it opened."""

    def __init__(self, address: str, token: str, chat_address: str = "") -> None:
        public = public_task(PUBLIC_TASKS[0])
        self.game = replace(public, instance=replace(public.instance, name=TASK))
        self.control_address = address
        with Operator(address, token, chat_address) as impatient:
            impatient.check()
            first = impatient.open(self.game, Settings(clock_seconds=0))
            try:
                impatient.chat(first).send("@chat help")
            finally:
                _finish(impatient, first.game_id)
        self.chat_address = first.chat_address
        self._stack = ExitStack()
        self.operator = self._stack.enter_context(Operator(address, token, chat_address, _PATIENCE))

    def open(self, game: GameFile | None = None, *, planner: bool = False, clock_seconds: int = 0) -> OpenedGame:
        opened = self.operator.open(game or self.game, Settings(planner, clock_seconds))
        self._stack.callback(_finish, self.operator, opened.game_id)
        return opened

    def peer(self, address: str) -> Client:
        """A new connection, which may reach another replica than the last did. It presents no token."""
        return self._stack.enter_context(Client(address, patience=_PATIENCE))

    def chat(self, game_token: str) -> RemoteChat:
        return RemoteChat(self.peer(self.chat_address), game_token)

    def stored_turns(self, opened: OpenedGame) -> int:
        return self.operator.control.summary(opened.game_id).turns

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def _finish(operator: Operator, game_id: str) -> None:
    with suppress(PlanproofError):
        operator.control.finish(game_id)
