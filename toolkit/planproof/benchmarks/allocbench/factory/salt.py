"""The secret from which all of a task is derived."""

import hmac
import secrets
from dataclasses import dataclass, field
from random import Random

from planproof.harness.seeds import is_secret


@dataclass(frozen=True, slots=True)
class Salt:
    key: bytes = field(repr=False)
    public_seed: str | None = None  # a seed short enough to guess

    def task_name(self, level: int) -> str:
        """Such as `allocbench-l3-s1`. Level 1 has no mark."""
        own = self._derive("name").hex()[:10] if self.public_seed is None else f"s{self.public_seed}"
        return f"allocbench-{own}" if level == 1 else f"allocbench-l{level}-{own}"

    def stream(self, purpose: str) -> Random:
        """Streams for different purposes are independent: all of the archive's says nothing of the cases'."""
        return Random(int.from_bytes(self._derive(purpose)))

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.key, purpose.encode(), "sha256")


def salt_from(seed: str | None) -> Salt:
    if seed is None:
        return Salt(secrets.token_bytes(32))
    secret = is_secret(seed)
    return Salt(hmac.digest(b"planproof allocbench 1", seed.encode(), "sha256"), None if secret else seed)
