"""Long messages are read in another process, which may fail."""

import asyncio
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

import planproof
from planproof_chat import reader
from planproof_chat.conversation import read
from planproof_core.gauntlet.terms import Roster
from tests.processes import wait_until_gone

ROSTER = Roster(("ada",), ("law",), planner=False)
TEXT = "Let me think about Zoë first. \ud800\n" * 200 + "@chat step 2"


def readers_of(parent):
    return [child for child in parent.children() if reader.__name__ in child.cmdline()]


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_a_process_that_fails_gives_no_message_and_is_replaced(mishap, monkeypatch):
    def ask():
        return asyncio.run(apart.read(TEXT, ROSTER, "id"))[0]

    monkeypatch.setattr(reader, "_SECONDS", 120.0)
    others = readers_of(psutil.Process())
    with closing(reader.Reader()) as apart:
        assert ask() == read(TEXT, ROSTER, "id")
        (child,) = set(readers_of(psutil.Process())) - set(others)
        child.send_signal(mishap)
        with monkeypatch.context() as patch:
            patch.setattr(reader, "_SECONDS", 0.05)
            assert ask() is None
        assert ask() == read(TEXT, ROSTER, "id")
    assert readers_of(psutil.Process()) == others


def test_the_process_ends_with_a_chat_that_is_killed():
    chat = f"""
import asyncio, {reader.__name__} as reader, planproof_core.gauntlet.terms as terms
asyncio.run((apart := reader.Reader()).read("", terms.{ROSTER!r}, ""))
input("started\\n")
"""
    with subprocess.Popen([sys.executable, "-c", chat], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = readers_of(psutil.Process(parent.pid))
        parent.kill()
    wait_until_gone(child.pid)


@pytest.mark.parametrize("seconds", [120.0, 0.0], ids=["working", "failing"])
def test_a_served_game_answers_a_long_message_as_a_local_one_does(running, monkeypatch, seconds):
    monkeypatch.setattr(reader, "_SECONDS", seconds)
    task = "gauntlet-6x6-s6003"
    with running.connect(running.new_game(task, clock_seconds=0)) as served:
        reply = served.send(TEXT)
    assert reply == planproof.open_game(task, clock_seconds=0).send(TEXT) and reply.outcome.week == 2
