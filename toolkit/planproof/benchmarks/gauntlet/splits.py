"""The two streams of fresh games, one to train on and one to test on. No game is in both."""

from planproof_core.errors import BadInput


def check_split(split: str) -> None:
    if split not in ("train", "test"):
        raise BadInput(f"split should be 'train' or 'test', not {split!r}.")


def game_key(split: str, seed: int, episode: int = 0) -> str:
    """What a game is drawn from. It is text, since numpy's streams may change between its releases."""
    return f"rl-{split}-{seed}-{episode}"
