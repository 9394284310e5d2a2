"""Checks on a saved game's grade. No saved figure is believed: each is worked out again from the log."""

from dataclasses import fields, replace
from pathlib import Path

from planproof.benchmarks.gauntlet.local_game import prove
from planproof.benchmarks.gauntlet.result import Result
from planproof.benchmarks.gauntlet.trial_folder import RESULT, read_provenance, read_result
from planproof.harness.errorfile import REWARD
from planproof.harness.records import AgentRecord
from planproof_core.errors import BadInput, Fault
from planproof_core.files import read_json
from planproof_core.gauntlet.log import Grade, Log
from planproof_core.gauntlet.proof import proof_from
from planproof_core.gauntlet.rules_versions import start_game

_REGRADE = "`planproof grade` writes it again from the log."


def checked_result(folder: Path, replayed_grade: Grade, agent: AgentRecord) -> Result:
    """The result that the log earns. Raises if the folder's result.json or reward.json says otherwise."""
    result = Result.of(replayed_grade, agent, read_provenance(folder))
    if not (folder / RESULT).exists():
        raise BadInput(f"There is no {RESULT}. {_REGRADE}")
    stored = read_result(folder)
    result = replace(result, planproof_version=stored.planproof_version)
    for field in fields(result):
        if (said := getattr(stored, field.name)) != (replayed := getattr(result, field.name)):
            raise BadInput(f"{RESULT} has {field.name} {said}, but the log gives {replayed}. {_REGRADE}")
    if (folder / REWARD).exists():
        reward = read_json(folder / REWARD)
        if not isinstance(reward, dict) or reward.get("reward") != result.passed:
            raise BadInput(f"{REWARD} does not have the reward {result.passed:d} that the log gives. {_REGRADE}")
    return result


def disproof(log: Log, reprove_seconds: float | None) -> str:
    """Why the optimum that a game was played against is too low, or nothing. The game itself may have beaten it."""
    setup, game = log.setup, start_game(log.setup)
    game.replay(log.turns)
    if not (game.ending and setup.bar):
        return ""
    on_file = best = setup.bar.optimum
    if reprove_seconds is not None:
        best = proof_from(prove(setup.instance, reprove_seconds), setup.instance).npv
    if (best := max(best, game.ending.npv)) < on_file:
        raise Fault(f"The solver's optimum of {best} is below the {on_file} on file.")
    if best == on_file:
        return ""
    return (
        f"{setup.instance.name} was played against an optimum of {on_file}, but {best} can be reached. "
        "That is an error in the benchmark: take the proof out of the game's file, and play afresh."
    )
