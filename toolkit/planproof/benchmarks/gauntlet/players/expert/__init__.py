"""A player that beats the bar from the chat alone. The same seed and the same replies give the same moves."""

from functools import partial

from planproof.benchmarks.gauntlet.players.chat import Chat, read_briefing, say
from planproof.benchmarks.gauntlet.players.expert.strategy import Expert


def play(chat: Chat, seed: int) -> None:
    Expert(read_briefing(chat), partial(say, chat), seed).play()


def play_without_questions(chat: Chat, seed: int) -> None:
    Expert(read_briefing(chat), partial(say, chat), seed, asks=False).play()
