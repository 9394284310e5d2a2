"""The conditions for a certificate, each checked by playing the game."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import Enum

from planproof.benchmarks.gauntlet.certificate import Certificate, PassingRun, Unplanned, certificate_of
from planproof.benchmarks.gauntlet.local_game import log_of, npv_so_far, open_game, prove
from planproof.benchmarks.gauntlet.players import Player, player_for
from planproof.benchmarks.gauntlet.players.fixed import random_ranking
from planproof_core.errors import BadInput
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.bar import Bar, biggest_first, list_orders
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import level_of
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.orders import Drop, Mode
from planproof_core.gauntlet.proof import holds
from planproof_core.gauntlet.simulation import play_out
from planproof_grader.api import prepare

LEAST_GAP_PERCENT = 10  # of the optimum, down to the best fixed player
RANDOM_LISTS, MOST_RANDOM_PASSES = 100, 5
MOST_TRIES = 8


class Rejection(Enum):
    UNPROVED = "the optimum was not proved within its limit"
    NARROW = f"the best fixed player is within {LEAST_GAP_PERCENT}% of the optimum"
    TRIAGE = "triage passes"
    DROPS = "FCFS passes after dropping the smallest rounds"
    RANDOM = f"more than {MOST_RANDOM_PASSES} of {RANDOM_LISTS} random lists pass"
    PLANNER = "the planner player passes"
    UNPASSED = f"the expert fails all {MOST_TRIES} tries"

    @property
    def sentence(self) -> str:
        return f"{self.value[0].upper()}{self.value[1:]}."


@dataclass(frozen=True)
class Recheck:
    """Whether a certificate holds, and a sentence on why."""

    sound: bool
    remark: str


def proved(game: GameFile, seconds: float | None) -> tuple[GameFile, Bar]:
    """The game with a fresh proof, whatever its file claims. Raises Unproved."""
    setup = prepare(replace(game, proof=None), Settings(), lambda instance: prove(instance, seconds))
    assert setup.bar is not None
    return replace(game, proof=setup.proof), setup.bar


def certify(game: GameFile, seconds: float | None, *, hard: bool) -> GameFile | Rejection:
    """The game with its proof and certificate, or the first condition that it fails. Raises Unproved."""
    game, bar = proved(game, seconds)
    instance, unplanned = game.instance, unplanned_play(game.instance, bar)
    if _is_filtered(instance) and (flaw := _too_easy(bar, unplanned)):
        return flaw
    planner_npv = _planner_npv(instance) if hard and _is_filtered(instance) else None
    if planner_npv is not None and planner_npv >= bar.npv:
        return Rejection.PLANNER
    if (run := _passing_run(instance, bar, range(MOST_TRIES))) is None:
        return Rejection.UNPASSED
    certificate = Certificate(
        digest=instance.digest,
        rules_version=RULES_VERSION,
        optimum=bar.optimum,
        best_fixed=bar.best_fixed,
        bar=bar.npv,
        unplanned=unplanned,
        planner_player=planner_npv,
        run=run,
    )
    return replace(game, certificate=certificate.as_json())


def recheck(game: GameFile, seconds: float | None, *, hard: bool = False) -> Recheck:
    """Trust nothing in the file but the game itself. Raises Unproved, and NotReady for a newer format."""
    try:
        claimed = certificate_of(game)
    except BadInput as error:
        return Recheck(False, str(error))
    instance = game.instance
    if game.proof is None or not holds(game.proof, instance):
        return Recheck(False, "Its proof is missing, or its schedule does not replay to its value.")
    _, bar = proved(game, seconds)
    unplanned = unplanned_play(instance, bar)
    replayed, _ = played(instance, player_for("oracle", game), 0)
    figures = {
        "rules_version": (claimed.rules_version, RULES_VERSION),
        "proof.npv": (game.proof.npv, bar.optimum),
        "optimum": (claimed.optimum, bar.optimum),
        "best_fixed": (claimed.best_fixed, bar.best_fixed),
        "bar": (claimed.bar, bar.npv),
        **{key: (value, getattr(unplanned, key)) for key, value in asdict(claimed.unplanned).items()},
        "run.npv": (claimed.run.npv, replayed),
    }
    for key, (stated, found) in figures.items():
        if stated != found:
            return Recheck(False, f"The file gives {key} as {stated}, and it is {found}.")
    if replayed < bar.npv or not 1 <= claimed.run.tries <= MOST_TRIES:
        return Recheck(False, f"The recorded run does not pass within {MOST_TRIES} tries.")
    # Tied plans differ between versions of CP-SAT, so the planner player must fail again, but not by the same sum.
    if claimed.planner_player is not None and claimed.planner_player >= bar.npv:
        return Recheck(False, "By the file's own figure, the planner player passes.")
    if _is_filtered(instance) and (flaw := _too_easy(bar, unplanned)):
        return Recheck(False, flaw.sentence)
    hard = _is_filtered(instance) and (hard or claimed.hard)
    if hard and _planner_npv(instance) >= bar.npv:
        return Recheck(False, Rejection.PLANNER.sentence)
    return _recheck_run(instance, bar, claimed.run, hard)


def played(instance: Instance, player: Player, seed: int, *, planner: bool = False) -> tuple[int, tuple[str, ...]]:
    """A player's NPV and messages. The game is opened with no bar, so not even its last reply tells of one."""
    game = open_game(GameFile(instance), planner=planner, clock_seconds=0, graded=False)
    player(game, seed)
    game.finish()
    return npv_so_far(game), tuple(turn.message.text for turn in log_of(game).turns if turn.message)


