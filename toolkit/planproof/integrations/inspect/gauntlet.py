"""Gauntlet as an Inspect task. The games stay in this process: no hidden number enters a sample or Inspect's log."""

from collections.abc import Sequence

from inspect_ai import Task
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, Scorer, Target, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.local_game import open_game
from planproof.integrations.inspect.dialogue import Dialogue, model_record, opening
from planproof.integrations.inspect.metrics import HEADLINE, SHARE, mean_score, median_score_vs_naive, pass_rate
from planproof.integrations.inspect.provider import RETRIES
from planproof.integrations.inspect.samples import SampleTrials
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.log import Settings


def gauntlet_task(games: Sequence[str], settings: Settings, out: str, label: str) -> Task:
    gauntlet = Gauntlet(settings)
    tasks = gauntlet.find_tasks(games)
    trials = SampleTrials(gauntlet, tasks, out, label)
    for task in tasks:  # now, so that a game that cannot be proved is refused before a model is paid for
        open_game(task.content)
    dialogues: dict[str, Dialogue] = {}

    # Closures, because Inspect logs the arguments of a solver or a scorer.
    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            name = trials.agent_name(state)
            seat = trials.begin(state, model_record(name))
            dialogue = dialogues[state.uuid] = Dialogue(get_model(), name, seat.send, settings.clock_seconds)
            try:
                with trials.faults_recorded(state):
                    await dialogue.play(state.messages)
            finally:
                state.output = dialogue.output or state.output
            return state

        return solve

    @scorer(metrics=[mean_score(), pass_rate(), stderr(), median_score_vs_naive()])
    def reward() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            graded = await trials.grade(state, lambda: dialogues.pop(state.uuid).conclude())
            explanation = "NPV {npv:,} against a bar of {bar:,} and an optimum of {optimum:,}.".format(**graded.details)
            stop = f" The model was stopped: {graded.agent.stop}." if graded.agent.stop else ""
            metadata = {**graded.details, SHARE: graded.measures.score}
            return Score(value=int(graded.passed), explanation=explanation + stop, metadata=metadata)

        return score

    return Task(
        dataset=trials.dataset(lambda game: opening(settings.clock_seconds)),
        solver=play(),
        scorer=reward(),
        headline_metric=HEADLINE,
        cleanup=trials.clear,
        config=GenerateConfig(max_retries=RETRIES),
        continue_on_fail=True,
        version=RULES_VERSION,
        metadata={"visibility": trials.visibility},
    )
