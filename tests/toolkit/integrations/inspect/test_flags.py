"""The flags of `planproof run --model`: settings, prices, the cost limit and the dry run."""

import json
import re
import signal

import pytest

from planproof.cli.run import run
from planproof.integrations.inspect.settings import read_options, recorded
from planproof.integrations.inspect.usage_meter import read_prices
from planproof_core.errors import BadInput, Conflict, Fault, NotReady, Unavailable
from tests.toolkit.integrations.inspect.scripted import MODEL, Failure, Raw, in_turn, runs, says

PRICES = "input=10000,output=20000,cached=5000"  # a dollar for each scripted call


@pytest.fixture
def command(provider, small_game_path, tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*tasks, **flags):
        run(out=tmp_path / "out", tasks=list(map(str, tasks or [small_game_path])), **{"model": MODEL} | flags)

    return call


def agents(tmp_path, name="result.json"):
    return [json.loads(path.read_text())["agent"] for path in sorted(tmp_path.glob(f"out/*/{name}"))]


def test_one_command_plays_both_benchmarks_with_its_settings(
    command, provider, small_game_path, short_task, write_the_oracle, best_orders, tmp_path
):
    def script(messages):
        is_game = "@chat" in messages[1]["content"]
        return in_turn(runs(f"chat '{best_orders}\n@chat finish'" if is_game else write_the_oracle), "Done.")(messages)

    provider.script = script
    (prompt := tmp_path / "prompt.txt").write_bytes("\ufeffBe brief.\r\nBe bold.\r\n".encode())
    command(small_game_path, short_task, tools="code", option=["temperature=0"], system_prompt=prompt, jobs=2)
    graded = [
        json.loads(path.read_text()) for name in ("result", "verdict") for path in tmp_path.glob(f"out/*/{name}.json")
    ]
    assert [trial["passed"] for trial in graded] == [True, True]
    assert agents(tmp_path)[0]["settings"] == {"temperature": 0, "system_prompt": "Be brief.\nBe bold."}
    assert {(r["temperature"], r["messages"][0]["content"]) for r in provider.requests} == {(0, "Be brief.\nBe bold.")}
    assert (len(provider.greetings), len(list(tmp_path.glob("out/*/conversation.json")))) == (1, 2)


def test_other_settings_or_tools_are_another_agent_and_other_prices_are_not(command, provider):
    command(option=["temperature=0.5", "seed=1"])
    command(option=["seed=1", "temperature=0.50", "max_retries=1"], prices=PRICES, tools="none")
    for other in ({"option": ["temperature=1", "seed=1"]}, {"option": ["temperature=0.5", "seed=1"], "tools": "code"}):
        with pytest.raises(Conflict):
            command(**other)
    assert len(provider.requests) == 1


def test_a_run_stops_at_its_cost_limit_and_resumes(command, provider, tmp_path, capsys):
    provider.script = in_turn("@chat step", "@chat finish")
    with pytest.raises(Fault, match=r"3 of 4 trials have no score.*would not cover another trial, with \$3.00 spent"):
        command(trials=4, prices=PRICES, cost_limit=3.5)  # the first call costs a dollar
    assert "$3.00 spent" in capsys.readouterr().err
    assert [agent["dollars"] for name in ("result.json", "error.json") for agent in agents(tmp_path, name)] == [2]
    command(trials=4, prices=PRICES, cost_limit=10)
    assert (len(agents(tmp_path)), len(provider.requests)) == (4, 8)


def test_a_trial_that_the_cost_limit_keeps_from_starting_leaves_no_error(command, tmp_path):
    with pytest.raises(Fault, match="cost limit"):
        command(trials=3, prices=PRICES, cost_limit=1.5)
    assert (len(agents(tmp_path)), agents(tmp_path, "error.json")) == (1, [])


