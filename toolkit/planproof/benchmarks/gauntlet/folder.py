"""A trial's folder. game.json and log.jsonl are the record; the other files are derived from them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from planproof.benchmarks.gauntlet.result import RESULT_FORMAT, Result
from planproof.harness.errorfile import ERROR, REWARD
from planproof.harness.records import AgentRecord
from planproof_chat.api import word
from planproof_core import jsontext
from planproof_core.errors import BadInput, Conflict, NotReady, PlanproofError
from planproof_core.files import parse_record, read_bytes, read_record, write_json, write_text
from planproof_core.gauntlet.bar import Bar
from planproof_core.gauntlet.gamefile import GameFile, dump_game, parse_game
from planproof_core.gauntlet.grade import Grade
from planproof_core.gauntlet.log import Log, Settings, Setup, Turn
from planproof_core.rpc.codec import decode, encode
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_grader import api as grader

LOG_FORMAT = "planproof.log/1"
GAME, LOG, TRANSCRIPT = "game.json", "log.jsonl", "transcript.jsonl"
RESULT = "result.json"


@dataclass(frozen=True)
class _Header:
    """The first line of log.jsonl. Each later line is a planproof.game.v1.Turn, without its outcome."""

    format: str
    rules_version: int
    digest: str
    settings: Settings
    bar: Bar | None
    agent: AgentRecord


@dataclass(frozen=True)
class _Said:
    """A line of transcript.jsonl."""

    message: str
    reply: str


def save_trial(folder: Path, log: Log, agent: AgentRecord) -> Result:
    """Grade a game that has ended. Its log is kept even if grading then finds a fault."""
    if not log.ended:
        raise NotReady("The game has not ended, so it has no grade yet.")
    save_log(folder, log, agent)
    return save_grade(folder, grader.grade(log), agent)


def check_unused(folder: Path) -> None:
    for name in (LOG, RESULT, GAME, TRANSCRIPT, REWARD):
        if (folder / name).exists():
            raise Conflict(f"{folder} already holds a trial, or another {name}. Choose another folder.")


def save_log(folder: Path, log: Log, agent: AgentRecord) -> None:
    """Write the record and the transcript. The turns need their outcomes. Another game is never replaced."""
    setup = log.setup
    if not _holds_part_of(folder, log):
        check_unused(folder)
    header = _Header(LOG_FORMAT, setup.rules_version, setup.instance.digest, setup.settings, setup.bar, agent)
    turns = (encode(replace(turn, outcome=None), truth_pb2.Turn) for turn in log.turns)
    rows = [asdict(header), *(json_format.MessageToDict(turn, preserving_proto_field_name=True) for turn in turns)]
    said = [{"message": t.message.text, "reply": word(t.outcome)} for t in log.turns if t.message and t.outcome]
    write_text(folder / GAME, dump_game(GameFile(setup.instance, setup.proof, secret=setup.secret)))
    write_text(folder / LOG, _json_lines(rows))
    write_text(folder / TRANSCRIPT, _json_lines(said))


def save_grade(folder: Path, grade: Grade, agent: AgentRecord) -> Result:
    result = Result.of(grade, agent)
    write_json(folder / REWARD, {"reward": int(result.passed), "score_vs_naive": result.score_vs_naive})
    write_json(folder / RESULT, asdict(result))  # last: it marks the trial as finished
    (folder / ERROR).unlink(missing_ok=True)
    return result


def read_log(folder: Path) -> tuple[Log, AgentRecord]:
    """The turns come without outcomes. `start_game(log.setup).replay(log.turns)` gives them back."""
    path = folder / LOG
    game = parse_game(read_bytes(folder / GAME), str(folder / GAME))
    if not (rows := _json_rows(path)):
        raise BadInput(f"{path} is empty.")
    header = parse_record(rows[0][1], _Header, path, LOG_FORMAT)
    if header.digest != game.instance.digest:
        raise BadInput(f"{folder / GAME} is not the game that {LOG} records: their digests differ.")
    setup = Setup(game.instance, header.settings, header.bar, game.proof, game.secret, header.rules_version)
    return Log(setup, tuple(_turn(row, source) for source, row in rows[1:])), header.agent


def read_result(folder: Path) -> Result:
    return read_record(folder / RESULT, Result, RESULT_FORMAT)


def read_replies(folder: Path) -> list[str]:
    """The reply to each message, word for word as the agent saw it. There are none if the transcript is lost."""
    rows = _json_rows(folder / TRANSCRIPT) if (folder / TRANSCRIPT).exists() else []
    return [parse_record(row, _Said, source).reply for source, row in rows]


def _holds_part_of(folder: Path, log: Log) -> bool:
    """Whether this very game was being saved here before."""
    try:
        if (folder / LOG).exists():
            return read_log(folder)[0].turns == tuple(replace(turn, outcome=None) for turn in log.turns)
        return parse_game(read_bytes(folder / GAME), GAME).instance.digest == log.setup.instance.digest
    except PlanproofError:
        return False


def _json_lines(rows: Iterable[object]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _json_rows(path: Path) -> list[tuple[str, Any]]:
    """Each line of a JSON Lines file, after its place for error messages."""
    lines = jsontext.decode(read_bytes(path), str(path)).split("\n")
    numbered = [(f"{path}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip()]
    return [(source, jsontext.loads(line, source)) for source, line in numbered]


def _turn(row: Any, source: str) -> Turn:
    try:
        return decode(json_format.ParseDict(row, truth_pb2.Turn()), Turn)
    except (json_format.ParseError, BadInput, TypeError) as error:
        raise BadInput(f"{source} is not a turn: {str(error).splitlines()[0]}") from None
