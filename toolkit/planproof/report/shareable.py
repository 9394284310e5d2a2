"""Copies of a report's entries that are safe to publish while their tasks stay secret.

Each copy is built from a list of the fields that may be shown, so a field that is added to a trial stays out until it
is named here. What is drawn from the copies cannot leak what they do not hold.
"""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from planproof.harness.records import AgentRecord, ErroredTrial, GradedTrial, Measures
from planproof.harness.scoring import ByTask
from planproof.report.entries import UNKNOWN_TASK, Entrant, Entry

# Given to all its digits, a ratio of two dollar values can be turned back into both by continued fractions.
_DECIMALS = 4
_NAMED_BY_DEFAULT = ("command", "submission")  # with no label, such an agent's name is its command line or its folder
_WORD = r"(?:[A-Za-z.()+]{1,16}|\w[\w.+-]{0,5})"  # or a short version: not a flag, a path or a key
_PLAIN_NAME = re.compile(rf"(?:[\w-]{{1,20}}/)?[\w.+-]{{1,40}}|{_WORD}(?: {_WORD}){{1,5}}")
_PLAIN_VALUE = re.compile(r"[\w.+-]{0,24}")
_PRIVATE_KEY = re.compile(r"key|token|secret|password|auth|header|prompt|message|env", re.IGNORECASE)
_NOWHERE = Path()


class Redactor:
    """Makes the copies. What it withholds gets a number, so that things which differed still do."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {}

    @property
    def notes(self) -> list[str]:
        """What the user may want to know of the names that were withheld."""
        names = self._numbers.get("agent", {})
        return [
            f"{name!r} may be a command or a path, so the report calls it agent {number}. Give it a plain --label."
            for name, number in names.items()
        ]

    def entry(self, entry: Entry) -> Entry:
        old = entry.entrant
        plain = old.kind not in _NAMED_BY_DEFAULT or _PLAIN_NAME.fullmatch(old.agent)
        name = old.agent if plain else self._stand_in("agent", old.agent)
        entrant = Entrant(name, old.kind, old.conditions, self._setting("", old.settings))
        return Entry(
            entrant=entrant,
            graded=[self._graded(trial, entrant) for trial in entry.graded],
            errors=[
                ErroredTrial(_NOWHERE, "", "", _spent(error.agent, entrant), old.conditions, "", error.attempts)
                for error in entry.errors
            ],
            unscored=Counter({self._task(digest): count for digest, count in entry.unscored.items()}),
            references=self._rounded(entry.references),
            losses=self._rounded(entry.losses),
        )

    def _graded(self, trial: GradedTrial, entrant: Entrant) -> GradedTrial:
        old = trial.measures
        measures = Measures(
            score=_round(old.score),
            score_vs_naive=_round(old.score_vs_naive),
            share_of_optimum=_round(old.share_of_optimum),
            size=old.size,
            messages=old.messages,
            refused=old.refused,
            questions=old.questions,
            unfinished=old.unfinished,
        )
        return GradedTrial(
            folder=_NOWHERE,
            source=_NOWHERE,
            task="",
            digest=self._task(trial.digest),
            agent=_spent(trial.agent, entrant),
            conditions=trial.conditions,
            passed=trial.passed,
            measures=measures,
            suite=trial.suite,
            earlier_errors=("",) * len(trial.earlier_errors),
        )

    def _setting(self, key: str, value: Any) -> Any:
        """Numbers and plain words are shown. Other text may be a prompt, an address or a credential."""
        if isinstance(value, Mapping) and not _PRIVATE_KEY.search(key):
            return {inner: self._setting(inner, each) for inner, each in sorted(value.items())}
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, str) and _PLAIN_VALUE.fullmatch(value) and not _PRIVATE_KEY.search(key):
            return value
        return self._stand_in("withheld", repr(value))

    def _rounded(self, figures: Mapping[str, ByTask]) -> dict[str, ByTask]:
        return {
            name: {self._task(digest): round(share, _DECIMALS) for digest, share in shares.items()}
            for name, shares in figures.items()
        }

    def _task(self, digest: str) -> str:
        return digest if digest == UNKNOWN_TASK else self._stand_in("task", digest)

    def _stand_in(self, kind: str, text: str) -> str:
        numbers = self._numbers.setdefault(kind, {})
        return f"{kind} {numbers.setdefault(text, len(numbers) + 1)}"


def _spent(agent: AgentRecord, entrant: Entrant) -> AgentRecord:
    return AgentRecord(
        name=entrant.agent,
        kind=agent.kind,
        isolated=agent.isolated,
        can_run_code=agent.can_run_code,
        seconds=agent.seconds,
        input_tokens=agent.input_tokens,
        output_tokens=agent.output_tokens,
        retries=agent.retries,
        settings=entrant.settings,
        cached_tokens=agent.cached_tokens,
        dollars=agent.dollars,
        cut_replies=agent.cut_replies,
    )


def _round(figure: float | None) -> float | None:
    return None if figure is None else round(figure, _DECIMALS)
