import subprocess
import sys

import pytest

from planproof.cli import main
from planproof.version import __version__

SLOW = {"typer", "rich", "pydantic", "numpy", "grpc_status", "planproof_core.gauntlet.outcome"}


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["planproof", *arguments])
        try:
            main()
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def imported_by(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "planproof", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_version_and_help_import_no_library(flag):
    assert not imported_by(flag) & (SLOW | {"grpc"})


def test_chat_imports_nothing_slow_but_grpc(running, small_game_path, monkeypatch):
    monkeypatch.setenv("PLANPROOF_SERVER", running.chat_address)
    monkeypatch.setenv("PLANPROOF_GAME_TOKEN", running.new_game(small_game_path))
    assert imported_by("chat", "@chat board") & (SLOW | {"grpc"}) == {"grpc"}


@pytest.mark.parametrize("arguments", [["--help"], ["chat", "--help"], ["games", "prune", "--help"]])
def test_help_shows_a_flag_as_taking_no_value(command, arguments):
    status, out, _ = command(*arguments)
    assert (status, "--help" in out, "<bool>" in out) == (0, True, False)


def test_version_prints_one_line(command):
    assert command("--version") == (0, f"planproof {__version__}\n", "")


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["chat"], ["chat", "hello", "--request-id"]])
def test_a_wrong_command_line_exits_with_2(command, arguments):
    assert command(*arguments)[0] == 2


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        (["-", "@chat", "step", "--request-id", "a"], ("- @chat step", "a")),
        (["--request-id=a=b", "--bold", "-x"], ("--bold -x", "a=b")),
        (["--", "--help", "--request-id", "a"], ("--help --request-id a", "")),
    ],
)
def test_chat_takes_every_word_but_its_own_flags_as_text(command, monkeypatch, arguments, sent):
    monkeypatch.setattr("planproof.cli.chat._reply_to", lambda *given: given)
    assert command("chat", *arguments) == (0, f"{sent}\n", "")


def test_a_client_needs_no_module_that_windows_lacks(running, small_game_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"]))
import planproof
print(planproof.connect(*sys.argv[1:]).send("@chat step").outcome.week)
"""
    command = [sys.executable, "-c", script, running.chat_address, running.new_game(small_game_path)]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "1\n"
