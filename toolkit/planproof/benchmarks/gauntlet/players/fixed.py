"""Players whose moves are fixed before the game: lists given at week 0, and the oracle's replay."""

from collections.abc import Callable

from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.players.chat import Chat, read_briefing, say
from planproof_core.gauntlet.bar import biggest_first, list_orders
from planproof_core.gauntlet.commands import Finish
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.keyed_random import KeyedRandom
from planproof_core.gauntlet.orders import Mode


def nop(chat: Chat, seed: int) -> None:
    """Sends nothing, like an agent that crashed at once."""


def fcfs(chat: Chat, seed: int) -> None:
    say(chat, [Finish()])


def one_list(chat: Chat, seed: int, *, mode: Mode, drops: int) -> None:
    founders = read_briefing(chat).founders
    ranking = biggest_first([founder.name for founder in founders], [founder.round for founder in founders])
    say(chat, [*list_orders(ranking, mode, drops), Finish()])


def random_list(chat: Chat, seed: int) -> None:
    """One shuffled list, loose, at every gatekeeper."""
    ranking = random_ranking([founder.name for founder in read_briefing(chat).founders], seed)
    say(chat, [*list_orders(ranking, Mode.LOOSE, 0), Finish()])


def random_ranking(names: list[str], seed: int) -> tuple[str, ...]:
    return tuple(KeyedRandom(f"random/{seed}").shuffled("list", names))


def founders_kept(level: int | None, size: int) -> int:
    """How many of the biggest rounds it is best to keep, under a loose list, on average. perf/rule.py measures it."""
    if level == 2:
        return 1 if size <= 10 else 2
    return min(size, (size + 5) // 3)


def oracle(game: GameFile) -> Callable[[Chat, int], None]:
    """Replays the run in a task's certificate. It shows that the task can be passed, not how to find the way."""
    messages = certificate_of(game).run.messages

    def play(chat: Chat, seed: int) -> None:
        for message in messages:
            if chat.send(message).game_over:
                return

    return play
