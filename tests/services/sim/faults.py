"""Games played through two chats, two sims and a PostgreSQL pair, while each of those fails in turn.

The seed fixes the games, the messages and the order of the faults. Which calls a fault catches is left to chance.
"""

import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from random import Random

import pytest

from planproof import connect
from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from planproof_chat.wording import reply_text
from planproof_core.clients.chat import RemoteChat
from planproof_core.clients.operator import RemoteControl
from planproof_core.clients.play import RemotePlay
from planproof_core.errors import TimedOut, Unavailable
from planproof_core.gauntlet.log import Message, Settings, Setup
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import game_id_of, new_token
from planproof_grader.api import grade
from tests.playing import random_messages
from tests.services.sim.postgres_pair import Pair, postgres_pair
from tests.services.sim.replicas import CONTROL_TOKEN, Replica, spread_over

TASKS = ("gauntlet-6x6-s6003", "gauntlet-8x8-s8013", "gauntlet-10x10-s10007", "gauntlet-14x14-s14001")
PLAYERS = 12
PATIENCE = 300  # seconds


@dataclass
class Script:
    """What an agent says, and what it hears when nothing goes wrong."""

    setup: Setup
    said: list
    heard: list
    npv: int
    token: str = field(default_factory=new_token)


def undisturbed(seed, messages):
    """Played in this process, with no server. One game in twenty also asks the planner."""
    planner = seed % 20 == 0
    task = public_task(TASKS[0 if planner else seed % len(TASKS)])
    game, said, heard = open_game(task, planner=planner, clock_seconds=0), [], []
    texts = random_messages(task.instance, seed, messages)
    for text in [*texts[:2], *["@planner plan"] * planner, *texts[2:], "@chat finish"]:
        said.append(text)
        heard.append((reply := game.send(text)).text)
        if reply.game_over:
            return Script(log_of(game).setup, said, heard, game.result().npv)
    raise AssertionError("`@chat finish` ends a game")


