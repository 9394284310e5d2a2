"""A trial's folder. game.json and log.jsonl are the record; the other files are derived from them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from planproof.benchmarks.gauntlet.catalog import GAMES, task_of
from planproof.benchmarks.gauntlet.result import NO_PROVENANCE, RESULT_FORMAT, Provenance, Result, error_in
from planproof.harness.benchmark import Trial
from planproof.harness.errorfile import ERROR, REWARD, ErrorFile
from planproof.harness.records import AgentRecord, visibility_of
from planproof_chat.api import reply_text
from planproof_core import jsontext
from planproof_core.errors import BadInput, Conflict, Fault, NotReady, PlanproofError
from planproof_core.files import parse_record, read_bytes, read_record, write_json, write_text
from planproof_core.gauntlet.bar import Bar
from planproof_core.gauntlet.gamefile import GameFile, dump_game, parse_game
from planproof_core.gauntlet.log import Grade, Log, Settings, Setup, Turn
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
    suite: str = ""
    earlier_errors: tuple[str, ...] = ()
    outage_ms: int = 0


@dataclass(frozen=True)
class _Said:
    """A line of transcript.jsonl."""

    message: str
    reply: str


def save_trial(folder: Path, log: Log, agent: AgentRecord, provenance: Provenance = NO_PROVENANCE) -> Result:
    """Grades a game that has ended. Its log is kept even if grading then finds a fault."""
    if not log.ended:
        raise NotReady("The game has not ended, so it has no grade yet.")
    save_log(folder, log, agent, provenance)
    if log.outage:
        save_error(folder, log.outage)
        raise Fault(f"{log.outage} The game has no score.")
    return save_grade(folder, grader.grade(log), agent, provenance)


def check_unused(folder: Path) -> None:
    for name in (LOG, RESULT, GAME, TRANSCRIPT, REWARD):
        if (folder / name).exists():
            raise Conflict(f"{folder} already holds a trial, or another {name}. Choose another folder.")


def save_log(folder: Path, log: Log, agent: AgentRecord, provenance: Provenance = NO_PROVENANCE) -> None:
    """Writes the record and the transcript. The turns need their outcomes. Another game is never replaced."""
    setup = log.setup
    if not _holds_part_of(folder, log):
        check_unused(folder)
    header = _Header(
        format=LOG_FORMAT,
        rules_version=setup.rules_version,
        digest=setup.instance.digest,
        settings=setup.settings,
        bar=setup.bar,
        agent=agent,
        suite=provenance.suite,
        earlier_errors=provenance.earlier_errors,
        outage_ms=log.outage_ms,
    )
    turns = (encode(replace(turn, outcome=None), truth_pb2.Turn) for turn in log.turns)
    rows = [asdict(header), *(json_format.MessageToDict(turn, preserving_proto_field_name=True) for turn in turns)]
    game = GameFile(setup.instance, setup.proof, secret=setup.secret)
    write_text(folder / GAME, dump_game(game), private=setup.secret)
    save_transcript(folder, log)
    write_text(folder / LOG, _json_lines(rows), private=setup.secret)  # last: it marks the trial as played


def save_transcript(folder: Path, log: Log) -> None:
    said = [{"message": t.message.text, "reply": reply_text(t.outcome)} for t in log.turns if t.message and t.outcome]
    write_text(folder / TRANSCRIPT, _json_lines(said), private=log.setup.secret)


def save_grade(folder: Path, grade: Grade, agent: AgentRecord, provenance: Provenance = NO_PROVENANCE) -> Result:
    """For a game that has no score it writes error.json instead, and raises Fault."""
    if error := error_in(grade):
        save_error(folder, error)
    result = Result.of(grade, agent, provenance)
    reward = {"reward": int(result.passed), "score_vs_naive": result.score_vs_naive}
    write_json(folder / REWARD, reward, private=grade.secret)
    write_json(folder / RESULT, asdict(result), private=grade.secret)  # last: it marks the trial as finished
    (folder / ERROR).unlink(missing_ok=True)
    return result


def save_error(folder: Path, cause: str, *, disproved: bool = False) -> ErrorFile:
    """Records why a saved game has no score, and takes away any grade."""
    error = replace(error_of(folder, cause), disproved=disproved)
    error.save(folder, private=error.visibility == visibility_of(True))
    for name in (RESULT, REWARD):
        (folder / name).unlink(missing_ok=True)
    return error


def error_of(folder: Path, cause: str) -> ErrorFile:
    """The error.json of a saved game that has no score."""
    (log, agent), provenance = read_log(folder), read_provenance(folder)
    game = GameFile(log.setup.instance, secret=log.setup.secret)
    trial = Trial(replace(task_of(game), suite=provenance.suite), 1, folder, earlier_errors=provenance.earlier_errors)
    return ErrorFile.of(trial, GAMES.benchmark, asdict(log.setup.settings), agent, cause)


def read_log(folder: Path) -> tuple[Log, AgentRecord]:
    """The turns come without outcomes. `start_game(log.setup).replay(log.turns)` gives them back."""
    path = folder / LOG
    game = parse_game(read_bytes(folder / GAME), str(folder / GAME))
    if not (rows := list(_json_rows(path))):
        raise BadInput(f"{path} is empty.")
    header = parse_record(rows[0][1], _Header, path, LOG_FORMAT)
    if header.digest != game.instance.digest:
        raise BadInput(f"{folder / GAME} is not the game that {LOG} records: their digests differ.")
    setup = Setup(game.instance, header.settings, header.bar, game.proof, game.secret, header.rules_version)
    return Log(setup, tuple(_turn(row, source) for source, row in rows[1:]), header.outage_ms), header.agent


def read_provenance(folder: Path) -> Provenance:
    source, header = next(_json_rows(folder / LOG))
    return parse_record(header, Provenance, source)


def read_result(folder: Path) -> Result:
    return read_record(folder / RESULT, Result, RESULT_FORMAT)


def read_transcript(folder: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """Each intact line's message and reply, word for word as the agent saw it, and what is wrong with the others."""
    data, said, flaws = read_bytes(folder / TRANSCRIPT), [], []
    for number, line in enumerate(data.decode(json.detect_encoding(data), "replace").split("\n"), 1):
        source = f"{TRANSCRIPT}, line {number}"
        try:
            if line.strip():
                said.append(parse_record(jsontext.loads(line, source), _Said, source))
        except BadInput as error:
            flaws.append(str(error))
    return [(each.message, each.reply) for each in said], flaws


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


def _json_rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line of a JSON Lines file, after its place for error messages."""
    lines = jsontext.decode(read_bytes(path), str(path)).split("\n")
    numbered = [(f"{path}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip()]
    return ((source, jsontext.loads(line, source)) for source, line in numbered)


def _turn(row: Any, source: str) -> Turn:
    try:
        return decode(json_format.ParseDict(row, truth_pb2.Turn()), Turn)
    except (json_format.ParseError, BadInput, TypeError) as error:
        raise BadInput(f"{source} is not a turn: {str(error).splitlines()[0]}") from None
