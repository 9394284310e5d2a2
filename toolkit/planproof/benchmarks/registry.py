"""The benchmarks that planproof ships, in the order in which reports show them."""

from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.harness.benchmark import AnyBenchmark

BENCHMARKS: tuple[AnyBenchmark, ...] = (Gauntlet(), AllocBench())
