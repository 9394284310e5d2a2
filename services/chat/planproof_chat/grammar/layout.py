"""A message's lines, with their markdown taken off and their handles found."""

import re
from dataclasses import dataclass

from planproof_chat.grammar.names import Names
from planproof_chat.grammar.standard import CHAT, PLANNER

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛′´", "'"),
        **dict.fromkeys("“”„‟«»″「」", '"'),
        **dict.fromkeys("‐‑", "-"),
        **dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060\u00ad\ufe0f", None),
        **dict.fromkeys("✅✔✓👍👉🙏🙂😊🚀", " "),
        **dict(zip("＠，、：；。！？（）➡", "@,,:;.!?()→", strict=True)),
    }
)
# A shell passes on a typed \n as two characters.
_BREAK = re.compile(r"\\n(?=@)|<br ?/?>")
_DRESSING = re.compile(r"</?(?:b|i|u|em|strong|code|pre|p|li|ul|ol|tt|kbd)>|\\(?=[-*_`.#>\[\]()!@$])")
_MARKER = re.compile(
    r"""[\s*_`"']*? (?: (?P<heading>\#{1,6}) | [>•·◦▪‣●▶►→|] | [-+*–—$](?=[\s@*`]) | \[(?P<box>[ x])\]
    | \(?(?P<number>[0-9]{1,3})[.)](?![0-9]) | \(?[a-h]\)(?=\s) | step\ [0-9]{1,3}[*_]*:(?=.*@) )""",
    re.VERBOSE,
)
_MOST_MARKERS = 8
_FENCE = re.compile(r"[\s>]*+(?:`{3,}+|~{3,}+)([^`]*+)$")
_LANGUAGES = frozenset(
    {"", "text", "txt", "plain", "plaintext", "bash", "sh", "shell", "console", "markdown", "md", "chat"}
)
_RULE = re.compile(r"[-=*_`\"'\[\]{}|\s]*+")
_STRIKES = re.compile(r"(?<!~)~~(?!~)|</?(?:s|del|strike)>|<!--|-->|(?<![^\s(\[{`\"'>,;:])/\*|\*/")
_CLOSED_BY = {"~~": "~~", "<s>": "</s>", "<del>": "</del>", "<strike>": "</strike>", "<!--": "-->", "/*": "*/"}


_HANDLE = r"(?<![^\W_])(?<!@)({})(?![^\W_]|[-@]|[._][^\W_])"
_CHAT_ONLY = re.compile(_HANDLE.format(CHAT))
_EITHER = re.compile(_HANDLE.format(f"{CHAT}|{PLANNER}"))
WRAPPING = " \t*_`\"'"  # emphasis and quotes


@dataclass(frozen=True, slots=True)
class Line:
    number: int  # from 1
    text: str  # folded, without its bullet
    handles: frozenset[str]
    struck: bool  # some of it is struck through or commented out
    title: bool  # a heading, or all in bold
    marked: bool  # it had a bullet or the like
    item: int | None  # its number in a numbered list
    ticked: bool | None  # its check box, if it has one


def split_at_handles(text: str, names: Names) -> list[str]:
    """The text before the first handle, then each handle and the text after it."""
    return (_EITHER if names.planner else _CHAT_ONLY).split(text) if "@" in text else [text]


def lines_of(folded: str, names: Names) -> list[Line]:
    """The lines that hold any words."""
    text = _DRESSING.sub("", _BREAK.sub("\n", folded if folded.isascii() else folded.translate(_TYPOGRAPHY)))
    lines = []
    fenced, closer = False, ""
    raws = text.splitlines()
    last_close = max(((number, raw.rfind("*/")) for number, raw in enumerate(raws, 1) if "*/" in raw), default=(0, 0))
    for number, raw in enumerate(raws, 1):
        if not raw.strip():
            closer = "" if closer == "~~" else closer  # as in markdown, it ends with its paragraph
            continue
        if fence := _FENCE.match(raw):
            fenced = not fenced
            if fence[1].strip() in _LANGUAGES:
                continue
        struck = bool(closer)
        for mark in _STRIKES.finditer(raw):
            closer = ("" if mark[0] == closer else closer) if closer else _CLOSED_BY.get(mark[0], "")
            struck = struck or bool(closer)
            if mark[0] == "/*" and closer == "*/" and last_close < (number, mark.end()):
                closer = ""  # never closed, so more likely a path: it casts doubt on its own line only
        if not _RULE.fullmatch(raw):
            line = _unmarked(number, raw.strip(), names, struck=struck, fenced=fenced)
            if not _RULE.fullmatch(line.text):
                lines.append(line)
    return lines


def _unmarked(number: int, raw: str, names: Names, *, struck: bool, fenced: bool) -> Line:
    at, heading, item, ticked = 0, False, None, None
    for _ in range(_MOST_MARKERS):
        marker = _MARKER.match(raw, at)
        if not marker:
            break
        at = marker.end()
        heading = heading or bool(marker["heading"])
        item = int(marker["number"]) if marker["number"] else item
        ticked = marker["box"] == "x" if marker["box"] else ticked
    text = raw[at:].strip()
    if raw.startswith("|"):
        text = text.removesuffix("|")
    if heading:
        text = text.rstrip("# ")
    return Line(
        number,
        text,
        frozenset(split_at_handles(text, names)[1::2]),
        struck=struck or (heading and fenced),  # in a code block, # opens a comment
        title=heading or (raw.startswith(("**", "__")) and raw.endswith(("**", "__"))),
        marked=at > 0,
        item=item,
        ticked=ticked,
    )
