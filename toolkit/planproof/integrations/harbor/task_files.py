"""Builds the files of a Harbor task from a Gauntlet game or an AllocBench task."""

import json
from collections.abc import Mapping
from dataclasses import replace

from planproof.benchmarks.allocbench.task_writer import oracle_files
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, TaskFiles
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.integrations.harbor.inside.chatd import PORT
from planproof.integrations.harbor.inside.game_verifier import DIGEST_VARIABLE, HANDED_OVER
from planproof.integrations.harbor.rendering import render, script
from planproof.integrations.harbor.wheel import WHEEL, build_wheel
from planproof_allocator_verifier.api import backstop_seconds
from planproof_core import jsontext
from planproof_core.allocbench.task import SCRATCH_BYTES
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.log import Settings
from planproof_core.rpc.tokens import new_token, token_hash

_BEFORE_THE_CLOCK = 600  # seconds that an agent gets on top, as the game's clock starts only at its first message
_CALLS_A_CASE = 4  # twice as it is, and twice perturbed
_OUR_SECONDS = 600  # for the verifier's own proofs
_OUR_MIB = 2048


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


def alloc_task(name: str, source: TaskFiles, suite: Mapping[str, str] | None = None) -> dict[str, bytes]:
    """Each file's content, by its path in the task's folder. `suite` holds the variables that name its suite."""
    task, limits = source.task, source.task.limits
    rendered = render(
        "allocbench",
        name=name,
        task=task,
        suite=suite,
        readme=jsontext.decode(source.workspace["README.md"], f"{task.name}'s README.md").strip(),
        verifier_seconds=_OUR_SECONDS + round(len(task.cases) * _CALLS_A_CASE * backstop_seconds(limits)),
        memory_mib=limits.memory_mib + _OUR_MIB,
        scratch_bytes=SCRATCH_BYTES,
    )
    return rendered | {
        **{f"environment/{WORKSPACE}/{path}": content for path, content in source.workspace.items()},
        **{f"solution/{path}": text.encode() for path, text in oracle_files(task.policy).items()},
        **{f"tests/{PRIVATE}/{path}": text.encode() for path, text in source.private.items()},
        f"tests/{WHEEL}": build_wheel(),
    }
