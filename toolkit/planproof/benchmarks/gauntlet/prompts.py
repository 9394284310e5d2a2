"""The first message that an agent gets in a game, for each way in which it can reach the chat."""

from planproof.benchmarks.gauntlet.model_turns import IDLE_REPLIES, STALLED_REPLIES
from planproof.harness.bash_tool import SURROUNDINGS

_INSTRUCTION = """\
You run a startup accelerator's fundraising desk. Each of its founders must get past every gatekeeper on their route, \
in order, before their cash runs out, and a gatekeeper reviews one founder at a time. You decide who is seen first, \
what to ask about, and whom to drop. The numbers that matter are hidden: you get noisy estimates, and a few questions \
a week to sharpen them.

Your goal is the highest total net present value (NPV). You pass if it reaches a bar that lies above what any simple \
fixed strategy gets. The bar is shown only when the game has ended.

Everything happens in a chat. {channel}

There is one game, and no move can be taken back. Its weeks pass only when you step. Play until the chat says that \
the game is over. {stopping}{clock}

Start with this message, which shows every rule and your first estimates:

{first}"""
FIRST_MESSAGE = "@chat help\n@chat briefing"
_CHANNEL = """\
End each reply with your commands between <send> and </send>, each on a line of its own that starts with @chat. The \
last such block is sent to the chat as one message, and its answer comes back to you. All else is your own notes, and \
is ignored."""
_ONE_A_LINE = "Put each command on a line of its own that starts with @chat."
_TOOL_CHANNEL = f"Only what you pass to the `chat` tool is sent to it, and the tool returns its answer. {_ONE_A_LINE}"
_COMMAND_CHANNEL = f"""\
Run `chat 'MESSAGE'` in your shell to send a message and print its answer; `chat -` reads the message from standard \
input, so a program of yours can play too. {_ONE_A_LINE}"""
_NO_TOOLS = "You have no tools, and nobody else reads what you write."
_STALLING = f"""\
You are stopped after {IDLE_REPLIES} replies in a row that change nothing, or {STALLED_REPLIES} in one week that \
neither ask nor step; the game then plays out on your standing orders, and is graded."""
_LEAVING = "If you stop before that, the game plays out on your standing orders, and is graded."
_CLOCK = " The same happens {seconds:,} seconds of real time after your first message."
_CODE = f"""\
You have a `bash` tool, which runs commands in a sandbox whose files last for the whole game. {SURROUNDINGS} There, \
`chat 'MESSAGE'` sends a message to the same chat and prints its answer, and `chat -` reads the message from standard \
input, so a program of yours can play too. A reply that runs a command counts as changing something."""


def opening(clock_seconds: int, *, code: bool = False, chat_tool: bool = False) -> str:
    """The first message, the same for every game. `code` adds the sandbox, and `chat_tool` plays through a tool."""
    if chat_tool:
        channel = f"{_TOOL_CHANNEL} {_CODE}" if code else _TOOL_CHANNEL
        return _worded(clock_seconds, channel, _STALLING, f"{FIRST_MESSAGE}\n\nCall `chat` with it now.")
    channel = f"{_CHANNEL} {_CODE if code else _NO_TOOLS}"
    return _worded(clock_seconds, channel, _STALLING, f"<send>\n{FIRST_MESSAGE}\n</send>")


def command_instruction(clock_seconds: int) -> str:
    """The instruction for an agent that has a shell, and a `chat` command in it."""
    return _worded(clock_seconds, _COMMAND_CHANNEL, _LEAVING, f"chat '{FIRST_MESSAGE}'")


def bash_instruction(clock_seconds: int) -> str:
    """The instruction for a model that can act only through its `bash` tool."""
    channel = f"You have a `bash` tool, and only its commands reach the chat. {SURROUNDINGS} {_COMMAND_CHANNEL}"
    return _worded(clock_seconds, channel, _STALLING, f"chat '{FIRST_MESSAGE}'")


def _worded(clock_seconds: int, channel: str, stopping: str, first: str) -> str:
    clock = _CLOCK.format(seconds=clock_seconds) if clock_seconds else ""
    return _INSTRUCTION.format(channel=channel, stopping=stopping, clock=clock, first=first)
