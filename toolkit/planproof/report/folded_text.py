"""Text that an agent wrote or read, ready for a page. Long text is folded, and the bulk of it is kept off the page.

What is kept off goes into scripts beside the page, since a page that is opened from disk may fetch nothing else.
"""

import json
import re
from dataclasses import dataclass

_SHORT_LINES, _SHORT_CHARACTERS, _FIRST_LINE = 12, 900, 80
_PIECE_CHARACTERS = 200_000  # a browser lays out this much with no wait
_PAGE_CHARACTERS, _SCRIPT_CHARACTERS = 150_000, 500_000
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufffd]")


@dataclass(frozen=True, slots=True)
class Piece:
    """A text, or one of the pieces of a very long one."""

    text: str  # empty if it is kept off the page
    summary: str = ""  # empty if it needs no fold
    size: str = ""
    place: str = ""  # off the page: the script's number and the piece's, as in 2-17


@dataclass(frozen=True, slots=True)
class Folded:
    pieces: list[Piece]
    binary: bool  # some of it was not text, and has been replaced


class Folds:
    """Folds the texts of one page, and gathers those that do not fit on it."""

    def __init__(self) -> None:
        self._room = _PAGE_CHARACTERS
        self._scripts: list[list[str]] = []
        self._script_room = 0

    def fold(self, content: str | bytes) -> Folded:
        text = content if isinstance(content, str) else content.decode(errors="replace")
        text, replaced = _NOT_TEXT.subn("\ufffd", _COLOURS.sub("", text).rstrip())
        pieces, start, line = [], 0, 1
        while start < len(text):
            end = start + _PIECE_CHARACTERS
            if end < len(text):
                end = text.rfind("\n", start, end) + 1 or end
            piece = text[start:end]
            lines = piece.removesuffix("\n").count("\n") + 1
            whole = f"{lines:,} lines" if lines > 1 else f"{len(piece):,} characters"
            pieces.append(self._piece(piece, whole if piece == text else f"lines {line:,} to {line + lines - 1:,}"))
            start, line = end, line + piece.count("\n")
        return Folded(pieces, bool(replaced))

    def scripts(self) -> list[str]:
        """The scripts that hold what was kept off the page. Each hands its pieces to the page's own script."""
        return [f"showPieces({number}, {json.dumps(texts)});\n" for number, texts in enumerate(self._scripts)]

    def _piece(self, text: str, size: str) -> Piece:
        summary = text.lstrip()[: _FIRST_LINE + 1].partition("\n")[0]
        summary = f"{summary[:_FIRST_LINE]}…" if len(summary) > _FIRST_LINE or not summary else summary
        if len(text) <= max(self._room, 2 * _FIRST_LINE):
            self._room -= len(text)
            is_short = len(text) <= _SHORT_CHARACTERS and text.count("\n") < _SHORT_LINES
            return Piece(text) if is_short else Piece(text, summary, size)
        if len(text) > self._script_room:
            self._scripts.append([])
            self._script_room = _SCRIPT_CHARACTERS
        self._scripts[-1].append(text)
        self._script_room -= len(text)
        return Piece("", summary, size, f"{len(self._scripts) - 1}-{len(self._scripts[-1]) - 1}")
