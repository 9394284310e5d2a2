"""One game, turn by turn: messages in, outcomes out. The time is always an argument."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

from planproof_core.errors import Fault
from planproof_core.gauntlet import limits, refusals
from planproof_core.gauntlet.advice import Advice, AdviceStatus, Belief
from planproof_core.gauntlet.commands import (
    Ask,
    Believe,
    Command,
    Finish,
    Page,
    Plan,
    PlannerPage,
    Show,
    ShowPlanner,
    Step,
    StepToEvent,
    with_belief,
)
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.log import Message, Setup, Turn, TurnKind
from planproof_core.gauntlet.orders import Drop, Queue
from planproof_core.gauntlet.outcome import (
    Answer,
    Answers,
    Beliefs,
    Board,
    Briefing,
    Cause,
    Effect,
    EndedBy,
    Ending,
    Event,
    Outcome,
    Overtaken,
    PlannerHelp,
    Queued,
    Ruling,
    Stepped,
    View,
)
from planproof_core.gauntlet.simulation import Desk
from planproof_core.gauntlet.terms import Fact, Roster, Terms

# Games of one task share a briefing, which takes a few hundred hashes to draw.
_shared_estimates = lru_cache(maxsize=64)(Estimates)


class Game:
    """Version 1 of the rules. `rules_versions.start_game` makes one."""

    def __init__(self, setup: Setup, estimates: Estimates | None = None) -> None:
        self.setup = setup
        self.desk = Desk(setup.instance)
        self.turns = 0
        self.deadline_ms: int | None = None
        self.ending: Ending | None = None
        self.questions_left = setup.instance.questions_per_week
        self._final: Outcome | None = None
        self._estimates = estimates or _shared_estimates(setup.instance)
        self._answers: tuple[Answer, ...] = ()
        self._times_asked: dict[Ask, int] = {}
        self._beliefs: tuple[Belief, ...] = ()

    def copy(self) -> "Game":
        twin = object.__new__(type(self))  # copy.copy takes several times as long
        vars(twin).update(vars(self))
        twin.desk, twin._times_asked = self.desk.copy(), self._times_asked.copy()
        return twin

    def take(self, message: Message, now_ms: int) -> Turn | Outcome:
        """Answer a message. A bare outcome changed nothing and is not logged: the game is over or out of turns."""
        if self._final:
            return self._final
        if self.is_late(now_ms):
            return self.apply(TurnKind.EXPIRY, message, now_ms)
        if self.turns >= limits.TURNS and message.commands != (Finish(),):
            return self._outcome(refusal=f"A game may have {limits.TURNS:,} turns. Only `@chat finish` is left.")
        # Stored with the message and not a rule of `apply`, so that a log which passed this limit still replays.
        routes, gatekeepers = self.setup.instance.routes_by_name, self.setup.instance.gatekeepers
        if refusal := refusals.of_pages(message.commands, routes, gatekeepers, len(self._answers)):
            message = replace(message, commands=(), refusal=refusal)
        return self.apply(TurnKind.MESSAGE, message, now_ms)

    def is_late(self, now_ms: int) -> bool:
        return not self.ending and self.deadline_ms is not None and now_ms >= self.deadline_ms

    def apply(self, kind: TurnKind, message: Message | None, at_ms: int) -> Turn:
        if kind is TurnKind.MESSAGE and message is not None:
            if self.turns == 0 and self.setup.settings.clock_seconds:
                self.deadline_ms = at_ms + 1000 * self.setup.settings.clock_seconds
            refusal = message.refusal or self._refusal(message.commands, at_ms)
            effects = [] if refusal else [effect for c in message.commands for effect in self._obey(c, at_ms)]
            ended_by = EndedBy.AGENT
        else:
            refusal, effects = "", [self._step(None)]
            ended_by = EndedBy.CLOCK if kind is TurnKind.EXPIRY else EndedBy.OPERATOR
        if self.desk.over:
            self.ending = self._end(ended_by)
        outcome = self._outcome(tuple(effects), refusal)
        self._final = outcome if self.ending else None
        self.turns += 1
        return Turn(self.turns - 1, kind, at_ms, message, self._digest(), outcome)

    def replay(self, turns: Iterable[Turn]) -> list[Turn]:
        """Apply stored turns, and return them with the outcomes that they have now."""
        again = []
        for stored in turns:
            if stored.sequence != self.turns or self.ending:
                raise Fault(f"The log is damaged: turn {stored.sequence} cannot follow turn {self.turns - 1}.")
            again.append(self.apply(stored.kind, stored.message, stored.at_ms))
            if again[-1].state_digest != stored.state_digest:
                raise Fault(f"The log is damaged: turn {stored.sequence} does not replay to the state that it records.")
        return again

    def roster(self) -> Roster:
        instance = self.setup.instance
        return Roster(tuple(instance.founder_index), instance.gatekeepers, self.setup.settings.planner)

    def terms(self) -> Terms:
        instance, settings = self.setup.instance, self.setup.settings
        return Terms(
            questions_per_week=instance.questions_per_week,
            hurdle_rate=instance.hurdle_rate,
            noise=instance.noise,
            priors=instance.priors,
            clock_seconds=settings.clock_seconds,
            planner=settings.planner,
        )

    def briefing(self) -> Briefing:
        return Briefing(self.terms(), self.setup.instance.gatekeepers, self._estimates.briefed_founders)

    def board(self, now_ms: int | None = None) -> Board:
        """With no time given, the board leaves out the time left."""
        desk, deadline = self.desk, self.deadline_ms
        seconds = None if deadline is None or now_ms is None else max(0, (deadline - now_ms) // 1000)
        return Board(desk.week, desk.founder_places(), desk.gatekeeper_places(), self.questions_left, seconds)

    def view(self) -> View:
        return View(self.briefing(), self.board(), self._beliefs)

    def _outcome(self, effects: tuple[Effect, ...] = (), refusal: str = "") -> Outcome:
        return Outcome(self.desk.week, 0 if self.ending else self.questions_left, effects, refusal, self.ending)

    def _refusal(self, commands: tuple[Command, ...], now_ms: int) -> str:
        instance = self.setup.instance
        if refusal := refusals.of_size(commands) or refusals.of_address(commands, self.setup.settings.planner):
            return refusal
        board = None
        for command in commands:
            if refusal := refusals.of_form(command, instance.routes_by_name, instance.gatekeepers):
                return refusal
            if isinstance(command, Believe):
                board = board or self.board(now_ms)
                if refusal := refusals.of_belief(command, board):
                    return refusal
        return refusals.of_questions(commands, self.questions_left, instance.questions_per_week)

    def _obey(self, command: Command, now_ms: int) -> list[Effect]:
        if self.desk.over:
            return [Overtaken(command, Cause.GAME_OVER)]
        match command:
            case Ask():
                return [self._ask(command)]
            case Show(page):
                return [self._page(page, now_ms)]
            case Queue():
                return [self._queue(command)]
            case Drop():
                return self._drop(command)
            case Step(weeks):
                return [self._step(weeks)]
            case StepToEvent():
                return [self._step(None, to_event=True)]
            case Finish():
                return [self._step(None)]
            case ShowPlanner(planner_page):
                return [PlannerHelp() if planner_page is PlannerPage.HELP else Beliefs(self._beliefs)]
            case Believe():
                self._beliefs = with_belief(self._beliefs, command, self.desk.week)
                return [self._beliefs[-1]]
            case Plan(advice):
                return [advice or Advice(AdviceStatus.UNAVAILABLE)]

    def _page(self, page: Page, now_ms: int) -> Effect:
        if page is Page.BOARD:
            return self.board(now_ms)
        if page is Page.ANSWERS:
            return Answers(self._answers)
        return self.briefing() if page is Page.BRIEFING else self.terms()

    def _ask(self, question: Ask) -> Effect:
        desk, instance = self.desk, self.setup.instance
        f = instance.founder_index[question.founder]
        if not desk.is_open(f):
            return Overtaken(question, Cause.FOUNDER_ENDED)
        finished = instance.routes_by_name[question.founder][: desk.finished[f]]
        if question.fact is Fact.REVIEW and question.gatekeeper in finished:
            return Overtaken(question, Cause.REVIEW_FINISHED)
        self.questions_left -= 1
        times = self._times_asked[question] = self._times_asked.get(question, 0) + 1
        estimate = self._estimates.answer(question, times, desk.week)
        self._answers += (Answer(question.founder, question.fact, question.gatekeeper, estimate, desk.week),)
        return self._answers[-1]

    def _queue(self, queue: Queue) -> Queued:
        desk, index = self.desk, self.setup.instance.founder_index
        desk.obey(queue)
        listed = {f for g in desk.named_gatekeepers(queue.gatekeeper) for f in desk.queue[g]}
        return Queued(queue, tuple([name for name in queue.founders if index[name] not in listed]))

    def _drop(self, drop: Drop) -> list[Effect]:
        index = self.setup.instance.founder_index
        dropped = tuple(name for name in drop.founders if self.desk.is_open(index[name]))
        ended = tuple(name for name in drop.founders if name not in dropped)
        self.desk.obey(drop)
        effects: list[Effect] = [Drop(dropped)] if dropped else []
        return [*effects, Overtaken(Drop(ended), Cause.FOUNDER_ENDED)] if ended else effects

    def _step(self, weeks: int | None, *, to_event: bool = False) -> Stepped:
        start = self.desk.week
        events: list[Event] = []
        self.desk.step(weeks, events, to_event=to_event)
        self.questions_left = self.setup.instance.questions_per_week
        return Stepped(start, self.desk.week, tuple(events))

    def _end(self, ended_by: EndedBy) -> Ending:
        npv, bar = self.desk.npv(), self.setup.bar
        verdict = bar.verdict(npv) if bar else Ruling.UNGRADED
        return Ending(ended_by, npv, bar.npv if bar else None, verdict, self.desk.founder_places())

    def _digest(self) -> str:
        """Stored logs are checked against this, so it is part of the rules version.

        It covers no estimate: a grade never rests on floating point.
        """
        desk = self.desk
        standing = "".join([standing._value_[0] for standing in desk.standing])
        modes = "".join([mode._value_[0] for mode in desk.mode])
        state = (desk.week, standing, desk.since, desk.finished, desk.reviewing, desk.busy_until, modes, desk.queue)
        return blake2b(repr((state, self.questions_left, len(self._answers))).encode(), digest_size=8).hexdigest()
