"""Replays the chat-only run in a task's certificate. It shows that the task can be passed, not how to find the way."""

from collections.abc import Callable

from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.players.chat import Chat
from planproof_core.gauntlet.gamefile import GameFile


def replay(game: GameFile) -> Callable[[Chat, int], None]:
    messages = certificate_of(game).run.messages

    def play(chat: Chat, seed: int) -> None:
        for message in messages:
            if chat.send(message).game_over:
                return

    return play
