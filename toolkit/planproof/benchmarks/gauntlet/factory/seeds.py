"""The seed of a batch of games, which is a secret or else short enough to guess, and the names derived from it."""

import hmac
from dataclasses import dataclass, field

from planproof.harness.seeds import is_secret
from planproof_core.gauntlet.generator import family_of


@dataclass(frozen=True)
class Seed:
    text: str = field(repr=False)

    def __post_init__(self) -> None:
        is_secret(self.text)  # refuses a malformed seed

    @property
    def secret(self) -> bool:
        return is_secret(self.text)

    def task_name(self, size: int, index: int, level: int = 1) -> str:
        shape = f"{size}x{family_of(level, size).gatekeepers}"
        purpose = f"name/{size if level == 1 else shape}/{index}"
        tag = self._derive(purpose)[:10] if self.secret else f"s{self._numbered(index)}"
        return f"gauntlet-{shape}-{tag}"

    def for_draw(self, index: int, draw: int) -> str:
        """The generator's seed. Nothing about the secret, or about another task, follows from a secret one."""
        if self.secret:
            return self._derive(f"draw/{index}/{draw}")
        return f"{self._numbered(index)}/{draw}" if draw else self._numbered(index)

    def _numbered(self, index: int) -> str:
        return f"{self.text}-{index + 1}" if index else self.text

    def _derive(self, purpose: str) -> str:
        return hmac.digest(self.text.encode(), purpose.encode(), "sha256").hex()
