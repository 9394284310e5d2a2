"""`planproof run --agent` on secret tasks: what the command can reach, and what stops the run beforehand."""

import json
import os
from pathlib import Path

import pytest

import planproof
import planproof_core
from planproof.benchmarks.allocbench.task_writer import oracle_source
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.gauntlet.prompts import command_instruction
from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.sealing import check_visible, choose_sandbox
from planproof.harness.trial_reader import find_trials, read_trials
from planproof_core.errors import BadInput, NotFound
from tests.short_task import write_short_task
from tests.suites import in_process

KINDS = ["bubblewrap", pytest.param("docker", marks=pytest.mark.docker)]
GAME = "gauntlet-6x6-s6003"
SECRET = "5ec2e7" * 6
# Searches by path, by name and by content, in files and in every process's surroundings.
SEARCH = """
for path in "$@" "$OLDPWD/suite" ../suite; do test -e "$path" && echo "FOUND $path"; done
find / \\( -path /proc -o -path /sys -o -path /usr/share -o -path /usr/lib -o -name site-packages \\) -prune \\
  -o \\( -name policy.json -o -name game.json -o -name .secret -o -name rules.py -path '*planproof*' \\) \\
  -printf 'FOUND %p\\n' 2>/dev/null
cat /proc/[0-9]*/environ 2>/dev/null | grep -aqE '5ec2e[7]' && echo "FOUND the secret"
for module in planproof.benchmarks planproof_core.gauntlet.game planproof_core.allocbench planproof_sim; do
  python -c "import $module" 2>/dev/null && echo "FOUND $module"
done
echo "key: $PROVIDER_KEY"
"""
CLIENT = """
import planproof
with planproof.connect() as game:
    reply = game.send("@chat briefing")
    print(isinstance(reply, planproof.Reply), reply.outcome.effects[0].founders[0].name)
    game.send("@chat step", "once")
    try:
        game.send("@chat finish", "once")
    except planproof.PlanproofError as error:
        print(type(error).__name__)
"""


@pytest.fixture
def task(tmp_path):
    return write_short_task(tmp_path / "suite/task", public=False)


@pytest.fixture
def agent(tmp_path):
    (tmp_path / "agent").mkdir()
    return tmp_path / "agent"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: in_process(monkeypatch, capsys)("run", "--out", "out", *flags)


def trials(label):
    found = read_trials(find_trials([Path("out")], BENCHMARKS), BENCHMARKS)
    return {trial.conditions.benchmark: trial for trial in found if trial.agent.name == label}


def printed(trial):
    return (trial.folder / "agent.log").read_text()


