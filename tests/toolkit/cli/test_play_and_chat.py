import json
import socket

import pytest


def test_piped_play_takes_a_message_a_line_and_finishes_at_the_end_of_input(planproof_cli, small_game_path, tmp_path):
    lines = "\ufeff@chat step 1\r\n\r\n@chat drop ada\r\n@chat queue angel loose dee cy"
    done = planproof_cli("play", small_game_path, "--out", tmp_path, input=lines)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("NPV: 521817 dollars\nBar: 6598547 dollars\nResult: FAIL\n")
    assert json.loads((tmp_path / "result.json").read_text())["npv"] == 521_817
    assert len((tmp_path / "transcript.jsonl").read_text().splitlines()) == 3
    again = planproof_cli("play", small_game_path, "--out", tmp_path)
    assert (again.returncode, "already holds a trial" in again.stderr) == (2, True)


def test_an_operator_opens_a_game_that_an_agent_plays_from_the_shell(planproof_cli, running, small_game_path):
    def games(*arguments):
        env = {"PLANPROOF_CONTROL_TOKEN": running.control_token}
        return planproof_cli("games", *arguments, "--server", running.control_address, env=env)

    (token,) = games("new", small_game_path).stdout.split()
    env = {"PLANPROOF_SERVER": running.chat_address, "PLANPROOF_GAME_TOKEN": token}
    replies = [planproof_cli("chat", "next week", "--request-id", "a", env=env).stdout for _ in range(2)]
    assert replies[0] == replies[1]
    assert "It is week 1." in replies[0]
    assert "has not ended" in games("result", token).stderr
    (game_id, *_) = games("finish", token).stdout.split()
    assert game_id in games("list").stdout
    assert json.loads(games("result", game_id).stdout)["npv"] == 1_474_884


@pytest.fixture
def taken_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def test_an_unreachable_server_gets_a_sentence(planproof_cli, taken_port):
    address = f"127.0.0.1:{taken_port.getsockname()[1]}"
    done = planproof_cli("chat", "help", env={"PLANPROOF_SERVER": address, "PLANPROOF_GAME_TOKEN": "t"})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"Cannot reach a planproof server at {address}" in done.stderr


def test_a_busy_port_gets_a_sentence(planproof_cli, taken_port, tmp_path):
    taken_port.listen()
    done = planproof_cli("serve", "--port", taken_port.getsockname()[1], "--control-port", 0, "--data", tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Address already in use" in done.stderr
