import math

import pytest

from planproof_core.errors import Fault
from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.cpsat import Model


def test_coefficients_that_sum_past_two_to_the_31_cut_off_no_solution():
    """With its default presolve, CP-SAT 9.15 makes the row unconditional and calls 10 optimal."""
    model = Model()
    enforced, a, b, c, d, e, f = (model.variable() for _ in range(7))
    model.clause(~enforced, ~a)
    model.clause(~d, ~c)
    model.clause(~b, f)
    row = {a: 1_400_000_009, b: 300_000_001, c: 1_500_000_007, d: 900_000_009, e: 1_300_000_009, f: 900_000_001}
    model.linear(row, high=2_000_000_000, when=[enforced])
    objective = {enforced: 1, a: 4, b: 5, c: 5, d: 1, e: 3, f: 4}
    run = model.maximise(objective, Budget(), above=-1, hint={}, enough=math.inf, settings="")
    assert run.bound == sum(objective[taken] for taken in (a, b, c, e, f))


def test_a_model_that_cp_sat_refuses_is_a_fault_and_never_a_value():
    model = Model()
    with pytest.raises(Fault, match="refused"):
        model.maximise({model.variable(1, 0): 1}, Budget(), above=-1, hint={}, enough=math.inf, settings="")
