"""Conformance checks on play: replies, refusals, retries and races, and how games end and are graded."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from planproof.deployment.conformance.deployment import Deployment, expect, refusal
from planproof_core.errors import Conflict
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.outcome import EndedBy
from planproof_core.gauntlet.rules_versions import start_game
from planproof_grader.api import grade as grade_log

_RACERS = 8
_CLOCK_SECONDS = 1


def opening(instance: Instance) -> list[str]:
    """Messages that read every page and use every kind of order, and end before anyone can have closed."""
    first, *_, last = instance.founders
    return [
        "@chat help",
        "@chat briefing",
        f"@chat ask {first.name} cash\n@chat ask {last.name} review {last.route[0].gatekeeper}",
        f"@chat queue all loose {last.name} {first.name}",
        f"@chat drop {instance.founders[1].name}",
        "@chat step 2",
        "@chat answers\n@chat board",
    ]


def replies(deployment: Deployment) -> None:
    token, here = deployment.open().game_token, open_game(deployment.game, clock_seconds=0)
    for text in [*opening(deployment.game.instance), "@chat finish"]:
        expect(deployment.chat(token).send(text) == here.send(text), f"The reply to {text!r} differs.")


def refusals(deployment: Deployment) -> None:
    chat = deployment.chat(deployment.open().game_token)
    board = chat.send("@chat board")
    for kind, text in [
        ("names nobody", "@chat step\n@chat drop nobody-at-all"),
        ("is too long", "@chat step\n" + "x" * limits.MESSAGE_CHARACTERS),
    ]:
        expect(bool(chat.send(text).outcome.refusal), f"A message that {kind} was obeyed.")
        expect(chat.send("@chat board") == board, f"A message that {kind} changed the board.")


def retry(deployment: Deployment) -> None:
    opened = deployment.open()
    first = deployment.chat(opened.game_token).send("@chat step", "first")
    deployment.chat(opened.game_token).send("@chat step", "second")
    again = deployment.chat(opened.game_token).send("@chat step", "first")
    expect(again == first, "A retry got another reply.")
    expect((turns := deployment.stored_turns(opened)) == 2, f"Two messages and a retry left {turns} turns.")


def reuse(deployment: Deployment) -> None:
    opened = deployment.open()
    chat = deployment.chat(opened.game_token)
    chat.send("@chat board", "only")
    with refusal(Conflict, "Other text under a used request id"):
        chat.send("@chat step", "only")
    expect(deployment.stored_turns(opened) == 1, "The refused message was stored.")


def race(deployment: Deployment) -> None:
    opened = deployment.open()
    ids = [f"racer-{number // 2}" for number in range(_RACERS)]  # each message is sent twice at once
    chats = [deployment.chat(opened.game_token) for _ in ids]
    with ThreadPoolExecutor(_RACERS) as pool:
        answers = list(pool.map(lambda chat, request_id: chat.send("@chat step", request_id), chats, ids))
    expect(answers[0::2] == answers[1::2], "Two copies of one message got different replies.")
    weeks = sorted(answer.outcome.week for answer in answers[0::2])
    expect(weeks == list(range(1, len(weeks) + 1)), f"{len(weeks)} steps led to weeks {weeks}.")
    log = deployment.operator.control.log(opened.game_id)
    replayed = start_game(log.setup).replay(log.turns)
    expect(len(replayed) == len(weeks), f"{len(weeks)} messages left {len(replayed)} turns.")


def planner(deployment: Deployment) -> None:
    effects = deployment.chat(deployment.open(planner=True).game_token).send("@planner plan").outcome.effects
    planned = any(isinstance(effect, Advice) and effect.status is AdviceStatus.PLANNED for effect in effects)
    expect(planned, "A game with the planner got no plan. Can the chat reach the planner?")
    outcome = deployment.chat(deployment.open().game_token).send("@planner plan").outcome
    expect(not outcome.effects, "A game without the planner got an answer from it.")


def grade(deployment: Deployment) -> None:
    opened, here = deployment.open(), open_game(deployment.game, clock_seconds=0)
    chat = deployment.chat(opened.game_token)
    for text in [*opening(deployment.game.instance), "@chat finish"]:
        chat.send(text)
        here.send(text)
    given, due = deployment.operator.grader.grade(opened.game_id), grade_log(log_of(here))
    expect(given == due, f"The server gave {given}, and this machine {due}.")
    expect(grade_log(deployment.operator.control.log(opened.game_id)) == due, "The stored log has another grade.")


def ending(deployment: Deployment) -> None:
    opened = deployment.open()
    final = deployment.chat(opened.game_token).send("@chat finish").outcome.ending
    later = deployment.chat(opened.game_token).send("@chat step").outcome.ending
    deployment.operator.control.finish(opened.game_id)
    expect(final is not None and later == final, "A later message did not get the final verdict again.")
    expect(deployment.stored_turns(opened) == 1, "A turn was stored after the end.")


def abandoned(deployment: Deployment) -> None:
    opened = deployment.open()
    deployment.operator.control.finish(opened.game_id)
    _expect_played_out(deployment, opened.game_id, EndedBy.OPERATOR)


def clock(deployment: Deployment) -> None:
    opened = deployment.open(clock_seconds=_CLOCK_SECONDS)
    chat = deployment.chat(opened.game_token)
    chat.send("@chat board")
    time.sleep(_CLOCK_SECONDS + 0.5)
    late = chat.send(f"@chat drop {deployment.game.instance.founders[0].name}")
    expect(late.game_over, "A message after the deadline was obeyed. Do the sim replicas' clocks agree?")
    _expect_played_out(deployment, opened.game_id, EndedBy.CLOCK)


def proof(deployment: Deployment) -> None:
    true = deployment.game.proof
    assert true is not None
    opened = deployment.open(replace(deployment.game, proof=replace(true, npv=true.npv + 1)))
    deployment.operator.control.finish(opened.game_id)
    optimum = deployment.operator.grader.grade(opened.game_id).optimum
    expect(optimum == true.npv, f"The optimum is {true.npv}, and the server graded against {optimum}.")


def _expect_played_out(deployment: Deployment, game_id: str, ended_by: EndedBy) -> None:
    untouched = open_game(deployment.game, clock_seconds=0)
    untouched.finish()
    given, due = deployment.operator.grader.grade(game_id), untouched.result().npv
    expect(given.ended_by is ended_by, f"The game was ended by the {given.ended_by.value}.")
    expect(given.npv == due, f"With no orders the game is worth {due}, and the server gave {given.npv}.")
