import json
import re
from dataclasses import asdict, replace
from fractions import Fraction

import pytest

from planproof.benchmarks.allocbench.verdictfile import dump_verdict, read_verdict
from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.result import Provenance
from planproof.benchmarks.gauntlet.trial_folder import save_log, save_trial
from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.errorfile import ERROR_FORMAT, ErrorFile
from planproof.report import shareable
from planproof.report.entries import entries_of
from planproof.report.site import build_shareable_report
from planproof_core.allocbench.language.rule import parse_rules
from planproof_core.errors import Conflict
from planproof_core.files import write_json, write_text
from planproof_core.money import short_dollars
from tests.toolkit.report.test_entries import graded
from tests.toolkit.report.trials import AGENT, OPTIMAL, VERDICT, played, report, save

SUITE = "5e" * 32
HOUSE_RULES = [
    {"when": {"supplierIs": "sup-kestrel", "firstPhase": True}, "effect": "surcharge", "dollars": 4_321},
    {"when": {"regionIs": "central"}, "effect": "rowCharge", "dollars": 8_765},
]
SETTINGS = {
    "temperature": 0.7,
    "effort": "high",
    "system_prompt": "hush",
    "base_url": "https://hush.example",
    "more": {"api_key": "hush"},
}
PRIVATE = {
    "settings": SETTINGS,
    "command": "hush",
    "endpoint": "hush.example",
    "served_model": "/hush/step-1",
    "tags": {"step": "100", "notes": "hush, now"},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Secret trials of both benchmarks. Every text that must not be shown has "hush" in it."""
    runs, public = tmp_path_factory.mktemp("hush-runs"), read_game("gauntlet-6x6-s6003")
    game = replace(public, instance=replace(public.instance, name="hush-game"), secret=True)
    log, agent = played(game, ["hush, now", *public.certificate["run"]["messages"]]), replace(AGENT, **PRIVATE)
    save_log(runs / "model", log, agent := replace(agent, dollars=1.25, stop="hush"), Provenance(SUITE, ("hush",)))
    BENCHMARKS[0].regrade(runs / "model")
    save_trial(
        runs / "command", played(game, ["@chat drop ada"]), replace(AGENT, name="KEY=hush ./agent", kind="command")
    )
    (save(runs / "hush-torn", game) / "result.json").write_text("hush")
    error = ErrorFile(
        ERROR_FORMAT, "hush-game", game.instance.digest, "secret", asdict(log.setup.settings), agent, "hush", 1
    )
    write_json(runs / "error/error.json", asdict(error))
    verdict, label = read_verdict(VERDICT.parent)
    policy = replace(verdict.policy, rules=parse_rules(HOUSE_RULES, "the test"))
    cases = tuple(replace(case, probes=rule.name) for case, rule in zip(verdict.cases, policy.rules, strict=True))
    verdict = replace(verdict, public=False, level=3, policy=policy, cases=cases)
    write_text(runs / "verdict/verdict.json", dump_verdict(verdict, label))
    return runs


@pytest.fixture(scope="module")
def secrets(runs):
    """Each hidden number, rule and name, in each way that a page might write it, and each game's NPV and optimum."""
    game, verdict = (
        read_game(runs / "model/game.json").instance,
        json.loads((runs / "verdict/verdict.json").read_text()),
    )
    trials = report(runs, out=runs / ".full", seconds=0)["trials"]
    dollars = {number for founder in game.founders for number in (founder.round, founder.burn, founder.cash)}
    dollars |= {trial[key] for trial in trials for key in ("npv", "optimum", "bar", "best_fixed")}
    dollars |= {lost for trial in trials for lost in trial["losses"].values() if lost}
    dollars |= {rule["dollars"] for rule in HOUSE_RULES}
    words = {form for sum in dollars for form in (str(abs(sum)), f"{abs(sum):,}", short_dollars(abs(sum)))}
    words |= {"hush", game.digest[:8], game.noise_seed, *game.founder_index, *game.gatekeepers, "@chat"}
    words |= {verdict["task"], verdict["digest"][:8], *rules_in(verdict["policy"]), *verdict["explained_by"]}
    words |= {word for case in verdict["cases"] for word in (case["rule"], case["name"], *case["explained_by"])}
    words |= {rule["words"] for rule in verdict["rules"]}
    return words, {Fraction(trial["npv"], trial["optimum"]) for trial in trials}


def rules_in(policy):
    """Its keys and its words, at every depth, but for those that a report has other uses for."""
    return set(re.findall(r'"([^"]+)"', json.dumps(policy))) - {
        "cost",
        "fill",
        "name",
        "when",
        "effect",
        "rules",
        "dollars",
    }


def leaks(folder, secrets):
    """What any file's name or text gives away, also to one who turns a long decimal back into its fraction."""
    words, ratios = secrets
    text = "\n".join(
        f"{p.relative_to(folder)} {p.read_text(errors='replace')}" for p in folder.rglob("*") if p.is_file()
    )
    text = text.replace("<th scope=", "<th ")  # HTML's word, and not the policy's
    found = {word for word in words if re.search(rf"(?<![\w.]){re.escape(word)}(?!\w)", text)}
    decimals = {Fraction(number) / scale for number in re.findall(r"\d+\.\d{9,}", text) for scale in (1, 100)}
    return found | {str(ratio) for ratio in ratios for decimal in decimals if abs(decimal - ratio) < 1e-12}


@pytest.fixture
def shared(runs, tmp_path):
    build_shareable_report([runs], BENCHMARKS, tmp_path)
    return tmp_path


def test_no_file_holds_a_hidden_number_a_rule_a_name_or_a_private_text(shared, secrets):
    assert sorted(path.name for path in shared.rglob("[!.]*")) == ["index.html", "report.json"]
    assert leaks(shared, secrets) == set()


def test_the_search_catches_a_planted_leak_of_each_secret(shared, secrets):
    (shared / "planted").write_text(" ".join(f"<td>{word}</td>" for word in secrets[0]))
    assert leaks(shared, secrets) == secrets[0]


def test_the_search_catches_a_score_with_enough_digits_to_give_the_npv_away(runs, secrets, tmp_path, monkeypatch):
    monkeypatch.setattr(shareable, "_DECIMALS", 17)
    build_shareable_report([runs], BENCHMARKS, tmp_path)
    assert leaks(tmp_path, secrets) & set(map(str, secrets[1]))


def test_it_holds_the_full_reports_scores_with_settings_costs_errors_and_the_suite(shared, runs, secrets):
    found, full = (json.loads((folder / "report.json").read_text()) for folder in (shared, runs / ".full"))
    assert len(found["leaderboard"]) == 3
    for row, whole in zip(found["leaderboard"], full["leaderboard"], strict=True):
        assert row["scores"]["score"] == pytest.approx(whole["scores"]["score"], abs=0.01)
        assert all(row[key] == whole[key] for key in ("errors", "replayed", "retries", "cost", "suites"))
    page = (shared / "index.html").read_text()
    for shown in (
        SUITE,
        "temperature=0.7",
        "effort=high",
        "system_prompt=withheld",
        "$1.25",
        "step=100",
        "agent 1",
        "best fixed",
    ):
        assert shown in page
    assert "Secret" not in page and found["counts"] == {"graded": 3, "errors": 1, "damaged": 1}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("acme/big-2", True),
        ("My agent v2.1", True),
        ("my-agent v2", True),
        ("gpt-5.1 high", True),
        ("run -k abc", False),
        ("/home/me/agent", False),
        ("go sk_1234", False),
    ],
)
@pytest.mark.parametrize("labelled", [False, True])
def test_a_commands_name_is_shown_only_if_it_is_a_label_or_reads_as_one(name, shown, labelled):
    (entry,) = entries_of([graded("a", replace(AGENT, name=name, kind="command", labelled=labelled))])
    assert shareable.Redactor().entry(entry).key.agent.name == (name if shown or labelled else "agent 1")


