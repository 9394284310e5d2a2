"""Conformance checks on play: replies, refusals, retries and races."""

from concurrent.futures import ThreadPoolExecutor

from planproof.benchmarks.gauntlet.local_game import open_game
from planproof.deployment.conformance.deployment import Deployment, expect, refusal
from planproof_core.errors import Conflict
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.rules_versions import start_game

_RACERS = 8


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
