"""What a command printed, kept within a size."""


def as_text(printed: bytes) -> str:
    """A command may print any bytes, and a cut may split a character, so what is not UTF-8 is replaced."""
    return printed.decode(errors="replace")


class Output:
    """Keeps all of it, or else its beginning and its end, with a line between them that says how much is missing."""

    def __init__(self, most_bytes: int) -> None:
        self.head, self.left_out = bytearray(), 0
        self._tail = bytearray()
        self._tail_bytes = most_bytes // 2
        self._head_bytes = most_bytes - self._tail_bytes

    def write(self, data: bytes) -> None:
        room = self._head_bytes - len(self.head)
        self.head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._tail_bytes)
        del self._tail[:excess]
        self.left_out += excess

    def __bytes__(self) -> bytes:
        gap = f"\n[planproof left out {self.left_out:,} bytes here]\n" if self.left_out else ""
        return bytes(self.head + gap.encode() + self._tail)
