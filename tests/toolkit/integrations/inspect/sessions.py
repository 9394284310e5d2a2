"""What tests of a model's session share."""

import anyio
from inspect_ai.model import (
    ChatMessageUser,
    ModelCost,
)
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef

from planproof.harness.records import AgentRecord

AGENT = AgentRecord("model", "model", isolated=True, can_run_code=True)
CENT_A_TOKEN = ModelCost(input=1e4, output=1e4, input_cache_read=1e4, input_cache_write=1e4)


def user(text):
    return ChatMessageUser(content=text)


async def _bash(command: str) -> str:
    return f"ran {command}"


BASH = ToolDef(_bash, "bash", "Runs a command.", {"command": "The command."}).as_tool()


def solver_of(work):
    """A solver that only awaits `work()`."""

    @solver
    def working():
        async def solve(state, generate):
            await work()
            return state

        return solve

    return working()


def turns(session, count):
    """Our own loop, for so many replies."""

    async def play():
        replies = []
        for _ in range(count):
            replies.append(reply := await session.next_reply())
            if reply and reply.has_calls_to_run:
                await session.run_calls()
            elif reply:
                session.tell("Go on.")
        return replies

    session.tools = [BASH]
    return anyio.run(play)
