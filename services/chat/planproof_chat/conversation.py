"""Parses an agent's message, fetches any advice, and has the sim play it, behind gRPC or in process."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Generic, Protocol, TypeVar

from planproof_chat.grammar import NotUnderstood, parse
from planproof_chat.reasoning import without_reasoning
from planproof_core.errors import Overloaded, PlanproofError, TimedOut
from planproof_core.gauntlet import limits, refusals
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.commands import Believe, Command, Plan, with_belief
from planproof_core.gauntlet.log import Message, check_request_id
from planproof_core.gauntlet.outcome import OPEN, View
from planproof_core.gauntlet.terms import Roster

OutcomeT = TypeVar("OutcomeT", covariant=True)
Planner = Callable[[View], Advice]


class Sim(Protocol[OutcomeT]):
    """The play contract. The chat passes an outcome on in whatever form it comes."""

    def roster(self, game_token: str) -> Roster: ...

    def view(self, game_token: str) -> tuple[View, int]: ...

    def take(self, game_token: str, message: Message, expected_turns: int | None) -> OutcomeT: ...


class Conversation(Generic[OutcomeT]):
    """Plays agents' messages against a sim and a planner, which may be in this process or behind gRPC."""

    def __init__(self, sim: Sim[OutcomeT], planner: Planner, cached_rosters: int = 1) -> None:
        self._sim = sim
        self._planner = planner
        # A roster never changes, so remembering it saves a hop and leaves the chat stateless.
        self._roster = lru_cache(cached_rosters)(lambda game_token: _shared(sim.roster(game_token)))

    def send(self, game_token: str, text: str, request_id: str) -> OutcomeT:
        check_request_id(request_id)
        message = read(text, self._roster(game_token), request_id)
        turns = None
        if any(isinstance(command, Plan) for command in message.commands):
            view, turns = self._sim.view(game_token)  # the advice holds only while the game has so many turns
            message = replace(message, commands=self._advised(message.commands, view))
        return self._sim.take(game_token, message, turns)

    def _advised(self, commands: tuple[Command, ...], view: View) -> tuple[Command, ...]:
        """The commands with advice in place, for the beliefs as they stand at that point of the message."""
        routes = {founder.name: founder.route for founder in view.briefing.founders}
        refused = any(
            refusals.of_form(command, routes, view.briefing.gatekeepers) or refusals.of_belief(command, view.board)
            for command in commands
            if isinstance(command, Believe)
        )
        if refused or not any(place.standing in OPEN for place in view.board.founders):
            return commands  # the sim will not obey them, so the planner's seconds are saved
        advised = []
        for command in commands:
            if isinstance(command, Believe):
                view = replace(view, beliefs=with_belief(view.beliefs, command, view.board.week))
            advised.append(Plan(self._advice(view)) if isinstance(command, Plan) else command)
        return tuple(advised)

    def _advice(self, view: View) -> Advice:
        try:
            return self._planner(view)
        except (Overloaded, TimedOut):
            raise  # the message is sent again, so a busy planner changes no transcript
        except PlanproofError:
            return Advice(AdviceStatus.UNAVAILABLE)


def read(text: str, roster: Roster, request_id: str = "") -> Message:
    text = limits.storable(text)
    if len(text) > limits.MESSAGE_CHARACTERS:
        refusal = f"A message may have {limits.MESSAGE_CHARACTERS:,} characters, and this one has more. Split it."
        return Message(text, (), refusal, request_id)
    try:
        commands = parse(without_reasoning(text), roster)
    except NotUnderstood as cause:
        return Message(text, (), str(cause), request_id)
    refusal = refusals.of_size(commands)
    return Message(text, () if refusal else commands, refusal, request_id)


@lru_cache(maxsize=256)
def _shared(roster: Roster) -> Roster:
    """One object for the many games that have the same names."""
    return roster
