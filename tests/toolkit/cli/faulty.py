"""`planproof`, with a store and a planner that fail at random: python -m tests.toolkit.cli.faulty SEED RATE ARG..."""

import random
import sys

import planproof_planner.server
import planproof_sim.api
from planproof.cli import main
from planproof_core.clients import operator
from planproof_core.errors import Fault, Unavailable

_LONGEST_OUTAGE = 24  # calls. The longer ones outlast a caller's retries


class FaultyStore:
    """An outage fails several calls in a row. Half of its writes are made, and only their reply is lost."""

    def __init__(self, store, chance, rate):
        self._store, self._chance, self._rate, self._left = store, chance, rate, 0

    def __getattr__(self, name):
        def call(*arguments):
            if self._left <= 0 and self._chance.random() < self._rate:
                self._left = self._chance.randint(1, _LONGEST_OUTAGE)
            if self._left <= 0:
                return method(*arguments)
            self._left -= 1
            if self._chance.random() < 0.5:
                method(*arguments)
            raise Unavailable("The store is down.")

        method = getattr(self._store, name)
        return call if name in ("create", "append", "summary") else method


def install(chance, rate):
    open_store, plan = planproof_sim.api.open_store, planproof_planner.server.plan

    def faulty_plan(*arguments, **options):
        if chance.random() < 4 * rate:
            raise Fault("The planner is down.")
        return plan(*arguments, **options)

    planproof_sim.api.open_store = lambda *arguments: FaultyStore(open_store(*arguments), chance, rate)
    planproof_planner.server.plan = faulty_plan
    operator.PATIENCE = 0.3
    if "--model" in sys.argv:
        from inspect_ai.model import ModelAPI
        from tenacity import wait_none

        ModelAPI.retry_wait = lambda self: wait_none()


if __name__ == "__main__":
    install(random.Random(sys.argv.pop(1)), float(sys.argv.pop(1)))
    main()
