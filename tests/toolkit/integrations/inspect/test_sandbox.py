"""Our sandbox as Inspect's: its files, its bridge, and the tools that Inspect puts into it."""

import os

import inspect_ai
import pytest
from inspect_ai.agent import sandbox_agent_bridge
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.util import SandboxTimeoutError, sandbox

from planproof.harness.sealing import choose_sandbox
from planproof.integrations.inspect.sandbox import environment
from tests.toolkit.integrations.inspect.sessions import solver_of

ASK = """
import json, urllib.request
body = json.dumps({"model": "inspect", "messages": [{"role": "user", "content": "Hello"}]}).encode()
url = "http://localhost:13131/v1/chat/completions"
request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"])
"""


@pytest.fixture(params=["bubblewrap", pytest.param("docker", marks=pytest.mark.docker)])
def spec(request):
    return choose_sandbox(request.param)


def evaluated(work, where, folder):
    answer = ModelOutput.from_content("mockllm", "Bridged")
    answer.usage = ModelUsage()  # or Inspect would fetch a tokenizer
    model = get_model("mockllm/model", custom_outputs=[answer])
    task = inspect_ai.Task([Sample("Go")], solver=solver_of(work), sandbox=where)
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(folder), display="none")
    return log


def test_files_commands_and_time_limits_work_as_inspect_documents(spec, tmp_path):
    (tmp_path / "ours").write_text("ours")

    async def work():
        await sandbox().write_file("notes/a b", data := os.urandom(1 << 20))
        done = await sandbox().exec(["sh", "-c", 'cp "a b" "$TO"'], cwd="notes", env={"TO": "/tmp/copy"}, user="root")
        assert done.success and await sandbox().read_file("/tmp/copy", text=False) == data
        assert (await sandbox().exec(["ln", "-s", f"{tmp_path}/ours", "link"])).success
        with pytest.raises(FileNotFoundError):
            await sandbox().read_file("link")
        with pytest.raises(PermissionError):
            await sandbox().write_file("/usr/bin/new", "")
        with pytest.raises(SandboxTimeoutError):
            await sandbox().exec(["sleep", "600"], timeout=0)

    log = evaluated(work, environment(spec), tmp_path / "logs")
    assert log.status == "success", log.error.traceback
    assert inspect_ai.log.read_eval_log(log.location).eval.sandbox == environment(spec)


@pytest.mark.long
def test_a_program_with_no_network_reaches_the_model_through_the_bridge(spec, tmp_path):
    async def work():
        async with sandbox_agent_bridge():
            wait = "until 2>/dev/null : > /dev/tcp/localhost/13131; do sleep 0.1; done"
            done = await sandbox().exec_remote(["bash", "-c", f'{wait}; python -c "$0"', ASK], stream=False)
        assert done.stdout == "Bridged\n", done.stderr

    log = evaluated(work, environment(spec), tmp_path)
    assert log.status == "success", log.error.traceback
