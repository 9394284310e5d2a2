"""`planproof-gauntlet`, for verifiers, which finds an environment by importing the top-level package of that name."""

import os

from planproof.extras import require

require("verifiers", "verifiers")
# vf-eval uploads every run to Prime Intellect unless it is told not to. It reads this switch after importing us.
os.environ.setdefault("PRIME_RUNS_MODE", "disabled")

from planproof.integrations.verifiers import GauntletEnv, GauntletTaskset, OneCallHarness  # noqa: E402

__all__ = ["GauntletEnv", "GauntletTaskset", "OneCallHarness"]
