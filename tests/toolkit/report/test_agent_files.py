"""A conversation, a log and a submission on a trial's page, whatever state their files are in."""

import html
import json
import os
import shutil
from dataclasses import replace

import pytest

from planproof.benchmarks.gauntlet.replay.page_content import ShownTurn, weeks_of
from planproof.benchmarks.gauntlet.trial_folder import read_transcript, save_error
from planproof.benchmarks.registry import BENCHMARKS
from planproof.report import agent_files
from planproof.report.agent_files import Part, Step
from planproof.report.folded_text import Folds
from planproof.report.site import build_shareable_report
from tests.toolkit.report.test_harbor import harbor_trial
from tests.toolkit.report.trials import VERDICT, converse, ran, report, rewrite, save, submit


def page_of(folder):
    """The text of its page, with that of the page's scripts."""
    found = report(folder, out=(out := folder.parent / "out"), seconds=0)
    (trial,) = (*found["trials"], *found["verdicts"], *found["errors"])
    return html.unescape("".join(path.read_text() for path in out.glob(trial["page"].replace(".html", ".*"))))


def tear(path, before):
    path.write_bytes(path.read_bytes().partition(before)[0])


DAMAGE = {  # each cause, how to bring it about, and what is still shown
    "There is no conversation.json": (lambda t: (t / "conversation.json").unlink(), "logged"),
    "conversation.json is empty": (lambda t: (t / "conversation.json").write_text(""), "logged"),
    "It is shown up to there": (lambda t: tear(t / "conversation.json", b"cond output"), "first output"),
    "is not UTF-8": (lambda t: (t / "conversation.json").write_bytes(b"\x89PNG\xff\xff"), "logged"),
    "needs a newer": (lambda t: rewrite(t / "conversation.json", format="planproof.conversation/2"), "logged"),
    "no list of messages": (lambda t: rewrite(t / "conversation.json", messages=7), "logged"),
    "Message 2 of conversation.json is damaged": (lambda t: converse(t, {"role": 7}, *ran("ls", "kept")), "kept"),
    "bytes, too many to show. Read": (lambda t: os.truncate(t / "conversation.json", 1 << 30), "logged"),
    "bytes, too many to show, so its middle": (lambda t: os.truncate(t / "agent.log", 1 << 30), "logged"),
    "21 messages, too many": (lambda t: converse(t, *ran("a", "b") * 9, *ran("a", "the end")), "Reply 10"),
    "binary, not text": (lambda t: converse(t, *ran("cat", "\0\ud800 kept")), "�� kept"),
    "nested too deeply": (lambda t: converse(t, *ran("ls", json.loads("[" * 600 + "]" * 600))), "logged"),
    "Is a directory": (lambda t: (t / "attempt-1.log").mkdir(), "second output"),
    "There is no submission.tar.gz": (lambda t: (t / "submission.tar.gz").unlink(), "second output"),
    "submission.tar.gz is damaged": (lambda t: os.truncate(t / "submission.tar.gz", 50), "second output"),
    "more than a submission may": (lambda t: submit(t, {"solve.py": b"kept", "big": bytes(9 << 20)}), "kept"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_file_is_named_and_the_rest_of_the_page_is_whole(tmp_path, monkeypatch, cause):
    monkeypatch.setattr(agent_files, "MOST_MESSAGES", 10)
    monkeypatch.setattr(agent_files, "MOST_LOG_BYTES", 1000)
    (trial := tmp_path / "a").mkdir()
    model = {"name": "m", "kind": "model", "isolated": True, "can_run_code": True}
    rewrite(shutil.copyfile(VERDICT, trial / "verdict.json"), agent_record=model)
    submit(converse(trial, *ran("ls", "first output"), *ran("ls", "second output")), {"solve.py": b"pass"})
    (trial / "agent.log").write_text("logged")
    damage, kept = DAMAGE[cause]
    damage(trial)
    page = page_of(trial)
    assert cause in page and kept in page and "ignores pools" in page


def test_a_long_conversation_leaves_its_page_small_and_loses_no_text(tmp_path, small_game):
    outputs = [f"output {number}\n" * 1000 for number in range(300)]
    trial = converse(save(tmp_path / "a", small_game), *(each for text in outputs for each in ran("work", text)))
    page = page_of(trial)
    assert all(f"output {number}\n" in page or f"output {number}\\n" in page for number in range(300))
    (path,) = tmp_path.glob("out/replays/*.html")
    assert path.stat().st_size < sum(map(len, outputs)) / 7


@pytest.mark.parametrize("text", ["x" * 450_000, "a line\n" * 70_000 + "the end", "\n" * 300_000 + "x"])
def test_the_pieces_of_a_very_long_text_make_the_whole(text):
    pieces = (folds := Folds()).fold(text).pieces
    scripts = [json.loads(script[script.index("[") : -3]) for script in folds.scripts()]
    kept = iter(piece for script in scripts for piece in script)
    assert "".join(next(kept) if piece.place else piece.text for piece in pieces) == text


def test_long_texts_are_as_private_as_their_page_and_go_with_it(tmp_path, small_game):
    secret = converse(save(tmp_path / "a", replace(small_game, secret=True)), *ran("ls", "hush\n" * 50_000))
    save_error(secret, "Down.")
    assert "⚠ Secret" in page_of(secret) and "⚠ Secret" in (tmp_path / "out/index.html").read_text()
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob("out/replays/*")] == [0, 0]
    (tmp_path / "out/regret-cache.sqlite").unlink()
    build_shareable_report([secret], BENCHMARKS, tmp_path / "out")
    assert not (tmp_path / "out/replays").exists()


def test_a_harbor_agents_trajectory_log_and_solver_are_shown_but_no_link_is_followed(tmp_path):
    trial = harbor_trial(tmp_path / "alloc")
    shutil.copy(VERDICT, trial / "verifier/trial")
    call = {"tool_call_id": "1", "function_name": "edit", "arguments": {"path": "a.py", "text": "one\ntwo"}}
    step = {"source": "agent", "message": [{"type": "text", "text": "Editing."}], "reasoning_content": "Why not."}
    step |= {"tool_calls": [call], "observation": {"results": [{"content": "Edited."}]}}
    (tmp_path / "mine.txt").write_text("the reader's own")
    for folder in (trial / "agent", trial / "artifacts/workspace/allocator"):
        folder.mkdir(parents=True)
        (folder / "link.txt").symlink_to(tmp_path / "mine.txt")
        os.mkfifo(folder / "pipe.txt")
        (folder / "real.txt").write_text(f"in {folder.name}.")
    (trial / "agent/trajectory.json").write_text(json.dumps({"steps": [step]}))
    page = page_of(trial)
    for shown in ("Editing.", "Why not.", "path: a.py\ntext: one\ntwo", "Edited.", "in agent.", "in allocator."):
        assert shown in page
    assert "the reader's own" not in page


def test_a_step_is_placed_by_what_came_back_or_by_a_plain_chat_command(tmp_path, small_game):
    said, _ = read_transcript(save(tmp_path, small_game, ["@chat step"] * 6))
    turns = [ShownTurn(week, week + 1, *pair, False, "") for week, pair in enumerate(said)]
    steps = [
        Step(1, 1, parts=[Part("told", said[0][1])]),
        Step(2, 1, "length", [Part("command", "chat '@chat step'")]),
        Step(3, 1, parts=[Part("command", "chat '@chat step' > /dev/null")]),
        Step(4, 1, parts=[Part("command", "python play.py | tail -1"), Part("output", said[4][1].splitlines()[-1])]),
        Step(5, 1, parts=[Part("command", "cat old.txt"), Part("output", said[0][1])]),
        Step(6, 1, parts=[Part("output", json.dumps({"output": said[5][1]}))]),
    ]
    assert list(weeks_of(steps, turns)) == [(0, 1), (1, 1), (1, 2), (2, 5), (5, 5), (5, 6)]