class Traffic:
    """Lets messages through a share at a time, so that every fault meets some however slow a restart is."""

    def __init__(self, share):
        self._share = share
        self._allowed = self._started = 0
        self._changed = threading.Condition()

    def wait_for_turn(self):
        with self._changed:
            self._changed.wait_for(lambda: self._started < self._allowed)
            self._started += 1
            self._changed.notify_all()

    def flow(self, random):
        """Let a share through, and return once some of it is under way."""
        with self._changed:
            enough = self._allowed + random.randint(self._share // 4, self._share // 2)
            self._allowed += self._share
            self._changed.notify_all()
            assert self._changed.wait_for(lambda: self._started >= enough, PATIENCE), "the players have stopped"

    def open(self):
        with self._changed:
            self._allowed = float("inf")
            self._changed.notify_all()


class CountingPeer(Client):
    resent = 0

    def _wait_or_raise(self, error, pauses):
        super()._wait_or_raise(error, pauses)
        CountingPeer.resent += 1


@dataclass
class Deployment:
    postgres: Pair
    sims: list
    chats: list
    resumed_in: dict = field(default_factory=lambda: defaultdict(list))  # seconds, for each kind of failover


@contextmanager
def deployment(planner_address, own_disks=False):
    with ExitStack() as stack:
        postgres = stack.enter_context(postgres_pair(own_disks))
        flags = ("--database", postgres.url, "--database-wait", PATIENCE, "--connection-age", 2)
        # The second keeps so few games that it rebuilds most from the log.
        sims = [stack.enter_context(Replica("sim", *flags, "--cached-games", kept)) for kept in (1_000, 4)]
        flags = ("--sim", spread_over(sims, "sim"), "--planner", planner_address, "--connection-age", 2)
        yield Deployment(postgres, sims, [stack.enter_context(Replica("chat", *flags)) for _ in range(2)])


def _new_game(running):
    """The token of a game that is played for a fault's own ends."""
    with Client(spread_over(running.sims, "sim control"), CONTROL_TOKEN, patience=PATIENCE) as peer:
        RemoteControl(peer).create(Setup(public_task(TASKS[0]).instance, Settings()), token := new_token())
    return token


def _kill(replicas):
    for replica in replicas:
        replica.kill()
    for replica in replicas:
        replica.launch()
    for replica in replicas:
        replica.wait_until_up()


def _restart(replica):
    replica.stop()
    replica.start()


def _restart_postgres(pair, crash):
    pair.primary.stop(crash)
    pair.primary.start()


def _partition(running, lose):
    """It lasts until it has stopped something on its way to or from the primary, and a little longer."""
    link = running.postgres.links[running.postgres.primary]
    link.cut()
    assert link.holding.wait(PATIENCE)
    time.sleep(0.1)
    link.mend(lose)


def _fill_disk(running, random):
    """It lasts until the sim has refused a turn for want of room."""
    token = _new_game(running)
    with (
        Client(running.sims[0].addresses["sim"], patience=PATIENCE) as patient,
        Client(patient.address, patience=0) as peer,
    ):
        RemotePlay(patient).view(token)
        with running.postgres.disk_full(), pytest.raises((Unavailable, TimedOut)):
            for _ in range(300):
                RemotePlay(peer).take(token, Message(random.randbytes(50_000).hex(), (), "No.", new_token()), None)


def _fail_over(running, silently):
    """`silently`, the old primary's address takes connections and never answers, until play has resumed."""
    token, old_link = _new_game(running), running.postgres.links[running.postgres.primary]
    began = time.monotonic()
    if silently:
        old_link.cut()
    running.postgres.fail_over()
    with connect(spread_over(running.chats, "chat"), token, patience=PATIENCE) as chat:
        assert [chat.send("@chat step").outcome.week for _ in range(4)] == [1, 2, 3, 4]
    running.resumed_in["a silent failover" if silently else "a failover"].append(time.monotonic() - began)
    old_link.mend(lose=silently)


def _steps(fault, running, random):
    """What makes up a fault. Messages are under way at the start of each step."""
    in_database = {
        "restart PostgreSQL": partial(_restart_postgres, running.postgres, crash=False),
        "crash PostgreSQL": partial(_restart_postgres, running.postgres, crash=True),
        "fill the disk": partial(_fill_disk, running, random),
        "partition": partial(_partition, running, lose=False),
        "partition with loss": partial(_partition, running, lose=True),
        "failover": partial(_fail_over, running, silently=False),
        "silent failover": partial(_fail_over, running, silently=True),
    }
    if fault in in_database:
        return [in_database[fault]]
    action, _, victim = fault.rpartition(" ")
    replicas = running.sims if victim == "sim" else running.chats
    return {
        "kill a": [partial(_kill, [random.choice(replicas)])],
        "kill every": [partial(_kill, replicas)],
        "restart a": [partial(_restart, random.choice(replicas))],
        "roll every": [partial(_restart, replica) for replica in replicas],
    }[action]


# How many of each there are in a round of fifty. A silent failover takes ten times as long as the others.
ROUND = {
    **{f"{action} {who}": 4 for action in ("kill a", "kill every") for who in ("sim", "chat")},
    **{f"{action} {who}": 3 for action in ("restart a", "roll every") for who in ("sim", "chat")},
    "restart PostgreSQL": 3,
    "crash PostgreSQL": 4,
    "fill the disk": 4,
    "partition": 3,
    "partition with loss": 4,
    "failover": 3,
    "silent failover": 1,
}


def play_through_faults(running, seed, games, messages, faults):
    """Asserts that nothing was lost, repeated or changed. Gives the counts of what happened."""
    random = Random(seed)
    scripts = [undisturbed(1_000 * seed + number, messages) for number in range(games)]
    steps = [step for fault in random.sample(faults, len(faults)) for step in _steps(fault, running, random)]
    turns = sum(len(script.said) for script in scripts)
    traffic, calm = Traffic(turns // (len(steps) + 1)), threading.Event()
    CountingPeer.resent = 0
    with ExitStack() as stack:

        def peer(address, token=""):
            return stack.enter_context(CountingPeer(address, token, patience=PATIENCE))

        control = RemoteControl(peer(spread_over(running.sims, "sim control"), CONTROL_TOKEN))
        chats = peer(spread_over(running.chats, "chat"))

        def play(script):
            control.create(script.setup, script.token)
            chat = RemoteChat(chats, script.token)
            return [(traffic.wait_for_turn(), chat.send(text).text)[1] for text in script.said]

        def race(replica):
            chat, sent = RemoteChat(peer(replica.addresses["chat"]), raced.token), {}
            for text in racing_messages(raced.setup.instance, replica is running.chats[0]):
                request_id = f"{replica.addresses['chat']}-{len(sent)}"
                sent[request_id] = chat.send(text, request_id).text
                if calm.wait(0.2):
                    break
            return sent

        raced = undisturbed(3, 0)
        control.create(raced.setup, raced.token)
        threads = stack.enter_context(ThreadPoolExecutor(PLAYERS + 2))
        racers = [threads.submit(race, replica) for replica in running.chats]
        players = [threads.submit(play, script) for script in scripts]
        try:
            for step in steps:
                traffic.flow(random)
                step()
        finally:
            calm.set()
            traffic.open()
        for script, player in zip(scripts, players, strict=True):
            assert player.result() == script.heard
            log = control.log(game_id_of(script.token))
            assert [turn.message.text for turn in log.turns] == script.said
            assert [reply_text(turn.outcome) for turn in log.turns] == script.heard
            assert grade(log).npv == script.npv
        acknowledged = [racer.result() for racer in racers]
        check_one_valid_log(control, raced.token, acknowledged)
        assert len(list(control.prune(0, abandoned=True))) > games  # which keeps the small disks from filling
    racing = sum(map(len, acknowledged))
    return Counter({"games": games, "turns": turns, "racing turns": racing, "calls sent again": CountingPeer.resent})


def racing_messages(instance, first, count=4_000):
    """Orders and looks whose replies depend on the other racer's, and that never end the game."""
    random, names = Random(first), list(instance.founder_index)
    for number in range(count):
        yield f"@chat queue all loose {' '.join(random.sample(names, 3))}" if number % 2 else "@chat board"


def check_one_valid_log(control, token, acknowledged):
    """`acknowledged` holds, for each racer, its replies by request id, in the order sent."""
    control.finish(game_id_of(token))
    log = control.log(game_id_of(token))
    logged = [(turn.message.request_id, turn.message.text) for turn in log.turns if turn.message]
    alone = open_game(log.setup.instance.name, clock_seconds=0)
    replies = [(request_id, alone.send(text).text) for request_id, text in logged]
    assert len(replies) == sum(map(len, acknowledged))
    for heard in acknowledged:
        assert [reply for reply in replies if reply[0] in heard] == list(heard.items())
    alone.finish()
    assert grade(log).npv == alone.result().npv
