"""A task's certificate, format `planproof.certificate/1`: figures that show it passable, and only by planning."""

from dataclasses import asdict, dataclass
from typing import Any

from planproof_core.errors import BadInput
from planproof_core.files import parse_record
from planproof_core.gauntlet.gamefile import GameFile

FORMAT = "planproof.certificate/1"


@dataclass(frozen=True)
class Unplanned:
    """How play without planning does."""

    triage: int  # the best NPV over its numbers of drops
    fcfs_after_drops: int  # the best NPV over every number of smallest rounds dropped, briefed or true
    random_lists_passed: int  # of 100


@dataclass(frozen=True)
class PassingRun:
    """The expert's first passing run. Try number t has seed t − 1."""

    tries: int
    npv: int
    messages: tuple[str, ...]


@dataclass(frozen=True)
class Certificate:
    digest: str  # of the instance
    rules_version: int
    optimum: int
    best_fixed: int
    bar: int
    unplanned: Unplanned
    planner_player: int | None  # its NPV, in a hard task
    run: PassingRun

    @property
    def hard(self) -> bool:
        return self.planner_player is not None

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "hard": self.hard, **asdict(self)}


def certificate_of(game: GameFile) -> Certificate:
    """As the file claims it. `certification.recheck` finds out whether it is true."""
    name = game.instance.name
    if game.certificate is None:
        raise BadInput(f"{name} has no certificate. `planproof tasks certify GAME --out DIR` tries to make one.")
    certificate = parse_record(game.certificate, Certificate, f"The certificate of {name}", FORMAT)
    if game.certificate.get("hard") is not certificate.hard:
        raise BadInput(f"The certificate of {name} is damaged: hard should be true just when planner_player is given.")
    if certificate.digest != game.instance.digest:
        raise BadInput(f"The certificate of {name} is for another game: the file was edited after it was certified.")
    return certificate


def was_edited(game: GameFile) -> bool:
    """Whether a game has a certificate that is for other numbers than its own, or for another optimum."""
    if not (claims := game.certificate) or claims.get("format") != FORMAT:
        return False
    other_optimum = game.proof is not None and game.proof.npv != claims.get("optimum")
    return claims.get("digest") != game.instance.digest or other_optimum
