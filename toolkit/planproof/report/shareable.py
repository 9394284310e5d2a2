"""Copies of a report's entries that are safe to publish while their tasks stay secret.

Each copy is built from a list of the fields that may be shown, so a field that is added to a trial stays out until it
is named here. What is drawn from the copies cannot leak what they do not hold.
"""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import ByTask
from planproof.harness.identity import Identity
from planproof.harness.records import AgentRecord, ErroredTrial, GradedTrial, Measures
from planproof.report.entries import UNKNOWN_TASK, AgentKey, Entry
from planproof.report.leaderboard_rows import stop_of
from planproof.report.learning_curves import as_number

# Given to all its digits, a ratio of two dollar values can be turned back into both by continued fractions.
_DECIMALS = 4
_NAMED_BY_DEFAULT = ("command", "submission")  # with no label, such an agent's name is its command line or its folder
_WORD = r"(?:[A-Za-z.()+][A-Za-z.()+-]{0,15}[\d.]{0,5}|\w[\w.+-]{0,5})"  # no flag, path or key
_PLAIN_NAME = re.compile(rf"(?:[\w-]{{1,20}}/)?[\w.+-]{{1,40}}|{_WORD}(?: {_WORD}){{1,5}}")
_PATH = re.compile(r"(?<!\w)/\S|\\")  # in a model's name, as in vllm//mnt/model or hf/./model
_PLAIN_VALUE = re.compile(r"[\w.+-]{0,24}")
_PRIVATE_KEY = re.compile(r"key|token|secret|password|auth|header|prompt|message|env", re.IGNORECASE)
_STOPS = {  # the reasons that are shown, and the words of a stop that each stands for
    "ran out of time": "time|clock",
    "crashed": "exit",
    "reached a limit": "limit|context|token|length",
    "stalled": "replies|never called",
    "it did not finish": "finish",
    "another reason": ".",
}
_PLAIN_MEASURES = ("size", "level", "messages", "refused", "questions", "unfinished", "curve")
_NOWHERE = Path()


class Redactor:
    """Makes the copies. What it withholds gets a number, so that things which differed still do."""

    def __init__(self, by: str = "") -> None:
        """`by` is the tag that scores are drawn against. Its numbers are shown even if it is called `tokens`."""
        self._by = by
        self._numbers: dict[str, dict[str, int]] = {}

    @property
    def notes(self) -> list[str]:
        """What the user may want to know of the names that were withheld."""
        note = "{!r} may be a command or a path, so the report calls it agent {}. Give it a --label."
        return [note.format(*named) for named in self._numbers.get("agent", {}).items()]

    def entry(self, entry: Entry) -> Entry:
        labelled = any(trial.agent.labelled for trial in entry.trials)
        key = AgentKey(self._identity(entry.key.agent, labelled), entry.key.conditions)
        return Entry(
            key=key,
            graded=[self._graded(trial) for trial in entry.graded],
            errors=[
                ErroredTrial(_NOWHERE, "", "", _spent(e.agent), key.conditions, "", e.attempts) for e in entry.errors
            ],
            damaged=entry.damaged,
            suites={suite: set(map(self._task, tasks)) for suite, tasks in entry.suites.items()},
            sizes=entry.sizes,
            usage=entry.usage,
            checks=entry.checks,
            unscored=Counter({self._task(digest): count for digest, count in entry.unscored.items()}),
            references=self._rounded(entry.references),
            losses=self._rounded(entry.losses),
        )

    def _identity(self, old: Identity, labelled: bool) -> Identity:
        is_label = labelled or not (old.kind in _NAMED_BY_DEFAULT or _PATH.search(old.name))
        hidden = {fact: getattr(old, fact) for fact in ("command", "endpoint", "fingerprint")}
        names = {"model": old.model, "served_model": old.served_model}
        hidden |= {fact: text for fact, text in names.items() if not _PLAIN_NAME.fullmatch(text)}
        drawn = {tag: text for tag, text in old.tags.items() if tag == self._by and as_number(text) is not None}
        return Identity(
            name=old.name if is_label or _PLAIN_NAME.fullmatch(old.name) else self._stand_in("agent", old.name),
            kind=old.kind,
            instruction=old.instruction,
            settings=self._setting("", old.settings),
            tags=self._setting("", old.tags) | drawn,
            **names | {fact: self._stand_in("withheld", text) for fact, text in hidden.items() if text},
        )

    def _graded(self, trial: GradedTrial) -> GradedTrial:
        old, stop = trial.measures, stop_of(trial)
        stop = next((reason for reason, words in _STOPS.items() if re.search(words, stop, re.IGNORECASE)), "")
        measures = Measures(
            **{name: _round(getattr(old, name)) for name in ("score", "score_vs_naive", "share_of_optimum")},
            **{name: getattr(old, name) for name in _PLAIN_MEASURES},
        )
        return GradedTrial(
            folder=_NOWHERE,
            source=_NOWHERE,
            task="",
            digest=self._task(trial.digest),
            agent=_spent(trial.agent, stop),
            conditions=trial.conditions,
            passed=trial.passed,
            measures=measures,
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


def _spent(agent: AgentRecord, stop: str = "") -> AgentRecord:
    shown = ("seconds", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "dollars", "retries")
    figures = {name: getattr(agent, name) for name in (*shown, "cut_replies")}
    return AgentRecord("", agent.kind, agent.isolated, agent.can_run_code, stop, **figures)


def _round(figure: float | None) -> Any:
    return None if figure is None else round(figure, _DECIMALS)
