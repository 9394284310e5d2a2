"""A trial's folder. game.json and log.jsonl are the record; the other files are derived from them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf import json_format
from pydantic import TypeAdapter, ValidationError

from planproof.files import check_format, read_bytes, read_json, write_json, write_text
from planproof.trials.result import ERROR_FORMAT, RESULT_FORMAT, AgentRecord, Result, TrialError
from planproof_chat.wording import word
from planproof_core import jsontext
from planproof_core.errors import BadInput, Conflict, NotReady, PlanproofError
from planproof_core.gauntlet.bar import Bar
from planproof_core.gauntlet.gamefile import GameFile, dump_game, parse_game
from planproof_core.gauntlet.grade import Grade
from planproof_core.gauntlet.log import Log, Settings, Setup, Turn
from planproof_core.rpc.codec import decode, encode
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_grader import grading

T = TypeVar("T")

LOG_FORMAT = "planproof.log/1"
GAME, LOG, TRANSCRIPT = "game.json", "log.jsonl", "transcript.jsonl"
REWARD, RESULT, ERROR = "reward.json", "result.json", "error.json"


@dataclass(frozen=True)
class _Header:
    """The first line of log.jsonl. Each later line is a planproof.game.v1.Turn, without its outcome."""

    format: str
    rules_version: int
    digest: str
    settings: Settings
    bar: Bar | None
    agent: AgentRecord


def save_trial(folder: Path, log: Log, agent: AgentRecord) -> Result:
    """Grade a game that has ended. Its log is kept even if grading then finds a fault."""
    if not log.ended:
        raise NotReady("The game has not ended, so it has no grade yet.")
    save_log(folder, log, agent)
    return save_grade(folder, grading.grade(log), agent)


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


def save_error(
    folder: Path, game: GameFile, settings: Settings, agent: AgentRecord, cause: str, *, disproved: bool = False
) -> TrialError:
    """Leave the trial with no score."""
    attempts = 1 + (read_error(folder).attempts if (folder / ERROR).exists() else 0)
    name, digest, visibility = game.instance.name, game.instance.digest, "secret" if game.secret else "public"
    error = TrialError(ERROR_FORMAT, name, digest, visibility, settings, agent, cause, attempts, disproved)
    write_json(folder / ERROR, asdict(error))
    for grade_file in (RESULT, REWARD):
        (folder / grade_file).unlink(missing_ok=True)
    return error


def read_log(folder: Path) -> tuple[Log, AgentRecord]:
    """The turns come without outcomes. `Game(log.setup).replay(log.turns)` gives them back."""
    path = folder / LOG
    game = parse_game(read_bytes(folder / GAME), str(folder / GAME))
    lines = jsontext.decode(read_bytes(path), str(path)).split("\n")
    numbered = [(f"{path}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip()]
    if not numbered:
        raise BadInput(f"{path} is empty.")
    header = _record(jsontext.loads(numbered[0][1], numbered[0][0]), _Header, LOG_FORMAT, path)
    if header.digest != game.instance.digest:
        raise BadInput(f"{folder / GAME} is not the game that {LOG} records: their digests differ.")
    setup = Setup(game.instance, header.settings, header.bar, game.proof, game.secret, header.rules_version)
    return Log(setup, tuple(_turn(line, source) for source, line in numbered[1:])), header.agent


def read_result(folder: Path) -> Result:
    return _record(read_json(folder / RESULT), Result, RESULT_FORMAT, folder / RESULT)


def read_error(folder: Path) -> TrialError:
    return _record(read_json(folder / ERROR), TrialError, ERROR_FORMAT, folder / ERROR)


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


def _turn(line: str, source: str) -> Turn:
    row = jsontext.loads(line, source)
    try:
        return decode(json_format.ParseDict(row, truth_pb2.Turn()), Turn)
    except (json_format.ParseError, BadInput, TypeError) as error:
        raise BadInput(f"{source} is not a turn: {str(error).splitlines()[0]}") from None


_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


def _record(raw: Any, cls: type[T], expected_format: str, source: Path) -> T:
    check_format(raw, expected_format, source)
    if cls not in _ADAPTERS:
        _ADAPTERS[cls] = TypeAdapter(cls)
    try:
        record: T = _ADAPTERS[cls].validate_python(raw)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{source}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    return record
