"""When to stop paying for a model that is getting nowhere."""

from planproof_core.gauntlet.advice import Belief
from planproof_core.gauntlet.orders import Drop
from planproof_core.gauntlet.outcome import Answer, Effect, Queued, Stepped

IDLE_REPLIES = 12  # in a row that change nothing; reading every page once takes seven
STALLED_REPLIES = 100  # in one week that neither ask nor step


class Patience:
    """Weeks and questions run out, so with these two limits every game takes a bounded number of replies."""

    def __init__(self) -> None:
        self._idle = 0
        self._stalled = 0
        self._orders: set[Effect] = set()  # given this week; giving one again is no change

    def note(self, effects: tuple[Effect, ...]) -> str:
        """Count one reply by its effects, of which a refused one has none. Returns why to stop, or nothing."""
        stepped = any(isinstance(effect, Stepped) for effect in effects)
        asked = any(isinstance(effect, Answer) for effect in effects)
        orders = {effect for effect in effects if isinstance(effect, Queued | Drop | Belief)} - self._orders
        self._idle = 0 if stepped or asked or orders else self._idle + 1
        self._stalled = 0 if stepped else self._stalled + (not asked)
        self._orders = set() if stepped else self._orders | orders
        if self._idle >= IDLE_REPLIES:
            return f"{IDLE_REPLIES} replies in a row changed nothing"
        if self._stalled >= STALLED_REPLIES:
            return f"{STALLED_REPLIES} replies in one week neither asked nor stepped"
        return ""
