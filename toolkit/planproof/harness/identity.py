"""Who played: the facts that make two trials the same agent's, for rows, comparisons and resumes."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

from planproof.harness.credentials import redacted
from planproof.harness.records import AgentRecord, EndedTrial, ErroredTrial

_LONGEST_VALUE = 48
_FLAGS = "flags"
# Facts that an earlier release did not record, or that an error came too soon to learn.
_MAY_BE_UNKNOWN = {"command", "model", "endpoint", "served model", "instruction", _FLAGS}


@dataclass(frozen=True, slots=True)
class Identity:
    """Trials are one agent's only where all of this agrees. Empty text is a fact that was not recorded."""

    name: str
    kind: str
    command: str = ""
    model: str = ""
    endpoint: str = ""
    served_model: str = ""
    instruction: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    tags: Mapping[str, str] = field(default_factory=dict, hash=False)
    fingerprint: str = ""  # stands in for the command or the model, in a trial that was stored without them

    @staticmethod
    def of(agent: AgentRecord) -> "Identity":
        # A player's fingerprint changes with its seed, which makes no other agent.
        is_named = agent.command or agent.model or agent.kind == "player"
        return Identity(
            name=redacted(agent.name) if agent.kind == "command" else agent.name,
            kind=agent.kind,
            command=agent.command,
            model=agent.model,
            endpoint=agent.endpoint,
            served_model=agent.served_model,
            instruction=agent.instruction,
            settings=agent.settings,
            tags=agent.tags,
            fingerprint="" if is_named else agent.fingerprint,
        )

    @property
    def facts(self) -> dict[str, str]:
        """All that is recorded but the name, as short text, by what people call it."""
        named = {
            "kind": self.kind,
            "command": self.command,
            "model": self.model,
            "endpoint": self.endpoint,
            "served model": self.served_model,
            "instruction": self.instruction,
            _FLAGS: self.fingerprint,
        }
        given = {f"{key}=": value for key, value in sorted(self.settings.items())}
        given |= {f"tag {key}=": value for key, value in sorted(self.tags.items())}
        return {label: _brief(value) for label, value in ({k: v for k, v in named.items() if v} | given).items()}


@dataclass(frozen=True, kw_only=True)
class AgentChoice:
    """The flags of `run` that chose an agent."""

    player: str | None = None
    command: str | None = None
    model: str | None = None
    label: str = ""
    seed: int = 0
    tags: Mapping[str, str] = field(default_factory=dict)

    def fields(self, agent: AgentRecord, benchmark: str) -> dict[str, Any]:
        """What they add to the agent's own record, as that is before any call to a provider."""
        command = self.command and redacted(self.command)
        return {
            "name": self.label or redacted(agent.name),
            "labelled": bool(self.label),
            "command": command or (self.player if self.player != agent.name else None) or "",
            "model": self.model or "",
            "tags": self.tags,
            "fingerprint": self._fingerprint(command, agent, benchmark),
        }

    def _fingerprint(self, command: str | None, agent: AgentRecord, benchmark: str) -> str:
        """Stored trials are matched by this digest, so what it covers is fixed. New facts go into Identity."""
        settings = dict(agent.settings)
        flags: list[object] = [self.player, command, self.model, settings.pop("token_limit", None), self.seed]
        if self.model and agent.can_run_code and benchmark == "gauntlet":
            flags.append(("code", True))
        if settings:
            flags.append(("limits" if command else "settings", settings))
        return sha256(ascii(tuple(flags)).encode()).hexdigest()[:12]


def digest_of(instruction: str) -> str:
    """What a record keeps of the text that an agent was given."""
    return sha256(instruction.encode()).hexdigest()[:12]


def clock_setting(seconds: int, usual: int) -> dict[str, int]:
    """What a record's settings keep of a clock that is no condition: another limit than the usual is another agent."""
    return {} if seconds == usual else {"clock_seconds": seconds}


def identities(trials: Sequence[EndedTrial]) -> list[Identity]:
    """Each trial's agent. A trial that lacks a fact takes it only from the one agent that its flags also chose."""
    own = [Identity.of(trial.agent) for trial in trials]
    by_flags: dict[object, dict[Identity, set[object]]] = defaultdict(lambda: defaultdict(set))
    for trial, identity in zip(trials, own, strict=True):
        if not isinstance(trial, ErroredTrial):
            by_flags[trial.agent.name, trial.agent.fingerprint, trial.conditions][identity].add(trial.folder.parent)

    def completed(trial: EndedTrial, identity: Identity) -> Identity:
        graded = by_flags[trial.agent.name, trial.agent.fingerprint, trial.conditions]
        is_error = isinstance(trial, ErroredTrial)  # it may have come before the provider's defaults were known
        if not trial.agent.fingerprint or (len(graded) < 2 and not is_error):
            return identity
        like = [other for other in graded if not _changes(identity, other, settings=not is_error)]
        # Flags do not say where a model was served, so there only a resume in the same folder shows it to be the same.
        beside = [other for other in like if trial.folder.parent in graded[other]]
        like = beside or like if is_error or identity.kind == "model" else like
        fullest = [other for other in like if not any(_known(other) < _known(rival) for rival in like)]
        return fullest[0] if len(fullest) == 1 and (is_error or _known(identity) < _known(fullest[0])) else identity

    return list(map(completed, trials, own))


def differences(first: Identity, second: Identity) -> list[str]:
    """Each fact in which two agents differ, such as `served model: a against b`."""
    return list(_differences(first, second).values())


def changes(stored: AgentRecord, now: AgentRecord) -> list[str]:
    """The differences that keep an agent from resuming a stored trial. A fact that either lacks is not one."""
    same_flags = stored.fingerprint == now.fingerprint  # then the settings differ only by what a provider made of them
    if now.served_model in stored.served_model.split(", "):  # a gateway served that trial from several
        now = replace(now, served_model=stored.served_model)
    found = _changes(Identity.of(stored), Identity.of(now), settings=not same_flags)
    return found or ([] if same_flags else ["another seed, or other flags"])


def _known(identity: Identity) -> set[str]:
    known = identity.facts.keys() & _MAY_BE_UNKNOWN - {_FLAGS}
    # A command's endpoint is read before it plays, so there an empty one means that none was set.
    return known | {"endpoint"} if identity.command and not identity.model else known


def _changes(first: Identity, second: Identity, *, settings: bool) -> list[str]:
    if not settings:
        second = replace(second, settings=first.settings)
    unknown = _MAY_BE_UNKNOWN - (_known(first) & _known(second))
    return [words for label, words in _differences(first, second).items() if label not in unknown]


def _differences(first: Identity, second: Identity) -> dict[str, str]:
    a, b = ({"name": _brief(each.name), **each.facts} for each in (first, second))
    return {
        label: f"{label.rstrip('=')}: {a.get(label, _absent(label))} against {b.get(label, _absent(label))}"
        for label in a | b
        if a.get(label) != b.get(label)
    }


def _absent(label: str) -> str:
    return "not recorded" if label in _MAY_BE_UNKNOWN else "unset"


def _brief(value: object) -> str:
    """A long value, such as a prompt, keeps its ends and gains a digest, so that two never look alike."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"{text[:20]}…{text[-20:]}#{sha256(text.encode(errors='replace')).hexdigest()[:6]}"
