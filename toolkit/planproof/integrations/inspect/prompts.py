"""What a model is told besides the chat's replies, and which part of its answer goes to the chat."""

import re

from inspect_ai.model import ChatMessageAssistant

CUT_OFF = "Your reply reached its length limit, so none of it was sent to the chat. Send a shorter one."
FILTERED = "Your reply was stopped by a content filter, so none of it was sent to the chat."

_INSTRUCTION = """\
You run a startup accelerator's fundraising desk. Each of its founders must get past every gatekeeper on their route, \
in order, before their cash runs out, and a gatekeeper reviews one founder at a time. You decide who is seen first, \
what to ask about, and whom to drop. The numbers that matter are hidden: you get noisy estimates, and a few questions \
a week to sharpen them.

Your goal is the highest total net present value (NPV). You pass if it reaches a bar that lies above what any simple \
fixed strategy gets. The bar is shown only when the game has ended.

Everything happens in a chat. Each of your replies is sent to it as one message, and its answer comes back to you. \
Write each command on a line of its own that starts with @chat. Other lines are your own notes and are ignored, as \
long as they do not mention that handle. You have no tools, and nobody else reads what you write.

There is one game, and no move can be taken back. Its weeks pass only when you step. Play until the chat says that \
the game is over. You are stopped after {idle} replies in a row that change nothing, or {stalled} in one week that \
neither ask nor step; the game then plays out on your standing orders, and is graded.{clock}

Start with this message, which shows every rule and your first estimates:

@chat help
@chat briefing"""
_CLOCK = " The same happens {seconds:,} seconds of real time after your first message."

# A server that does not set reasoning apart leaves it in the text, where a chat template may have opened the tag.
_TAG = r"(?:think|thinking|reasoning)"
_REASONING = re.compile(rf"<({_TAG})\b[^<>]*>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_REASONING_END = re.compile(rf"</{_TAG}>", re.IGNORECASE)


def instruction(clock_seconds: int, idle: int, stalled: int) -> str:
    """The same for every game, with the planner or without."""
    clock = _CLOCK.format(seconds=clock_seconds) if clock_seconds else ""
    return _INSTRUCTION.format(idle=idle, stalled=stalled, clock=clock)


def spoken(message: ChatMessageAssistant) -> str:
    """The text without the reasoning: a command that a model only weighed must not be obeyed."""
    return _REASONING_END.split(_REASONING.sub("\n", message.text))[-1].strip()
