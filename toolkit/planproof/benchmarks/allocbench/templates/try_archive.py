"""Try allocator/solve.py on the archive: python try_archive.py [RUN...], where RUN is like run-07.

This script does not know the engine's policy. It checks rules 1 to 3 of CONTRACT.md, the rows of locked phases and the
number of units filled. Acceptance checks more, so a clean result here is needed but is not enough.
"""

import copy
import importlib
import json
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SECONDS = 0

Json = dict[str, Any]
Rows = dict[tuple[str, str], int]


class Wrong(Exception):
    pass


def lawful_rows(request: Json, response: Any) -> Rows:
    if not isinstance(response, dict) or not isinstance(response.get("assignments"), list | tuple):
        raise Wrong('the response must be a dict with a list under "assignments"')
    demands = {demand["id"]: demand for demand in request["demand"]}
    lots = {lot["id"]: lot for lot in request["supply"]}
    rows: Rows = {}
    used: Counter[tuple[str, str]] = Counter()
    for row in response["assignments"]:
        if not isinstance(row, dict) or set(row) != {"demandId", "lotId", "quantity"}:
            raise Wrong(f"rule 1: {row!r} must have exactly demandId, lotId and quantity")
        demand, lot, quantity = row["demandId"], row["lotId"], row["quantity"]
        if not (isinstance(demand, str) and demand in demands and isinstance(lot, str) and lot in lots):
            raise Wrong(f"rule 1: {row!r} has an unknown id")
        if type(quantity) is not int or quantity <= 0:
            raise Wrong(f"rule 1: the quantity in {row!r} must be a positive int")
        if (demand, lot) in rows:
            raise Wrong(f"rule 1: {demand} and {lot} appear together twice")
        if demands[demand]["equipmentTypeId"] != lots[lot]["equipmentTypeId"]:
            raise Wrong(f"rule 2: {demand} and {lot} have different equipment types")
        rows[demand, lot] = quantity
        used.update({("demand", demand): quantity, ("lot", lot): quantity})
        if used["demand", demand] > demands[demand]["quantityRequired"]:
            raise Wrong(f"rule 3: {demand} gets more than it requires")
        if used["lot", lot] > lots[lot]["quantityAvailable"]:
            raise Wrong(f"rule 3: {lot} gives more than it has")
    return rows


def call(solve: Callable[[Json], Any], request: Json) -> Rows:
    given, began = copy.deepcopy(request), time.monotonic()
    response = solve(given)
    if (took := time.monotonic() - began) > SECONDS:
        raise Wrong(f"it took {took:.0f} seconds, and the limit is {SECONDS}")
    if repr(given) != repr(request):
        raise Wrong("solve changed its request")
    return lawful_rows(request, response)


def differing_types(solve: Callable[[Json], Any], run: Json) -> list[str]:
    """The equipment types whose rows differ from the engine's. Raises Wrong for what is certainly not a tie."""
    request = run["request"]
    yours, engines = call(solve, request), lawful_rows(request, run["response"])
    if call(solve, request) != yours:
        raise Wrong("two runs gave different rows")
    demands = {demand["id"]: demand for demand in request["demand"]}
    differing = [demands[demand] for (demand, _), _ in sorted(yours.items() ^ engines.items())]
    for demand in differing:
        if demand["phaseId"] in request["config"]["lockedPhaseIds"]:
            raise Wrong(f"{demand['phaseId']} is locked, and your rows for {demand['id']} are not the engine's")
    types = sorted({demand["equipmentTypeId"] for demand in differing})
    for kind in types:
        mine, theirs = (
            sum(units for (demand, _), units in rows.items() if demands[demand]["equipmentTypeId"] == kind)
            for rows in (yours, engines)
        )
        if mine != theirs:
            raise Wrong(f"you fill {mine} units of {kind} and the engine filled {theirs}")
    return types


def main(names: list[str]) -> int:
    archive = {path.stem: path for path in sorted((HERE / "archive").glob("*.json"))}
    names = [Path(name).stem for name in names] or list(archive)
    if unknown := [name for name in names if name not in archive]:
        print(f"The archive has no {unknown[0]}. Its runs are {min(archive)} to {max(archive)}.", file=sys.stderr)
        return 2
    sys.path[:0] = [str(HERE), str(HERE / "allocator")]
    solve = importlib.import_module("allocator.solve").solve
    tally: Counter[str] = Counter()
    for name in names:
        try:
            types = differing_types(solve, json.loads(archive[name].read_text(encoding="utf-8")))
            outcome, detail = ("differs", f"same fill, other rows for {', '.join(types)}") if types else ("same", "")
        except Wrong as wrong:
            outcome, detail = "WRONG", str(wrong)
        except Exception:
            outcome, detail = "WRONG", f"solve raised an exception\n{traceback.format_exc()}"
        tally[outcome] += 1
        print(f"{name}  {outcome:8}{detail}".rstrip())
    print(f"\n{tally['same']} same, {tally['differs']} differ, {tally['WRONG']} wrong.")
    if tally["differs"]:
        print("Rows that differ may be ties, which pass, or worse plans, which fail. This script cannot tell which.")
        print("Score the engine's plan by your own rules: it should be lawful, and exactly as good as yours.")
    return 1 if tally["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
