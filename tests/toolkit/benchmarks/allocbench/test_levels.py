"""Tasks with house rules: their certificate, their hand-over, and what is stored of them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from planproof.benchmarks.allocbench.factory.fairness import Unfair
from planproof.benchmarks.allocbench.factory.house.cases import may_pass_without_rules
from planproof.benchmarks.allocbench.factory.house.certificate import certify
from planproof.benchmarks.allocbench.factory.house.levels import LEVELS
from planproof.benchmarks.allocbench.factory.house.policies import PolicyBuilder
from planproof.benchmarks.allocbench.factory.new_task import check_rules_matter, draw_house_task
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.recertification import flaw_of
from planproof.benchmarks.allocbench.task_writer import batch_task
from planproof.benchmarks.allocbench.taskfolder import read_task, read_task_files
from planproof.benchmarks.allocbench.verdictfile import dump_verdict, read_verdict
from planproof.integrations.harbor import task_files
from planproof_core.allocbench.language.effects import EFFECTS, ROUND_DOLLARS
from planproof_core.allocbench.language.rule import AMENDMENTS
from planproof_core.allocbench.policy import validated
from planproof_core.allocbench.request import Demand, Lot, Request, Row
from planproof_core.allocbench.task import Case
from planproof_core.errors import BadInput
from tests.toolkit.benchmarks.allocbench import solvers
from tests.toolkit.benchmarks.allocbench.giveaways import given_away

SAMPLE = Path(__file__).parents[3] / "samples" / "house-rules"


def certified(task, **changes):
    claims = {"staircase": task.certificate.staircase, "contradicted": task.certificate.neighbours_contradicted}
    return certify(**{"policy": task.policy, "archive": task.archive, "cases": task.cases, **claims} | changes)


@pytest.mark.parametrize(("level", "count", "prices", "amendments"), [(2, 6, 3, 0), (3, 14, 8, 0), (4, 24, 14, 8)])
def test_a_level_draws_its_mix_of_valid_rules_with_round_sums(level, count, prices, amendments):
    policy = validated(PolicyBuilder(Random(level), LEVELS[level]).policy(), "drawn")
    assert len(policy.rules) == count
    assert sum(rule.effect in EFFECTS and EFFECTS[rule.effect].family != "limit" for rule in policy.rules) == prices
    assert sum(rule.effect in AMENDMENTS for rule in policy.rules) == amendments
    assert {policy.late_price, *(rule.dollars for rule in policy.rules)} <= {None, 0, *ROUND_DOLLARS}
    assert (policy.late_price is None) == (level == 2)


def test_a_seed_draws_the_same_task_on_any_machine(house_folder):
    assert read_task(house_folder) == read_task(SAMPLE / "task")


def test_tasks_of_one_seed_have_a_name_for_each_level(tmp_path):
    names = [batch_task("7", 0, tmp_path, level).name for level in (1, 2, 4)]
    assert names == ["allocbench-s7", "allocbench-l2-s7", "allocbench-l4-s7"]
    with pytest.raises(BadInput, match="from 1 to 4, not 5"):
        batch_task("7", 0, tmp_path, 5)


def test_the_workspace_names_no_condition_no_effect_and_no_count_of_rules(house_folder, house_task):
    assert given_away(house_folder / "workspace", house_task.policy) == []
    assert given_away(house_folder / "private", house_task.policy)
    assert "two hours, one core" in (house_folder / "workspace/README.md").read_text()


def test_the_oracle_passes_with_any_tie_breaks_and_an_empty_solver_passes_nothing(house_folder):
    task = read_task(house_folder)
    oracle = solvers.with_other_ties(solvers.following_house_rules(task.policy))
    assert all(case.passed for case in solvers.verdicts(task, oracle))
    assert not any(case.passed for case in solvers.verdicts(replace(task, cases=task.cases[:3]), solvers.empty))


def test_a_neighbour_needs_three_different_runs_that_do_contradict_it(house_task):
    (run, *_) = house_task.certificate.neighbours_contradicted["without rule-01"]
    for runs in ([run] * 3, [run.name for run in house_task.archive[:3]]):
        with pytest.raises(Unfair, match="fewer than 3 of the runs named contradict 'without rule-01'"):
            certified(house_task, contradicted={"without rule-01": runs})


def test_no_case_may_turn_on_a_neighbour_that_the_archive_leaves_open(house_task):
    with pytest.raises(Unfair, match=r"case-01 turns on 'without rule-01', which the archive leaves open"):
        certified(house_task, contradicted={})


def test_a_step_of_the_staircase_cannot_be_a_run_in_which_a_later_rule_has_an_effect(house_task):
    staircase = house_task.certificate.staircase
    amended = house_task.policy.rules[-1]
    with pytest.raises(Unfair, match=f"Staircase: .* show {amended.target} "):
        certified(house_task, staircase=staircase | {amended.target: staircase[amended.name]})


def test_each_rule_needs_a_probe(house_task):
    with pytest.raises(Unfair, match="Tested: rule-01"):
        certified(house_task, cases=house_task.cases[1:])


def case_of_one_lot(new_grade):
    """A case with one plan. If its new lot is refurbished, the sample's surcharge decides the follow-up."""
    demands = tuple(Demand(f"d{n}", f"p{n}", "site", "eq-pdu", 1, 0, "pacific") for n in (1, 2))
    lot = Lot("old", "eq-pdu", "sup-a", 9, "general", 500_000, 0, "pacific", "new")
    new_lot = replace(lot, id="new", quantity=1, cost=499_900, depot="eastern", grade=new_grade)
    return Case("case", Request(demands, (lot,)), (Row("d1", "old", 1), Row("d2", "old", 1)), (new_lot,), "p1")


