"""What the datasets and metrics of the two Inspect tasks have in common."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import nan
from statistics import fmean, median

from inspect_ai.scorer import Metric, SampleScore, metric

from planproof_core.errors import BadInput


def sample_ids(tasks: Sequence[tuple[str, str]]) -> list[str]:
    """From each task's name and digest. The digest is added where two tasks share a name."""
    names = Counter(name.casefold() for name, _ in tasks)
    return [name + f"-{digest[:8]}" * (names[name.casefold()] > 1) for name, digest in tasks]


def visibility(secret: Iterable[bool]) -> str:
    """Of all the tasks, since an eval's metrics would pool them."""
    kinds = set(secret)
    if len(kinds) > 1:
        raise BadInput("Public and secret tasks are never pooled. Run them as two evals.")
    return "secret" if True in kinds else "public"


@metric
def pass_rate() -> Metric:
    """The mean over tasks of the share of its epochs that passed."""

    def compute(scores: list[SampleScore]) -> float:
        return fmean(scored.score.as_float() for scored in scores) if scores else nan

    return compute


@metric(scores="unreduced")
def median_score_vs_naive() -> Metric:
    """Over every game played. The score has no floor, so one game can swamp its mean."""

    def compute(scores: list[SampleScore]) -> float:
        values = [float((scored.score.metadata or {})["score_vs_naive"]) for scored in scores]
        return median(values) if values else nan

    return compute
