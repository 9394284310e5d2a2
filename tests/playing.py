"""Small games and random conversations, for tests."""

import re
from random import Random

from planproof.benchmarks.gauntlet.local_game import LocalGame, LocalSim
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.instance import Founder, Instance, Review
from planproof_core.gauntlet.log import Settings, Setup


def founder(name, route, runway=30, round=1_000_000, burn=1_000):
    """`route` reads like "law:2 bank:1"."""
    stops = (stop.split(":") for stop in route.split())
    return Founder(name, round, burn, burn * runway, tuple(Review(who, int(weeks)) for who, weeks in stops))


def instance(*founders, questions=3, noise=0.0, hurdle_rate=0.3):
    gatekeepers = tuple(dict.fromkeys(review.gatekeeper for one in founders for review in one.route))
    return Instance("test", questions, gatekeepers, founders, "seed", noise, hurdle_rate)


def ungraded(game, planner=False, clock_seconds=0, **sim):
    return LocalGame(LocalSim(Game(Setup(game, Settings(planner, clock_seconds))), **sim))


def ends(reply):
    return {place.name: f"{place.standing.value} at week {place.since}" for place in reply.outcome.ending.founders}


def timeless(text):
    return re.sub(r"Time left: .*\n", "", text)


def random_messages(game, seed, count=30):
    """Commands of every kind, several to a message, with some that are refused."""
    random, names = Random(seed), [one.name for one in game.founders]

    def command():
        who, where = random.choice(names), random.choice(game.gatekeepers)
        listed = " ".join(random.sample(names, random.randint(1, len(names))))
        options = {
            f"ask {who} {random.choice(['cash', 'burn', 'round'])}": 4,
            f"ask {who} review {where}": 4,
            f"queue {where} {random.choice(['strict', 'loose'])} {listed}": 5,
            f"queue all loose {listed}": 1,
            f"queue {where} {random.choice(['clear', 'clear', 'hold'])}": 1,
            f"drop {who}": 0.7,
            f"step {random.randint(1, 3)}": 3,
            "step event": 3,
            "board": 4,
            random.choice(["help", "briefing", "answers"]): 1,
            random.choice(["drop nobody-at-all", "step 0", f"don't drop {who}"]): 0.5,
        }
        return "@chat " + random.choices(list(options), list(options.values()))[0]

    return ["\n".join(command() for _ in range(random.choice([1, 1, 2, 4]))) for _ in range(count)]
