"""Reads a message of prose and command lines, unless the prose leaves it in doubt which commands are meant."""

import re
from typing import NamedTuple

from planproof_chat.grammar.addressed_line import LABEL_ENDS, announces, is_mention, read_addressed
from planproof_chat.grammar.continuation import statements
from planproof_chat.grammar.doubt import OPTION, disowning, hedge_in
from planproof_chat.grammar.english import exactly
from planproof_chat.grammar.handles import check_handle
from planproof_chat.grammar.layout import Line, plain, split_at_handles
from planproof_chat.grammar.meaning import check_count
from planproof_chat.grammar.names import Names, fold
from planproof_chat.grammar.refusal import at_line, doubtful, echo
from planproof_chat.grammar.standard import CHAT, read_standard
from planproof_chat.grammar.topics import IRREVOCABLE, Topic, topic_of
from planproof_chat.grammar.words import wording_of
from planproof_core.gauntlet.commands import Ask, Command, Finish
from planproof_core.gauntlet.orders import Drop

_MOST_RUNS = 250  # each is compared with all before it
_POINTS_AHEAD = re.compile(r"(?:[^.!]|\b(?:this|these|following|follows|below)\.)$")
_WEEK = re.compile(r"(?:(?:in|at|by) )?week [1-9]\d*:")
_SEQUEL = re.compile(r"(?:and )?(?:afterwards|after that)\b")
_UNFINISHED = re.compile(r"(?:n't|not) finish(?:[.)]| yet)")
_FINAL = re.compile(r"\b(?:final (?!step|week|check)|summary|in short|recap|all together|commands?\b|to send|sending)")
# In the prose between two runs of commands.
_RIVAL = re.compile(
    rf"(?m)^\W{{0,4}}(?:{OPTION}|or\b|alternat|otherwise|instead|better|revised|update)|final answer|actual"
)
_REPLY = re.compile(
    r"(?m)^\W{0,4}(?:chat|user|human|system|game|env\w*|observation|response|reply|result|output|answer|estimate|dropped)[]:]"
    r"|^\W{0,4}(?:(?:it is|board,) week \d|week \d.{0,30} (?:started|finished|closed|bust))|questions left this"
    r"|\b(?:came back|turn(?:s|ed) out|assuming|has now|waiting for the re|(?:chat|answer|reply) (?:is|was|says|shows))"
)


class _Run(NamedTuple):
    """Command lines with no prose between them, and the prose above."""

    line: Line
    prose: list[str]
    commands: list[Command]
    inline: bool  # it stands inside a sentence


def read_essay(lines: list[Line], names: Names) -> list[Command]:
    runs, below = _runs(lines, names)
    if len(runs) > _MOST_RUNS:
        raise doubtful(f"Prose may part a message's commands {_MOST_RUNS} times")
    apart = {command for run in runs if not run.inline for command in run.commands}
    topics = {topic_of(command) for run in runs for command in run.commands}
    meant: list[Command] = []
    for run, following in zip(runs, [*(run.prose for run in runs[1:]), below], strict=False):
        with at_line(run.line.number, len(lines)):
            for neighbour in run.prose[-1:] + following[:1]:
                _check_not_left_off(neighbour, apart, topics, names)
            if not (run.inline and apart.issuperset(run.commands)):  # else it announces what is sent further on
                _check_lead(run, meant)
                meant += _beyond(run, meant) if meant else run.commands
    if not meant:
        raise doubtful(f"The message only mentions {CHAT}, inside a sentence")
    return meant


def _runs(lines: list[Line], names: Names) -> tuple[list[_Run], list[str]]:
    """The runs, and the prose below the last."""
    runs: list[_Run] = []
    prose: list[str] = []
    count, previous = 0, lines[0]
    for statement in statements(lines, names):
        line, commands = statement.line, list[Command]()
        with at_line(line.number, len(lines)):
            check_handle(line, names, prose_allowed=True)
            if line.addressed and not is_mention(split_at_handles(line.text, names)):
                said, commands = read_addressed(split_at_handles(statement.whole(names).text, names), names)
                statement.check_ended(commands[-1], names)
                check_count(count := count + len(commands))
            else:
                said = plain(line.text) + ":" * line.title
            if words := disowning(said, below_command=bool(runs)):
                raise doubtful(f"{echo(words, 40)} holds a command back, or takes it back")
            prose += [said] if said else []
            goes_on = line.marked == previous.marked or line.number == previous.number + 1
            if commands and runs and goes_on and not (prose or runs[-1].inline):
                runs[-1].commands.extend(commands)
            elif commands:
                if said and not announces(said, names):
                    raise doubtful(f"The words before {CHAT} may only mention the command")
                runs.append(_Run(line, prose, commands, inline=bool(said) and not said.endswith(LABEL_ENDS)))
                prose = []
            previous = line
    return runs, prose


def _check_not_left_off(prose: str, sent: set[Command], topics: set[Topic], names: Names) -> None:
    """Prose next to a command may say the same in English. A further command there has lost its handle."""
    if prose.endswith(":") or "ll " in prose or len(prose) > 100:
        return
    standard, wording = read_standard([CHAT, *prose.split()], names), wording_of(prose, names)
    if (standard and standard not in sent) or {*map(topic_of, exactly(wording, wording.words, False))} - topics:
        raise doubtful(f"{echo(prose, 40)} reads as a command, and has no {CHAT}")


def _check_lead(run: _Run, earlier: list[Command]) -> None:
    lead = "".join(run.prose[-1:])
    if _POINTS_AHEAD.search(lead[-20:]) and (words := hedge_in(lead)):
        raise doubtful(f"{echo(words)} leaves it in doubt whether the command after it is meant now")
    stepped = any(topic_of(command) is Topic.STEP for command in earlier)
    dated = _WEEK.fullmatch(lead) and not stepped and (earlier or topic_of(run.commands[0]) in IRREVOCABLE)
    if dated or (_SEQUEL.match(lead) and not earlier):
        raise doubtful("That may be meant for a later week, and a command is carried out at once")
    if Finish() in run.commands and _UNFINISHED.search(run.line.text):
        raise doubtful("The line negates its own finish")


def _beyond(run: _Run, earlier: list[Command]) -> list[Command]:
    """What a later run adds to the commands above it."""
    prose = "\n".join(run.prose)
    if _FINAL.search("".join(run.prose[-1:])) and run.commands == earlier:
        return []
    asked = {fold(command.founder) for command in earlier if isinstance(command, Ask)}
    figures = set(re.findall(r"\b([\w-]+)(?=[^.\n]{0,50}(?:\$|\d[km]\b|\d,\d{3}|\d\.\d))", prose[:2000]))
    dropped = {fold(name) for command in run.commands if isinstance(command, Drop) for name in command.founders}
    if _REPLY.search(prose) or asked & dropped or (asked & figures and not isinstance(run.commands[0], Ask)):
        raise doubtful("This follows what reads as a reply, and the chat has not answered yet")
    repeated = set(earlier) & set(run.commands)
    restates = repeated in (set(earlier), set(run.commands)) or any(topic_of(c) is not Topic.STEP for c in repeated)
    shared = {*map(topic_of, earlier)} & {*map(topic_of, run.commands)}  # two whole turns, and not the parts of one
    if restates or (Topic.DROP in shared and len(shared) > 1) or _RIVAL.search(prose):
        raise doubtful("This may repeat or replace the commands above it")
    return run.commands
