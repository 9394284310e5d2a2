import json
import subprocess
import sys
import time
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ModelAPI, get_model
from tenacity import wait_none

from planproof.benchmarks.allocbench.task_writer import oracle_source
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import task_of
from planproof.benchmarks.gauntlet.local_game import prove
from planproof.benchmarks.gauntlet.trial_folder import read_result
from planproof.harness.conversationfile import read_conversation
from planproof.harness.records import AgentRecord, ErroredTrial
from planproof.harness.sealing import choose_sandbox
from planproof.harness.trial_loop import Run, play_all
from planproof.integrations.inspect.agent import ModelAgent, ModelConfig
from planproof.integrations.inspect.model_session import ModelSession
from planproof.integrations.inspect.provider import open_model
from planproof.integrations.inspect.sample_trial import Scaffold
from planproof.integrations.inspect.settings import recorded
from planproof_core.gauntlet.log import Settings
from tests.short_task import write_short_task
from tests.toolkit.integrations.inspect.scripted import MODEL, in_order
from tests.toolkit.integrations.inspect.sessions import AGENT, solver_of, user

SAMPLE_TASK = Path(__file__).parents[3] / "samples/allocation/task"


@pytest.fixture(autouse=True)
def never_a_real_provider(no_real_provider):
    """Also in the tests that start no scripted one."""


@pytest.fixture
def clock(provider, monkeypatch):
    """Lets a scripted reply take minutes, with no wait."""
    monkeypatch.setattr(time, "monotonic", provider.clock)


@pytest.fixture
def agent_of(tmp_path):
    """A model with our own loop, as `planproof run` makes it."""

    def call(model=MODEL, benchmark="gauntlet", *, clock=300, code=False, token_limit=None, **options):
        config = ModelConfig(model, GenerateConfig(**options), tmp_path / "out", token_limit=token_limit)
        config.connect()
        return ModelAgent(config, benchmark, clock, Scaffold(sandbox=choose_sandbox() if code else None), {})

    return call


@pytest.fixture
def sit(provider, tmp_path):
    """Plays trials of one task, as `planproof run` does. Returns how each ended."""

    def call(benchmark, agent, task, trials=1):
        run = Run(benchmark, agent)
        planned = [(run, trial) for trial in run.plan([task], trials, tmp_path / "out")]
        return [ended for _, ended in play_all(planned, trials)]

    return call


@pytest.fixture
def play(sit, agent_of, provider, small_game):
    """A scripted model at the small game. Returns its result.json, or its error."""

    def call(script, *, clock=300, planner=False, token_limit=None, trials=1, model=MODEL, code=False, **options):
        provider.script = script
        player = agent_of(model, clock=clock, code=code, token_limit=token_limit, **options)
        ended = sit(Gauntlet(Settings(planner, clock)), player, task_of(small_game), trials)
        ended = [end if isinstance(end, ErroredTrial) else read_result(end.folder) for end in ended]
        return ended if trials > 1 else ended[0]

    return call


@pytest.fixture
def sent(tmp_path):
    """The messages that reached the one game that was played."""

    def call():
        [transcript] = tmp_path.rglob("transcript.jsonl")
        return [json.loads(line)["message"] for line in transcript.read_text().splitlines()]

    return call


@pytest.fixture
def kept(tmp_path):
    """The one conversation that was kept."""

    def call():
        [path] = tmp_path.rglob("conversation.json")
        return read_conversation(path.parent)

    return call


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(ModelAPI, "retry_wait", lambda self: wait_none())


@pytest.fixture(scope="session")
def best_orders(small_game):
    """One message that plays the small game's optimum."""
    names = [founder.name for founder in small_game.instance.founders]
    schedule = sorted(prove(small_game.instance).schedule, key=lambda booking: booking.start)
    lines = [f"@chat drop {name}" for name in names if all(booking.founder != name for booking in schedule)]
    for gatekeeper in small_game.instance.gatekeepers:
        queue = [booking.founder for booking in schedule if booking.gatekeeper == gatekeeper]
        lines += [f"@chat queue {gatekeeper} strict {' '.join(queue)}"] * bool(queue)
    return "\n".join(lines)


@pytest.fixture
def short_task(tmp_path):
    """An AllocBench task with two hidden cases."""
    return write_short_task(tmp_path / "task")


@pytest.fixture(scope="session")
def write_the_oracle():
    """The shell command of a model that has found the short task's policy."""
    return f"cat > allocator/solve.py <<'END'\n{oracle_source(read_task(SAMPLE_TASK).policy)}\nEND"


@pytest.fixture
def evaluate(provider, tmp_path):
    """Inspect in this process. Returns the log."""

    def call(task, task_args, **options):
        model = get_model(MODEL, memoize=False)
        logs = inspect_ai.eval(
            task, model, task_args=task_args, log_dir=str(tmp_path / "logs"), display="none", **options
        )
        return logs[0]

    return call


@pytest.fixture
def inspect_cli(provider, tmp_path):
    """The real `inspect eval`. Returns its log's text."""

    def call(task, *arguments):
        command = [Path(sys.executable).with_name("inspect"), "eval", task, "--model", MODEL, "--display", "plain"]
        command += ["--log-dir", "logs", "--log-format", "json", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr
        [log] = (tmp_path / "logs").glob("*.json")
        assert json.loads(log.read_text())["status"] == "success", done.stdout
        return log.read_text()

    return call


@pytest.fixture
def start(provider, tmp_path):
    def call(model, *replies, spending=None, **options):
        provider.script, config = in_order(*replies), GenerateConfig(**{"max_retries": 1} | options)
        record = AgentRecord(**vars(AGENT) | {"settings": recorded(config)})
        return ModelSession(open_model(model, config), record, [user("Play.")], spending, folder=tmp_path)

    yield call
    assert provider.refused == []


@pytest.fixture
def in_eval(tmp_path):
    """Runs a function as the solver of one sample. Returns the text of the log."""

    def call(model, play):
        task = inspect_ai.Task([Sample("Play.")], solver=solver_of(play))
        [log] = inspect_ai.eval(task, model, log_dir=str(tmp_path / "logs"), display="none")
        assert log.status == "success", log.error
        stored = inspect_ai.log.read_eval_log(log.location, resolve_attachments=True)
        return json.dumps(stored.model_dump(), default=str)

    return call
