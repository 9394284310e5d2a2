"""What a batch of tasks is drawn from: a secret, or a seed short enough to guess."""

import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from planproof.harness.secrecy import SECRET_DIGITS, is_secret
from planproof_core.errors import BadInput
from planproof_core.files import read_bytes, write_text

SECRET_VARIABLE = "PLANPROOF_TASK_SECRET"
SECRET_FILE = ".secret"


@dataclass(frozen=True)
class Seed:
    text: str = field(repr=False)

    def __post_init__(self) -> None:
        is_secret(self.text)

    @property
    def secret(self) -> bool:
        return is_secret(self.text)

    def task_name(self, size: int, index: int) -> str:
        tag = self._derive(f"name/{size}/{index}")[:10] if self.secret else f"s{self._numbered(index)}"
        return f"gauntlet-{size}x{size}-{tag}"

    def for_draw(self, index: int, draw: int) -> str:
        """The generator's seed. Nothing about the secret, or about another task, follows from a secret one."""
        if self.secret:
            return self._derive(f"draw/{index}/{draw}")
        return f"{self._numbered(index)}/{draw}" if draw else self._numbered(index)

    def _numbered(self, index: int) -> str:
        return f"{self.text}-{index + 1}" if index else self.text

    def _derive(self, purpose: str) -> str:
        return hmac.digest(self.text.encode(), purpose.encode(), "sha256").hex()


def seed_for(given: str | None, folder: Path) -> Seed:
    """The one given, or the environment's secret, or the one that the folder keeps so that a batch can resume."""
    if given is not None:
        return Seed(given)
    if SECRET_VARIABLE in os.environ:
        return _secret(os.environ[SECRET_VARIABLE], SECRET_VARIABLE)
    path = folder / SECRET_FILE
    if not path.exists():
        # Shards that start together agree on one secret.
        write_text(path, secrets.token_hex(SECRET_DIGITS) + "\n", private=True, keep_existing=True)
    return _secret(read_bytes(path).decode(errors="replace"), str(path))


def _secret(text: str, source: str) -> Seed:
    with suppress(BadInput):
        if (seed := Seed(text.strip())).secret:
            return seed
    raise BadInput(f"{source} should hold a 128-bit secret in hex, such as `openssl rand -hex 16` prints.")