@pytest.mark.parametrize(("new_grade", "passes"), [("new", True), ("refurbished", False)])
def test_a_case_counts_as_passable_with_no_house_rules_when_such_a_solver_passes_it(new_grade, passes):
    task, case = read_task(SAMPLE / "task"), case_of_one_lot(new_grade)
    solve = solvers.following_house_rules(replace(task.policy, rules=()))
    (verdict,) = solvers.verdicts(replace(task, cases=(case,)), solve)
    assert may_pass_without_rules(task.policy, case) == verdict.passed == passes


@pytest.mark.parametrize("level", [3, 4])
def test_a_draw_is_refused_when_a_fifth_of_its_cases_could_be_passed_with_no_house_rules(level):
    policy, easy, hard = read_task(SAMPLE / "task").policy, case_of_one_lot("new"), case_of_one_lot("refurbished")
    check_rules_matter(policy, [easy] * 11 + [hard] * 49, LEVELS[level])
    with pytest.raises(Unfair, match="12 of 60 cases"):
        check_rules_matter(policy, [easy] * 12 + [hard] * 48, LEVELS[level])


def test_the_factory_refuses_a_draw_that_is_too_easy(monkeypatch):
    small = replace(LEVELS[4], kinds=("barred",), probes=1, ordinary_cases=1, ordinary_runs=2, score_without_rules=0)
    monkeypatch.setitem(LEVELS, 4, small)
    with pytest.raises(Unfair, match="with no house rules"):
        draw_house_task(salt_from("1"), 4, 0, lambda step: None, lambda share: None)


def test_certifying_again_passes_a_fair_task_and_fails_one_whose_evidence_is_false(
    house_folder, tmp_path, planproof_cli
):
    assert flaw_of(house_folder) is None
    path = shutil.copytree(house_folder, tmp_path / "task") / "private/certificate.json"
    certificate = json.loads(path.read_text())
    certificate["neighbours_contradicted"]["without rule-01"].pop()
    path.write_text(json.dumps(certificate))
    checked = planproof_cli("tasks", "certify", tmp_path / "task")
    assert (checked.returncode, checked.stdout) == (1, "0 of 1 certified.\n")
    assert "FAIL allocbench-l4-s1: Neighbours" in checked.stderr
    path.write_text(json.dumps(certificate | {"staircase": 3}))
    with pytest.raises(BadInput, match="damaged at staircase"):
        flaw_of(tmp_path / "task")


def test_a_harbor_task_carries_the_whole_oracle_and_hides_the_rules_from_the_agent(house_folder, monkeypatch):
    monkeypatch.setattr(task_files, "build_wheel", lambda: b"")
    files = task_files.alloc_task("name", read_task_files(house_folder))
    oracle = house_folder / "private/oracle/allocator"
    assert {f"solution/{path.relative_to(oracle)}" for path in oracle.rglob("*.py")} < files.keys()
    assert not any(b"rule-01" in text for path, text in files.items() if not path.startswith(("solution/", "tests/")))


def test_the_stored_verdict_opens_whole():
    verdict, label = read_verdict(SAMPLE)
    stored, again = json.loads((SAMPLE / "verdict.json").read_text()), json.loads(dump_verdict(verdict, label))
    assert again | {"planproof": ""} == stored | {"planproof": ""}
    assert (verdict.level, [finding.found for finding in verdict.findings]) == (4, [False, True, False])


def test_a_report_shows_the_rules_found_and_missed_and_a_shareable_one_shows_no_rule(tmp_path, planproof_cli):
    data = json.loads((SAMPLE / "verdict.json").read_text()) | {"visibility": "secret"}
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/verdict.json").write_text(json.dumps(data))

    def site(*flags):
        out = tmp_path / f"site{len(flags)}"
        assert planproof_cli("report", tmp_path / "runs", "--out", out, *flags).returncode == 0
        return "".join(path.read_text(errors="replace") for path in out.rglob("*") if path.is_file())

    whole, shareable = site(), site("--shareable")
    assert "House rules: 1 of 3 found" in whole
    assert "✕ missed" in whole
    assert "the lot is barred" in whole
    assert not any(word in shareable for word in ("barred", "surcharge", "rule-0"))
