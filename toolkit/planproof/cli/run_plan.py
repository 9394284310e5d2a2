"""Plays the trials of one `planproof run` that are not stored yet, and prints the summary."""

import sys
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from planproof.cli.progress import progress_bar
from planproof.cli.run_context import RunContext
from planproof.cli.summary import print_summary, verdict
from planproof.harness.agents import StopRun
from planproof.harness.benchmark import Trial
from planproof.harness.command_agent import AGENT_LOG
from planproof.harness.cost_limit import Bill, Budget
from planproof.harness.errorfile import last_error
from planproof.harness.records import DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.harness.shards import Shard
from planproof.harness.trial_lock import clear_stale_lock
from planproof.harness.trial_loop import CUT_OFF, PlannedTrial, play_all, prepare_folder
from planproof.harness.usage import LEDGER, Usage, carry_over, record_call
from planproof_core.errors import Fault, PlanproofError, Unavailable
from planproof_core.text import printable


class RunPlan:
    """`trials` are this worker's share of those planned. Raises if a stored one is another agent's or task's."""

    def __init__(self, planned: Sequence[PlannedTrial], shard: Shard | None) -> None:
        self.trials = planned
        if shard:  # every task's first trial is dealt out before any second, so that asking for more moves none
            self.trials = sorted(planned, key=lambda each: each[1].number)[shard.index :: shard.count]
        self._stored = [(run, trial, ended) for run, trial in self.trials if (ended := run.recall(trial))]
        self.ended = {trial.folder: ended for _, trial, ended in self._stored}
        self.waiting = [(run, trial) for run, trial in self.trials if trial.folder not in self.ended]
        if not self._stored:  # one trial shows whether other shards in the same folder are of this run
            others = ((run, trial, ended) for run, trial in planned if (ended := run.recall(trial)))
            self._stored = list(islice(others, 1))

    def play(self, context: RunContext, jobs: int, bill: Bill | None) -> None:
        """Plays what is left and prints the summary. Raises if any trial has no score."""
        if not self.trials:
            print("This shard has no trial to play: there are more shards than trials.")
            return
        for folder in self.ended:
            clear_stale_lock(folder)
        # Only a call shows whether stored trials are of the model that is served now.
        of_models = list({run: trial for run, trial, _ in self._stored if run.record.model}.items())
        halt = None
        if self.waiting:
            with context.opened({run.benchmark.name for run, _ in self.waiting}):
                self._confirm(self._check([*self.waiting, *of_models]))
                halt = self._play(jobs, bill)
        else:
            self._confirm(self._check_finished(of_models))
        self._conclude(context.flags.out, halt)

    def _check(self, trials: Sequence[PlannedTrial]) -> list[Usage]:
        """Raises if an agent cannot play one of its tasks. Returns what any first calls were billed."""
        tasks = {(run, trial.task.digest): (run, trial.task) for run, trial in trials}.values()
        billed = [usage for run, task in tasks if (usage := run.agent.check(task))]
        is_known = any(ended.agent.served_model for _, _, ended in self._stored)
        if is_known and not all(run.record.served_model for run, _ in tasks):
            raise Unavailable("The provider is too busy to say whether it still serves the same model. Try again.")
        return billed

    def _check_finished(self, trials: Sequence[PlannedTrial]) -> list[Usage]:
        """A finished run still gets its summary once its provider is gone."""
        try:
            return self._check(trials)
        except PlanproofError as error:
            print(f"The scores below are stored ones, and may not be of what is served now. {error}", file=sys.stderr)
            return []

    def _confirm(self, first_calls: Sequence[Usage]) -> None:
        """Checks the stored trials against what the first calls showed, and adds those calls to a trial's ledger."""
        for run, trial, ended in self._stored:
            run.check_own(trial, ended)
        if first_calls:
            trials = [trial for _, trial in (*self.waiting, *self.trials)]
            payer = next((trial for trial in trials if trial.folder.exists()), trials[0])
            if payer.folder in self.ended:
                carry_over(payer.folder, self.ended[payer.folder].agent)
            else:
                prepare_folder(payer)
            for usage in first_calls:
                record_call(payer.folder, usage, check=True)

    def _play(self, jobs: int, bill: Bill | None) -> StopRun | None:
        """Adds each trial to `ended`. Returns what halted the run, if anything did."""
        budget, total = Budget(bill), len(self.waiting)
        for run, _, ended in self._stored:
            budget.note(run.benchmark.name, ended.agent, graded=isinstance(ended, GradedTrial))
        try:
            with progress_bar(bill or "") as show, closing(play_all(self.waiting, jobs, budget)) as results:
                show(0, total)
                for done, (trial, result) in enumerate(results, 1):
                    self.ended[trial.folder] = result
                    show(done, total, _line(trial, result) + (f"; {bill}" if bill else ""))
        except StopRun as halt:
            return halt
        return None

    def _conclude(self, out: Path, halt: StopRun | None) -> None:
        """A trial that this run did not reach is shown as an earlier one left it, so that its cost is counted."""
        cut_off = []
        for run, trial in self.waiting:
            if trial.folder in self.ended:
                continue
            if error := last_error(trial.folder):
                self.ended[trial.folder] = error.trial(trial.folder, run.benchmark)
            elif (trial.folder / LEDGER).exists():
                cut_off.append(DamagedTrial(trial.folder, CUT_OFF, run.benchmark.name))
        trials = [self.ended[trial.folder] for _, trial in self.trials if trial.folder in self.ended]
        print_summary([*trials, *cut_off])
        print(f"Trials are in {out}.", flush=True)
        errors = [trial.error for trial in trials if isinstance(trial, ErroredTrial)]
        unscored = f"{len(self.trials) - len(trials) + len(errors)} of {len(self.trials)} trials have no score"
        if halt:
            raise Fault(f"The run stopped early, and {unscored}: run it again to play them. {halt}")
        if errors:
            raise Fault(f"{unscored}. {errors[0]}")


def _line(trial: Trial[Any], ended: EndedTrial) -> str:
    note = ended.agent.stop if isinstance(ended, GradedTrial) else printable(ended.error.partition("\n")[0])
    if note and (trial.folder / AGENT_LOG).exists():
        is_silent = isinstance(ended, GradedTrial) and ended.measures.messages == 0
        note = note.removesuffix(".") + (", with no message sent" if is_silent else "")
        note += f"; see {trial.folder / AGENT_LOG}"
    line = f"{ended.task}, trial {trial.number}: {verdict(ended)}"
    return f"{line} ({note})" if note else line
