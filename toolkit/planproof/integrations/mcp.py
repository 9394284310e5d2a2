"""The chat as an MCP server with one tool."""

import threading
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from planproof.benchmarks.gauntlet.players.chat import Chat
from planproof.version import __version__
from planproof_core.errors import PlanproofError

_INSTRUCTIONS = (
    "You run a fundraising desk through the `chat` tool. Send `@chat help` first: it gives all the rules. "
    "If a message holds a <send>...</send> block, the last such block is the message and all else is ignored. "
    "Play until a reply says GAME OVER."
)


def serve(game: Chat, on_game_over: Callable[[], None] = lambda: None) -> None:
    """Answers on standard input and output until the client leaves. It needs the `mcp` extra."""
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("planproof", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    turn = threading.Lock()  # the SDK runs parallel tool calls in threads

    @server.tool(structured_output=False)
    def chat(text: Annotated[str, Field(description="One or more commands, one a line, or plain English.")]) -> str:
        """Send one message to the fundraising desk and get its reply. Start with `@chat help`.

        To keep notes apart from commands, put the commands between <send> and </send>.
        """
        try:
            with turn:
                reply = game.send(text)
                if reply.game_over:
                    on_game_over()
                return reply.text
        except PlanproofError as error:
            raise ToolError(str(error)) from None

    server.run()
