"""A dispatch policy at a real game: its actions become chat messages, and the replies become its observations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from planproof.benchmarks.gauntlet.players.chat import Chat, say
from planproof.gym.dispatch import known_state
from planproof.gym.dispatch.arguments import MOST_QUESTIONS, checked_actions
from planproof.gym.dispatch.spaces import ASK, DROP, IDLE, REVIEW, SEE, Array, Arrays
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.commands import Ask, Command, Page, Show, Step, StepToEvent, spell
from planproof_core.gauntlet.orders import ALL, Drop, Mode, Queue
from planproof_core.gauntlet.outcome import Answer, Board, Briefing, Event, EventKind, Reply, Standing, Stepped

Policy = Callable[[Arrays, Array], Any]  # from an observation and a mask to an action
_LAST_QUESTION = limits.TURNS - limits.RUNWAY_WEEKS - 10  # the messages after this one are kept for stepping
_BEGUN = "A dispatch policy plays a game from its start, and this one has had a question, a drop or a step."


def play(chat: Chat, policy: Policy) -> Reply:
    """Play a game from its start with a policy for `GauntletDispatch-v0`, and return the final reply.

    `chat` comes from `planproof.connect` or `planproof.open_game`, and only its `send` is used.
    `policy(observation, mask)` returns an action that the mask allows.
    """
    dispatcher = Dispatcher(chat)
    while dispatcher.final is None:
        dispatcher.act(policy(dispatcher.observation(), dispatcher.mask()))
    return dispatcher.final


class Dispatcher:
    """One game, seen through its chat. Orders wait for the next question or step, and go in the same message."""

    def __init__(self, chat: Chat) -> None:
        briefing = _briefing_of(chat)
        self.final: Reply | None = None
        self.messages: list[str] = []  # all that were sent after the briefing
        self._chat = chat
        self._founders = [founder.name for founder in briefing.founders]
        self._gatekeepers = briefing.gatekeepers
        self._orders: list[Command] = []
        self._starts: list[Queue] = []
        size, questions = len(self._founders), min(briefing.terms.questions_per_week, MOST_QUESTIONS)
        self._boards, self._observed = known_state.new_boards(1, size, questions)
        self._turn = self._boards.turns[0]
        estimates = np.zeros((size, REVIEW + size))
        for f, founder in enumerate(briefing.founders):
            self._boards.routes[0, f] = route = [self._gatekeepers.index(name) for name in founder.route]
            estimates[f, :REVIEW] = founder.round, founder.burn, founder.cash
            estimates[f, REVIEW:][route] = founder.review_weeks
        known_state.brief(self._boards, 0, estimates)
        self._move_on()

    def observation(self) -> Arrays:
        return {key: array[0].copy() for key, array in self._observed.items()}

    def mask(self) -> Array:
        return np.array(self._boards.mask[0])

    def act(self, action: Any) -> None:
        action = int(checked_actions(action, (), len(self._founders)))
        if not self._boards.mask[0, action]:
            raise BadInput(f"The policy chose action {action}, which the mask does not allow.")
        f, column = divmod(action - 1, ASK + REVIEW + len(self._founders))
        if action == IDLE:
            known_state.idle(self._boards, 0)
        elif column == SEE:
            self._starts.append(Queue(self._gatekeepers[self._turn["deciding"]], Mode.STRICT, (self._founders[f],)))
            known_state.start_review(self._boards, 0, f)
        elif column == DROP:
            self._orders.append(Drop((self._founders[f],)))
            known_state.end(self._boards, 0, f, known_state.DROPPED)
        else:
            self._ask(f, column - ASK)
        self._move_on()

    def _ask(self, f: int, fact: int) -> None:
        gatekeeper = self._gatekeepers[fact - REVIEW] if fact >= REVIEW else ""
        question = Ask(self._founders[f], known_state.FACTS[min(fact, REVIEW)], gatekeeper)
        for effect in self._send(question).outcome.effects:
            if isinstance(effect, Answer):
                known_state.hear(self._boards, 0, f, fact, float(effect.estimate))

    def _move_on(self) -> None:
        """Step to the next decision. The hold stops a gatekeeper who was given nobody from choosing for themselves."""
        while not self.final and not known_state.find_decision(self._boards, 0):
            step = Step(1) if self._boards.gatekeepers["idling"].any() else StepToEvent()
            starts, self._starts = self._starts, []
            for effect in self._send(Queue(ALL, Mode.HOLD), *starts, step).outcome.effects:
                if isinstance(effect, Stepped):
                    known_state.begin_week(self._boards, 0, effect.to_week)
                    for event in effect.events:
                        self._witness(event)
        if not self.final and not self._turn["open"]:
            self._send()
        if len(self.messages) >= _LAST_QUESTION:
            known_state.allow_questions(self._boards, 0, 0)
        known_state.offer(self._boards, 0)

    def _witness(self, event: Event) -> None:
        f = self._founders.index(event.founder)
        if event.kind is EventKind.FINISHED:
            known_state.finish_review(self._boards, 0, self._gatekeepers.index(event.gatekeeper), event.amount)
        elif event.kind is EventKind.CLOSED:
            known_state.close(self._boards, 0, f, float(event.amount))
        elif event.kind is EventKind.BUST:
            known_state.end(self._boards, 0, f, known_state.BUST)

    def _send(self, *commands: Command) -> Reply:
        self.messages.append("\n".join(map(spell, [*self._orders, *commands])))
        self._orders = []
        reply = self._chat.send(self.messages[-1])
        if reply.outcome.refusal:
            raise Fault(f"The chat refused a dispatch policy's message: {reply.outcome.refusal}")
        self.final = reply if reply.game_over else None
        return reply


def _briefing_of(chat: Chat) -> Briefing:
    """Refuses a game that the observations cannot describe."""
    outcome = say(chat, [Show(Page.BRIEFING), Show(Page.BOARD)])
    if outcome.week or outcome.ending:
        raise BadInput(_BEGUN)
    briefing, board = outcome.effects
    assert isinstance(briefing, Briefing) and isinstance(board, Board)
    dropped = any(place.standing is Standing.DROPPED for place in board.founders)
    if dropped or board.questions_left < briefing.terms.questions_per_week:
        raise BadInput(_BEGUN)
    size = len(briefing.gatekeepers)
    if len(briefing.founders) != size or any(len(founder.route) != size for founder in briefing.founders):
        raise BadInput(
            "A dispatch policy plays games like the drawn ones, with as many founders as gatekeepers and every "
            f"gatekeeper on every route. This one has {len(briefing.founders)} founders and {size} gatekeepers, "
            f"and its shortest route has {min(len(founder.route) for founder in briefing.founders)}."
        )
    return briefing
