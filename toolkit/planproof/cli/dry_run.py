"""`planproof run --dry-run`: the trials that are left to play, and what a model may read and write in them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from planproof.cli.run_flags import RunFlags
from planproof.harness.benchmark import Trial
from planproof.harness.trial_loop import PlannedTrial
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.text import printable

if TYPE_CHECKING:
    from planproof.integrations.inspect.usage_meter import Spending

# Tokens. The game's figures are its pages' lengths at three and a half characters a token; the model's are guesses.
_GAME_OPENING, _EACH_REVIEW, _STEP, _QUESTION, _GAME_REPLY = 1900, 5, 50, 30, 80
_WORK_OPENING, _COMMAND_OUTPUT, _WORK_REPLY, _FEW_COMMANDS, _MANY_COMMANDS = 2000, 1000, 500, 20, 100

_Tokens = tuple[int, int]  # input and output


def print_plan(waiting: Sequence[PlannedTrial], flags: RunFlags, spending: "Spending | None") -> None:
    """Calls no provider and starts no trial."""
    lows, highs = [], []
    for run, trial in waiting:
        line = f"{run.benchmark.title}: {printable(trial.task.name)}, trial {trial.number}"
        if flags.model:
            low, high = (_within(tokens, flags.token_limit) for tokens in _estimates(trial))
            lows.append(low)
            highs.append(high)
            line += f": {_rounded(sum(low))} to {_rounded(sum(high))} tokens"
        print(line)
    print(f"Trials to play: {len(waiting):,}.")
    if not (flags.model and waiting):
        return
    read, written = map(sum, zip(*lows, strict=True))
    most_read, most_written = map(sum, zip(*highs, strict=True))
    print(
        f"Estimate: {_rounded(read)} to {_rounded(most_read)} input tokens, and {_rounded(written)} to "
        f"{_rounded(most_written)} output tokens before any reasoning."
    )
    if spending:
        least, most = spending.quote(read, written), spending.quote(most_read, most_written)
        print(f"At these prices that is {least} to {most}, before the provider's cache saves anything.")


def _estimates(trial: Trial[Any]) -> tuple[_Tokens, _Tokens]:
    """For a brisk model and a thorough one. In a game, the first only steps, and the second also asks all it may."""
    if not isinstance(trial.task.content, GameFile):
        few, many = (_tokens(n, _WORK_OPENING, _COMMAND_OUTPUT, _WORK_REPLY) for n in (_FEW_COMMANDS, _MANY_COMMANDS))
        return few, many
    game = trial.task.content.instance
    weeks = max(founder.cash // founder.burn for founder in game.founders)
    reviews = sum(len(founder.route) for founder in game.founders)
    opening, answers = _GAME_OPENING + _EACH_REVIEW * reviews, _QUESTION * min(game.questions_per_week, reviews)
    return _tokens(weeks, opening, _STEP, _GAME_REPLY), _tokens(2 * weeks, opening, (_STEP + answers) // 2, _GAME_REPLY)


def _tokens(calls: int, opening: int, answer: int, reply: int) -> _Tokens:
    """Every call reads the whole conversation so far."""
    return calls * opening + (answer + reply) * calls * (calls - 1) // 2, calls * reply


def _within(tokens: _Tokens, limit: int | None) -> _Tokens:
    share = min(1.0, limit / sum(tokens)) if limit else 1.0
    return round(tokens[0] * share), round(tokens[1] * share)


def _rounded(count: int) -> str:
    """To two figures."""
    return f"{round(count, 2 - len(str(count))):,}"