def test_a_resume_does_not_take_a_busy_provider_for_the_same_model(command, provider, capsys):
    command()
    provider.greeting = Failure(503)
    command()
    assert "may not be of what is served now" in capsys.readouterr().err
    with pytest.raises(Unavailable, match="still serves the same model"):
        command(trials=2)
    assert len(provider.requests) == 1


def test_a_finished_run_is_not_taken_for_that_of_another_endpoint_which_fails(command, provider, monkeypatch):
    command()
    monkeypatch.setenv("SCRIPTED_BASE_URL", f"{provider.url}/elsewhere/v1")
    provider.greeting = Failure(404)
    with pytest.raises(Conflict, match="endpoint"):
        command()


def test_the_users_limit_on_retries_holds(command, provider):
    provider.script = in_turn(Raw({"error": {"message": "Busy."}}))  # which the provider's own client does not retry
    with pytest.raises(Fault, match="Busy"):
        command(option=["max_retries=0"])
    assert len(provider.requests) == 1


def test_a_cost_limit_needs_a_provider_that_counts_tokens(command, provider):
    provider.greeting = Raw({"id": "c", "model": "model", "choices": [says("OK")]})
    with pytest.raises(NotReady, match="reports no token counts"):
        command(prices=PRICES, cost_limit=1)


def test_a_dry_run_needs_no_key_and_leaves_nothing(command, provider, short_task, tmp_path, capsys):
    command("gauntlet-14x14-s14001", short_task, model="openai/gpt-4o", trials=2, prices=PRICES, dry_run=True)
    printed = capsys.readouterr().out
    low, high = (
        int(n.replace(",", "")) for n in re.search(r"s14001, trial 2: (\S+) to (\S+) tokens", printed).groups()
    )
    assert low < 1_500_000 < high
    assert ("Trials to play: 4." in printed, "$" in printed, (tmp_path / "out").exists()) == (True, True, False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"option": ["temprature=1"]}, "temprature is not one of .* did you mean temperature"),
        ({"option": ["temperature"]}, "KEY=VALUE"),
        ({"option": ["temperature=hot"]}, "cannot be 'hot': input should be a valid number"),
        ({"option": ["temperature=NaN"]}, "0 or more"),
        ({"option": ["max_tokens=0"]}, "1 or more"),
        ({"option": ["reasoning_effort=lots"]}, "'low'"),
        ({"option": ["seed=1", "seed=2"]}, "twice"),
        ({"tools": "python"}, "none or code"),
        ({"cost_limit": 5}, "needs the model's prices"),
        ({"cost_limit": 0, "prices": PRICES}, "more than 0"),
        ({"prices": "input=3"}, "output is missing"),
        ({"prices": "input=3,output=-1"}, "'output=-1' does not fit"),
        ({"model": None, "player": "nop", "tools": "code"}, "--tools goes with --model"),
    ],
)
def test_a_bad_flag_stops_the_run_before_any_call(command, provider, flags, cause):
    with pytest.raises(BadInput, match=cause):
        command(**flags)
    assert provider.greetings == []


@pytest.mark.parametrize(("content", "cause"), [(b" \n", "is empty"), ("Café".encode("latin-1"), "UTF-8")])
def test_an_unfit_system_prompt_is_refused(tmp_path, content, cause):
    (tmp_path / "prompt").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_options([], tmp_path / "prompt")


def test_an_option_is_read_as_its_setting_needs_and_a_header_is_not_recorded():
    options = ["reasoning-effort=none", "stop_seqs=a,b", 'extra_body={"min_p": 0.1}', 'extra_headers={"Key": "sk-1"}']
    assert recorded(read_options(options)) == {
        "reasoning_effort": "none",
        "stop_seqs": ["a", "b"],
        "extra_body": {"min_p": 0.1},
        "extra_headers": ["Key"],
    }


def test_cached_tokens_cost_as_much_as_input_unless_priced():
    prices = read_prices("input=$3, output=15")
    assert (prices.input_cache_read, prices.input_cache_write) == (3, 3)
