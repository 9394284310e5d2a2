"""What `run --model` reports against what its provider billed, and what a resume learns from its first call."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS
from tests.suites import in_process
from tests.toolkit.integrations.inspect.scripted import HANG, MODEL, Failure, Raw, in_order, in_turn, says

SEED = int(os.environ.get("SEED") or 0)
PRICES = {"input": 3000, "cached": 300, "output": 15000}  # so that a call costs $0.342
RUN = ["run", PUBLIC_TASKS[0], "--model", MODEL, "--prices", ",".join(f"{k}={v}" for k, v in PRICES.items())]
GAME = in_turn("@chat step", says("@chat step", reasoning_content="Wait."), "@chat finish")


@pytest.fixture
def cli(monkeypatch, capsys):
    return in_process(monkeypatch, capsys)


def check_report(cli, provider, tmp_path):
    assert cli("report", "out", "--out", "report", "--seconds", 0, "--no-references")[0] == 0
    (row,) = json.loads((tmp_path / "report/report.json").read_text())["leaderboard"]
    for cost, bill in ((row["cost"], provider.bill), (row["cost"]["checks"], provider.greeting_bill)):
        assert Counter({kind: cost[f"{kind}_tokens"] or 0 for kind in bill}) == bill
        counts = {**bill, "input": bill["input"] - bill["cached"]}
        assert cost["dollars"] == pytest.approx(sum(counts[kind] * each for kind, each in PRICES.items()) / 1e6)
    return row


def test_an_error_and_a_cost_stop_are_counted_and_a_new_model_is_refused(cli, provider, tmp_path, monkeypatch):
    provider.script = in_order("@chat step", Failure(400), "@chat step", "@chat step", "@chat finish")
    assert [cli(*RUN, "--out", "out", *flags)[0] for flags in ([], ["--cost-limit", 1], [], [])] == [2, 2, 0, 0]
    assert check_report(cli, provider, tmp_path)["cost"]["dollars"] == pytest.approx(4 * 0.342)

    provider.greeting = Raw({"id": "c", "object": "chat.completion", "model": "next", "choices": [says("OK")]})
    status, said = cli(*RUN, "--out", "out")
    assert (status, "served model: model-0613 against next" in said) == (2, True)
    monkeypatch.setenv("SCRIPTED_BASE_URL", provider.url + "/other/v1")
    status, said = cli(*RUN, "--out", "out")
    assert (status, "endpoint: " in said) == (2, True)


@pytest.mark.long
def test_the_bill_is_matched_through_random_errors_signals_and_cost_stops(cli, provider, tmp_path):
    """Before a signal the provider stops replying, since nobody can count a reply that is still on its way."""
    chance, stalled, events = random.Random(SEED), threading.Event(), Counter()

    def script(messages):
        if stalled.is_set() or (draw := chance.random()) < 0.05:
            stalled.set()
            return HANG
        return Failure(400) if draw < 0.12 else Failure(503) if draw < 0.17 else GAME(messages)

    provider.script, status = script, None
    while status != 0:
        assert events.total() < 60
        stalled.clear()
        limit = ["--cost-limit", str(chance.uniform(0.5, 5))] if chance.random() < 0.4 else []
        command = [sys.executable, "-m", "planproof", *RUN, "--out", "out", "--trials", "20", "--jobs", "3", *limit]
        command = ["env", "--default-signal=INT", *command]  # a shell has its background jobs ignore SIGINT
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as worker:
            while worker.poll() is None and not stalled.wait(0.1):
                pass
            if stalled.is_set():
                time.sleep(3)  # for the last replies to arrive
                worker.send_signal(sent := chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]))
            said, status = worker.communicate(timeout=120)[1], worker.returncode
        events[sent.name if stalled.is_set() else "cost stop" if "cost limit" in said else f"status {status}"] += 1
    row = check_report(cli, provider, tmp_path)
    print(events, provider.bill, row["cost"])
    assert (row["scores"]["trials"], row["errors"], row["damaged"]) == (20, 0, 0)
