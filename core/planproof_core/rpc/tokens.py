"""Game tokens and the control token. Servers keep only their hashes."""

import hmac
import secrets
from hashlib import sha256

from planproof_core.errors import Denied

CONTROL_TOKEN_VARIABLE = "PLANPROOF_CONTROL_TOKEN"
CONTROL_HASH_VARIABLE = "PLANPROOF_CONTROL_TOKEN_SHA256"
GAME_TOKEN_VARIABLE = "PLANPROOF_GAME_TOKEN"
SERVER_VARIABLE = "PLANPROOF_SERVER"
GAME_ID_PREFIX = "game-"
SHORTEST_TOKEN = 32  # characters, for a game token that its creator chooses


def new_token() -> str:
    return secrets.token_hex(20)


def token_hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def game_id_of(game_token: str) -> str:
    """The name under which a game is stored and listed. It does not let anyone play."""
    return GAME_ID_PREFIX + token_hash(game_token)[:32]


def bearer(control_token: str) -> tuple[tuple[str, str], ...]:
    if not (control_token.isascii() and control_token.isprintable()):
        raise Denied("The control token should be printable ASCII.")
    return (("authorization", f"Bearer {control_token}".rstrip()),)  # HTTP/2 forbids a space at the end


def check_control(offered: str, control_hash: str) -> None:
    """`offered` is a call's `authorization` header."""
    if not control_hash or not hmac.compare_digest(token_hash(offered.removeprefix("Bearer ")), control_hash):
        problem = "The control token is wrong" if offered else "This call needs the control token"
        raise Denied(f"{problem}. Set {CONTROL_TOKEN_VARIABLE} to the server's.")
