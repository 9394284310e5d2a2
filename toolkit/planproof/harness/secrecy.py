"""Which seeds make secret tasks, for both benchmarks."""

import re

from planproof_core.errors import BadInput

SECRET_DIGITS = 32  # 128 bits, in hex
_LEAST_SECRET_NUMBER = 2**120  # a random 128-bit number written in decimal is smaller one time in 256
_SECRET = re.compile(rf"[0-9a-fA-F]{{{SECRET_DIGITS},128}}")
_PUBLIC = re.compile(rf"[A-Za-z0-9_-]{{1,{SECRET_DIGITS - 1}}}")


def is_secret(seed: str) -> bool:
    """Any other long seed is refused: as a secret it might be a guessable phrase, and a public task's name shows it."""
    if _SECRET.fullmatch(seed):
        return not seed.isdigit() or int(seed) >= _LEAST_SECRET_NUMBER
    if _PUBLIC.fullmatch(seed):
        return False
    raise BadInput(
        f"A seed is up to {SECRET_DIGITS - 1} letters, digits, hyphens and underscores for a public task, "
        f"or {SECRET_DIGITS} to 128 hex digits for a secret one, such as `openssl rand -hex 16` prints."
    )