def test_the_drafts_of_a_killed_report_are_cleared_and_a_users_folder_is_not(tmp_path, small_game):
    trial, out = save(tmp_path / "a", small_game, OPTIMAL), tmp_path / "out"
    for name in (".draft-a1/new", "replays/.draft-b2/new", ".draft-mine/essay"):
        write_text(out / name, "hush")
    with pytest.raises(Conflict, match="draft-mine"):
        build_shareable_report([trial], BENCHMARKS, out)
    (out / ".draft-mine/essay").unlink()
    build_shareable_report([trial], BENCHMARKS, out)
    assert sorted(path.name for path in out.iterdir()) == [".planproof-report.json", "index.html", "report.json"]


def test_it_is_not_written_beside_files_that_would_be_shared_with_it(tmp_path, small_game):
    trial, out = save(tmp_path / "a", small_game, OPTIMAL), tmp_path / "out"
    report(trial, out=out)
    with pytest.raises(Conflict, match=r"holds regret-cache\.sqlite"):
        build_shareable_report([trial], BENCHMARKS, out)
    (out / "regret-cache.sqlite").unlink()
    build_shareable_report([trial], BENCHMARKS, out)
    assert sorted(path.name for path in out.iterdir()) == [".planproof-report.json", "index.html", "report.json"]


@pytest.mark.parametrize("kind", ["model", "harbor"])
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *(
            (name, True)
            for name in ("openai/gpt-4o", "together/meta-llama/Llama-3", "ollama/qwen:8b", "cli (acme/big)")
        ),
        *((name, False) for name in ("vllm//mnt/a", "hf/./a", "hf/~/a", "x/gpt-/mnt/a", "vllm/s3://a", r"hf/C:\a")),
    ],
)
def test_a_models_name_is_shown_unless_it_holds_a_path(kind, name, shown):
    (entry,) = entries_of([graded("a", replace(AGENT, name=name, model=name, kind=kind))])
    agent = shareable.Redactor().entry(entry).key.agent
    assert agent.name == name if shown else name not in (agent.name, agent.model)