def unplanned_play(instance: Instance, bar: Bar) -> Unplanned:
    from planproof.benchmarks.gauntlet.players import triage  # it loads numpy

    names = list(instance.founder_index)
    sizes = Estimates(instance).briefed_rounds, [founder.round for founder in instance.founders]
    drops = [Drop(biggest_first(names, rounds)[kept:]) for rounds in sizes for kept in range(1, len(names) + 1)]
    lists = [list_orders(random_ranking(names, seed), Mode.LOOSE, 0) for seed in range(RANDOM_LISTS)]
    return Unplanned(
        triage=max(played(instance, triage.play, seed)[0] for seed in range(len(triage.drop_counts(len(names))))),
        fcfs_after_drops=max(play_out(instance, [drop]).npv() for drop in drops),
        random_lists_passed=sum(play_out(instance, orders).npv() >= bar.npv for orders in lists),
    )


def _is_filtered(instance: Instance) -> bool:
    """Whether simple players must fail it. Level 2 is hard as it is drawn, so a filter would only select bad luck."""
    return level_of(instance) != 2


def _too_easy(bar: Bar, unplanned: Unplanned) -> Rejection | None:
    gap = bar.optimum - bar.best_fixed
    flaws = {
        Rejection.NARROW: gap == 0 or 100 * gap < LEAST_GAP_PERCENT * bar.optimum,
        Rejection.TRIAGE: unplanned.triage >= bar.npv,
        Rejection.DROPS: unplanned.fcfs_after_drops >= bar.npv,
        Rejection.RANDOM: unplanned.random_lists_passed > MOST_RANDOM_PASSES,
    }
    return next((flaw for flaw, found in flaws.items() if found), None)


def _planner_npv(instance: Instance) -> int:
    return played(instance, player_for("planner", GameFile(instance)), 0, planner=True)[0]


def _passing_run(instance: Instance, bar: Bar, seeds: Iterable[int]) -> PassingRun | None:
    """Each try is a new player at a new game, so none learns from another."""
    for seed in seeds:
        npv, messages = played(instance, player_for("expert", GameFile(instance)), seed)
        if npv >= bar.npv:
            return PassingRun(seed + 1, npv, messages)
    return None


def _recheck_run(instance: Instance, bar: Bar, recorded: PassingRun, hard: bool) -> Recheck:
    """A replay cannot show that the messages came from the chat alone, so the expert plays again.

    Another release or processor may round differently and move differently. Any passing try then shows the same thing.
    """
    again = _passing_run(instance, bar, sorted(range(MOST_TRIES), key=lambda seed: seed != recorded.tries - 1))
    if again is None:
        return Recheck(False, f"The recorded run passes, but {Rejection.UNPASSED.value}.")
    how = "repeats the recorded run" if again == recorded else "does not repeat the recorded run, but passes afresh"
    return Recheck(True, f"Certified{' and hard' if hard else ''}. The expert {how}.")
