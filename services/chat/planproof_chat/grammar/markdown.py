"""Splits a message into lines, takes off their markdown and finds their handles (@chat and @planner)."""

import re
from dataclasses import dataclass, replace

from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import doubtful
from planproof_chat.grammar.standard_forms import CHAT

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛′´", "'"),
        **dict.fromkeys("“”„‟«»″「」", '"'),
        **dict.fromkeys("‐‑", "-"),
        **dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060\u00ad\ufe0f", None),
        **dict.fromkeys("❌🚫⛔✗✘❎✖✕☒🗙👎🛑🙅", " never: "),
        "☐": "[ ]",
        "☑": "[x]",
        "🔟": "10",
        **dict(zip("＠，、：；。！？（）➡\u20e3", "@,,:;.!?()→.", strict=True)),
    }
)
# A search keeps every other thread waiting. So in the patterns that scan a whole message, each alternative opens with a
# plain character, which `re` can skip ahead to, and only then looks behind.
_GLUED_HANDLE = re.compile(r"@(?<=[^\W_]@)(?=chat (?:ask|queue|drop|step|finish)\b)")
_BREAK = re.compile(r"\\n(?=@)|<br ?/?>|\\\\(?=\s)")  # a shell passes on a typed \n as two characters
_DRESSING = re.compile(
    r"</?(?:b|i|u|em|strong|code|pre|p|li|ul|ol|tt|kbd)>|</(?!s>|del>|strike>)\w{1,20}>|\$\$|\$(?=\\)|\$(?<=\}\$)"
    r"|\\(?:text\w{0,2}|math\w\w)(?=\{)|\\(?:begin|end)\{\w+\}(?:\{\w\})?|\\[,;]|\\(?=[-*_`.#>\[\]()!@$]| \S)"
)
_EMOJI = re.compile(r"[\u2300-\u23ff\u2600-\u2793\u2b00-\u2bff\U0001f000-\U0001faff]")
_BOXED = re.compile(r"(?:(?:the |my )?final answer(?: is)?\W{0,6})?\\boxed\{")
_TAG = re.compile(r"^ *<(?!s>|del>|strike>)(\w{1,20})>", re.MULTILINE)
# With no handle anywhere, a label on the last line says where the command is.
_ANSWER = re.compile(r"^(?:.{0,300}final answer|\W{0,4}(?:action|command|decision))[*_]*+:(?!.*planner)(?=.*\w)")
_MARKER = re.compile(
    r"""[\s*_`"']*? (?: (?P<heading>\#{1,6}) | [>•·◦▪‣●▶►→|] | [-+*–—$](?=[\s@*`]) | \[(?P<box>[ x])\]
    | \(?(?P<number>[0-9]{1,3})[.)](?![0-9]) | \(?[a-h]\)(?=\s) | step\ [0-9]{1,3}[*_]*:(?=.*@) )""",
    re.VERBOSE,
)
_MOST_MARKERS = 8
_MOST_LINES = 3_000
_FENCE = re.compile(r"[\s>]*+(?:`{3,}+|~{3,}+)([^`]*+)$")
_LANGUAGES = {"", "text", "txt", "plain", "plaintext", "bash", "sh", "shell", "console", "markdown", "md", "chat"}
_RULE = re.compile(r"[-=*_`\"'\[\]{}|\s]*+")
_STRIKES = re.compile(r"~~(?<!~~~)(?!~)|</?(?:s|del|strike)>|<!--|-->|/(?<![^\s(\[{`\"'>,;:]/)\*|\*/")
_WITHDRAWN = re.compile(r"[-*\d.\s]*+(?:~~`?@[^~@]*+~~(?:\s*+[-(#–—][^@]*+)?|#\s*+@[^~]*+)\s*+")  # a whole command
_CLOSED_BY = {"~~": "~~", "<s>": "</s>", "<del>": "</del>", "<strike>": "</strike>", "<!--": "-->", "/*": "*/"}
_HANDLE = r"(@(?<![^\W_]@)(?<!@@)(?:{}))(?![^\W_]|[-@]|[._][^\W_])"
_CHAT_ONLY = re.compile(_HANDLE.format("chat"))
_EITHER = re.compile(_HANDLE.format("chat|planner"))
WRAPPING = " \t*_`\"'"  # emphasis and quotes


@dataclass(frozen=True, slots=True)
class Line:
    number: int  # from 1
    text: str  # folded, without its bullet
    addressed: bool  # it has a handle
    struck: bool  # some of it is struck through or commented out
    title: bool  # a heading, or all in bold
    marked: bool  # it had a bullet or the like
    item: int | None  # its number in a numbered list
    ticked: bool | None  # its check box, if it has one


def split_at_handles(text: str, names: Names) -> list[str]:
    """The text before the first handle, then each handle and the text after it."""
    return (_EITHER if names.planner else _CHAT_ONLY).split(text) if "@" in text else [text]


def plain(text: str) -> str:
    """The prose without emphasis and quotes."""
    return " ".join(re.sub(r'[*_`"]+', "", text).split())


def lines_of(folded: str, names: Names) -> list[Line]:
    """The lines that hold any words."""
    text = _BREAK.sub("\n", folded if folded.isascii() else folded.translate(_TYPOGRAPHY))
    text = _EMOJI.sub("", _DRESSING.sub("", _GLUED_HANDLE.sub("\n@", text)))
    text = _TAG.sub(r"\1: ", _BOXED.sub("final answer: ", text) if "\\boxed" in text else text)
    if "@" not in text:
        above, newline, last = text.rstrip().rpartition("\n")
        text = above + newline + _ANSWER.sub(rf"\g<0> {CHAT} ", last)
    lines, fenced, closer = [], False, ""
    if len(raws := text.splitlines()) > _MOST_LINES:
        raise doubtful(f"A message with prose may have {_MOST_LINES:,} lines")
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
        line = _unmarked(number, raw.strip(), names, struck=struck, fenced=fenced)
        if line.struck and _WITHDRAWN.fullmatch(raw):
            line = replace(line, text="(withdrawn)", addressed=False)
        if not _RULE.fullmatch(line.text):
            lines.append(line)
    return lines


def _unmarked(number: int, raw: str, names: Names, *, struck: bool, fenced: bool) -> Line:
    at, heading, item, ticked = 0, False, None, None
    for _ in range(_MOST_MARKERS):
        if not (marker := _MARKER.match(raw, at)):
            break
        at = marker.end()
        heading = heading or bool(marker["heading"])
        item = int(marker["number"]) if marker["number"] else item
        ticked = marker["box"] == "x" if marker["box"] else ticked
    text = raw[at:].strip()
    if raw.startswith("|"):
        text = text.removesuffix("|").replace(" | ", " - ")
    if heading:
        text = text.rstrip("# ")
    struck = struck or (heading and fenced)  # in a code block, # opens a comment
    title = heading or (raw.startswith(("**", "__")) and raw.endswith(("**", "__")))
    return Line(number, text, len(split_at_handles(text, names)) > 1, struck, title, at > 0, item, ticked)
