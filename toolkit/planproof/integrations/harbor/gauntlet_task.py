"""Builds the files of a Harbor task from a Gauntlet game."""

import json
from collections.abc import Mapping
from dataclasses import replace

from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.integrations.harbor.inside.chatd import PORT
from planproof.integrations.harbor.inside.game_verifier import DIGEST_VARIABLE, HANDED_OVER
from planproof.integrations.harbor.rendering import render, script
from planproof.integrations.harbor.wheel import WHEEL, build_wheel
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.log import Settings
from planproof_core.rpc.tokens import new_token, token_hash

_BEFORE_THE_CLOCK = 600  # seconds that an agent gets on top, as the game's clock starts only at its first message


def game_task(
    name: str, game: GameFile, settings: Settings, suite: Mapping[str, str], *, shared: bool
) -> dict[str, bytes]:
    """The task's files, by path. `suite` has the variables that name its suite. `shared` is --shared-verifier."""
    control_token = new_token()
    files = render(
        "gauntlet",
        name=name,
        game=game,
        suite=suite,
        digest_variable=DIGEST_VARIABLE,
        rules_version=RULES_VERSION,
        planner=settings.planner,
        clock=settings.clock_seconds,
        agent_seconds=settings.clock_seconds + _BEFORE_THE_CLOCK,
        shared=shared,
        control_hash=token_hash(control_token),
        port=PORT,
        handed_over=HANDED_OVER,
    )
    files |= {
        "environment/.dockerignore": b"chatd\n",
        "environment/chat.py": script("chat.py"),
        "environment/chatd/game.json": dump_game(replace(game, certificate=None)).encode(),
        f"environment/chatd/{WHEEL}": build_wheel(),
        "solution/messages.json": json.dumps(certificate_of(game).run.messages, indent=2).encode() + b"\n",
    }
    if not shared:
        return files | {f"tests/{WHEEL}": build_wheel()}
    del files["tests/Dockerfile"]  # a shared verifier runs in the agent's image
    return files | {
        "tests/control-token": f"{control_token}\n".encode(),
        "tests/fetch_trial.py": script("fetch_trial.py"),
    }
