"""What a workspace must not say."""

import re

from planproof_core.allocbench.language.conditions import CONDITIONS
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.language.rule import AMENDMENTS


def given_away(workspace, policy):
    """Each name of a condition, an effect or a rule that it holds, and each count of rules."""
    names = [*CONDITIONS, *EFFECTS, *AMENDMENTS, "latePrice", *(rule.name for rule in policy.rules)]
    pattern = re.compile(rf"\b(?:{'|'.join(names)}|(?:\d+|six|fourteen|twenty\S*) (?:house )?rules)\b", re.IGNORECASE)
    files = [path for path in workspace.rglob("*") if path.is_file()]
    return [found for path in files for found in pattern.findall(f"{path.name} {path.read_text()}")]