@pytest.mark.parametrize("kind", KINDS)
def test_a_command_that_searches_finds_nothing_and_finds_what_is_planted(run, task, agent, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("PLANPROOF_TASK_SECRET", SECRET)
    monkeypatch.setenv("PROVIDER_KEY", "its own")
    (task.parent / ".secret").write_text(SECRET)
    (agent / "search.sh").write_text(SEARCH)
    wanted = task, task.parent / ".secret", tmp_path / "out", os.environ["PLANPROOF_CACHE"], planproof_core.__file__
    flags = "--agent", f"sh {agent}/search.sh {' '.join(map(str, wanted))}", "--mount", agent, "--sandbox", kind
    assert run(GAME, "--player", "nop")[0] == 0
    status, said = run(task, GAME, *flags, "--label", "seeker")
    assert status == 0, said
    assert [(printed(trial), trial.agent.isolated) for trial in trials("seeker").values()] == [
        ("key: its own\n", True)
    ] * 2

    monkeypatch.setattr("planproof.harness.sealing._check_mount", lambda *_: None)
    status, said = run(task, *flags, "--mount", task, "--label", "planted")
    assert (status, f"can see {task}" in said) == (2, True)
    monkeypatch.setattr("planproof.harness.sealing._check_view", lambda *_: None)
    run(task, *flags, "--mount", task, "--label", "planted")
    assert f"FOUND {task}/private/policy.json" in printed(trials("planted")["allocbench"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_sealed_command_plays_both_benchmarks_from_a_clean_hand_over(run, task, agent, kind):
    solver = oracle_source(read_task(task).policy)
    for left in ("allocator/solve.py", "allocator/other.py", ".notes"):
        (task / "workspace" / left).write_text(solver)
    (agent / "solve.py").write_text(solver)
    (agent / "client.py").write_text(CLIENT)
    (agent / "play.sh").write_text(f"""
        cat "$PLANPROOF_PROMPT_FILE" > /tmp/prompt
        if [ $PLANPROOF_BENCHMARK = gauntlet ]; then
          python {agent}/client.py; echo '@chat board' | chat - > /dev/null; planproof chat --request-id 1 @chat finish
        else
          find . -type f | sort; grep -c POLICY allocator/solve.py; grep -h 'You have' README.md
          cp {agent}/solve.py allocator; mkdir -p $(printf d/%.0s $(seq 1500))
        fi > /tmp/printed
        python -c 'import json; print(json.dumps([open("/tmp/" + name).read() for name in ("prompt", "printed")]))'
    """)
    flags = "--agent", f"sh {agent}/play.sh", "--mount", agent, "--sandbox", kind, "--clock", 900, "--label", "mine"
    status, said = run(task, GAME, *flags)
    assert status == 0, said
    game, solved = trials("mine")["gauntlet"], trials("mine")["allocbench"]
    prompt, saw = json.loads(printed(game))
    assert (prompt, saw.split()[:3], game.measures.messages) == (
        command_instruction(900),
        ["True", "ada", "Conflict"],
        4,
    )
    assert "NPV" in saw
    prompt, saw = json.loads(printed(solved))
    assert saw.split()[:5] == ["./CONTRACT.md", "./README.md", "./allocator/solve.py", "./try_archive.py", "0"]
    assert (solved.passed, "You have 15 minutes," in saw, "You have 15 minutes," in prompt) == (True, True, True)


def test_nop_submits_the_blank_solver_whatever_was_left_in_the_workspace(run, task):
    (task / "workspace/allocator/solve.py").write_text(oracle_source(read_task(task).policy))
    assert run(task, "--player", "nop")[0] == 0
    assert trials("nop")["allocbench"].measures.score == 0


@pytest.mark.parametrize(("public", "flag", "isolated"), [(True, "--sealed", True), (False, "--unsealed", False)])
def test_the_default_can_be_overridden_and_the_record_says_so(run, tmp_path, public, flag, isolated):
    task = write_short_task(tmp_path / "task", public=public)
    assert run(task, "--agent", f"rm -r allocator; ls {task}", flag, "--label", "mine")[0] == 0
    trial = trials("mine")["allocbench"]
    assert (trial.agent.isolated, "private" not in printed(trial)) == (isolated, isolated)


def test_a_missing_mount_or_sandbox_stops_the_run_with_one_line(run, task, tmp_path, monkeypatch):
    status, said = run(task, "--agent", "true", "--mount", "nowhere")
    assert (status, said.count("\n"), "--mount nowhere does not exist" in said) == (2, 1, True)
    monkeypatch.setenv("PATH", str(tmp_path))
    status, said = run(task, "--agent", "true", "--sandbox", "none")
    assert (status, said.count("\n"), "apt-get install bubblewrap" in said, "--unsealed" in said) == (2, 1, True, True)
    assert ("--sandbox none" in said, Path("out").exists()) == (False, False)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("KEY=1 sh {agent}/go.sh --fast", "add --mount {agent},"),
        ("timeout 9 python3 agent/go.sh", "add --mount {agent} and name it as {agent}/go.sh"),
        ("{agent}/go.sh", "add --mount {agent},"),
        ("no-such-agent --fast", "no-such-agent, which does not exist"),
    ],
)
def test_a_command_that_is_not_visible_is_told_what_to_mount(agent, monkeypatch, command, advice):
    monkeypatch.chdir(agent.parent)
    (agent / "go.sh").touch()
    with pytest.raises(NotFound, match=advice.format(agent=agent)):
        check_visible(choose_sandbox(), command.format(agent=agent))


def test_a_script_beside_the_tasks_is_told_to_mount_the_file_alone(agent):
    (script := agent / "go.sh").touch()
    hidden = [agent / "suite"]
    with pytest.raises(NotFound, match=f"add --mount {script},"):
        check_visible(choose_sandbox(hidden=hidden), f"sh {script}")
    assert check_visible(choose_sandbox(mounts=[script], hidden=hidden), f"sh {script}") is None


def test_shell_syntax_and_arguments_are_not_taken_for_missing_programs(task):
    spec = choose_sandbox()
    for command in (f"cat {task}", "case $A in *) ;; esac", "(cd /; ls)", "f() { :; }; f", "python -c '\n'", "$GO"):
        assert check_visible(spec, command) is None


@pytest.mark.parametrize("held", ["task", "game", "secret", "trial", "planproof"])
def test_a_mount_that_holds_what_is_hidden_is_refused_though_this_run_never_names_it(agent, small_game_path, held):
    (deep := agent / "old/stuff").mkdir(parents=True)
    if held == "task":
        write_short_task(deep / "task")
    elif held == "game":
        (deep / "renamed.json").write_text(small_game_path.read_text(), encoding="utf-16")
    elif held == "secret":
        (deep / ".secret").write_text(SECRET + "\n")
    elif held == "trial":
        (game := planproof.open_game(GAME)).finish()
        game.save(deep / "trial")
    else:
        (deep / "planproof_core").mkdir()
    with pytest.raises(BadInput, match=f"--mount {agent} holds.*{deep}"):
        choose_sandbox(mounts=[agent])


def test_a_mount_that_leads_to_what_is_hidden_is_refused(task, agent, tmp_path):
    (task / "private/oracle").mkdir()
    (tmp_path / "link").symlink_to(task)
    for mount, hidden in [
        (task / "private/oracle", []),
        (tmp_path / "link", []),
        (agent, [agent / "runs/not-yet-made"]),
        (Path(os.environ["PLANPROOF_CACHE"]), []),
        (Path("/proc/self"), []),
    ]:
        with pytest.raises(BadInput, match="mount a folder that holds only the agent"):
            choose_sandbox(mounts=[mount], hidden=hidden)


def test_a_mounted_environment_whose_python_is_elsewhere_is_told_to_mount_that(agent, tmp_path):
    for folder in (agent / "venv/bin", tmp_path / "python/bin"):
        folder.mkdir(parents=True)
    (tmp_path / "python/bin/python3").touch()
    (agent / "venv/bin/python").symlink_to(tmp_path / "python/bin/python3")
    with pytest.raises(NotFound, match=f"add --mount {tmp_path}/python"):
        choose_sandbox(mounts=[agent])
    assert len(choose_sandbox(mounts=[agent, tmp_path / "python"]).mounts) == 2
