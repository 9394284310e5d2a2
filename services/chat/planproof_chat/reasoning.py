"""Takes a model's private reasoning out of its text, so that a command which it only weighed is never obeyed.

A server that does not set reasoning apart leaves it between the markers of the model's chat template. Every family of
models spells them differently, so they are known here by their shape and not from a list.
"""

import re

_FIRM = r"think(?:ing)?|thoughts?|reasoning"
_WEAK = r"reason|analysis|reflection|scratch_?pad|(?:inner_|internal_)?monologue"
_AFFIX = r"[\w:|-]{0,24}"
_MARKER = re.compile(
    rf"""(?=[<◁\[【at]) (?:
      (?P<answer> <\|channel\|>final | \bto=user<\|message\|> | assistantfinal | \[begin\ final\ response\] )
    | (?P<opening> <\|channel\|?>(?:analysis|commentary|thought) | \bto=self<\|message\|> | <\|inner_prefix\|>
        | <\|open\|>think | <unused94>thought | <details\ type="reasoning" )
    | (?P<closing> <channel\|> | <\|inner_suffix\|> | <\|close\|>think | <unused95> )
    | (?P<pause> <\|(?:end|eom)\|> | </details> )
    | (?<!`) (?P<tag> [<◁\[【] [/|]{{0,2}} (?:{_AFFIX}[_:|])?? (?:(?P<firm>{_FIRM})|(?P<weak>{_WEAK}))
        (?:[_:|]{_AFFIX})? (?:\ [\w-]+=[^<>\n]{{0,200}})? [>▷\]】] )
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKER_PARTS = "<", "◁", "[", "【", "assistantfinal"  # every marker holds one, and they are far quicker to look for
_CLOSES = re.compile(r"^.\|?/|(?<![a-z])end(?![a-z])", re.IGNORECASE)
# With its special tokens dropped, gpt-oss leaves a channel's name glued to the text. Granite marks with sentences.
_BARE_OPENING = re.compile(r"\s*+(?:assistant)?(?:analysis|commentary)(?=[A-Z0-9@])")
_BARE_PREAMBLE = re.compile(
    r"\s*+(?:(?:assistant)?final(?=[A-Z@<])|Here(?: is|'s) my thought process:.*Here(?: is|'s) my response:)", re.DOTALL
)
# What follows one of these is a turn that the model made up for somebody else.
_TURN_END = re.compile(
    r"<\|(?:im[_:]end|eot(?:_id)?|return|endoftext|user|observation)\|>|<end_of_turn>|<\|\w{1,20}\|>user\b"
    r"|<\|end\|>\s*+<\|assistant\|>"
)
_TOKEN = re.compile(
    r"<\|[\w:]{1,40}\|>(?:(?:assistant|response|message)\b)?|\[END FINAL RESPONSE\]|</?(?:answer|response)>"
)


def without_reasoning(text: str) -> str:
    """The text without its reasoning, and without the chat template's special tokens.

    Reasoning that is never closed runs to the end. Reasoning that is closed and never opened began at the start, as
    the template itself opened it. But a closing marker at the very end is a stray one, if a command or other reasoning
    stands before it.
    """
    if preamble := _BARE_PREAMBLE.match(text):
        text = text[preamble.end() :]
    if not (any(map(text.lower().__contains__, _MARKER_PARTS)) or _BARE_OPENING.match(text)):
        return text.strip()
    return _without_tokens(_outside_reasoning(text))


def _without_tokens(text: str) -> str:
    return _TOKEN.sub("\n", _TURN_END.split(text, 1)[0]).strip()


def _outside_reasoning(text: str) -> str:
    markers = [(marker, *_role(marker)) for marker in _MARKER.finditer(text)]
    last_closed = {name: marker.start() for marker, name, closes in markers if closes}
    kept: list[str] = []
    start, inside = 0, "channel" if _BARE_OPENING.match(text) else ""
    for marker, name, closes in markers:
        if closes and not inside and _is_last(marker) and (start or _ends_in_command(text[: marker.start()])):
            return "\n".join([*kept, text[start : marker.start()]]).strip()
        if marker["answer"] or (closes and not inside):
            kept, start, inside = [], marker.end(), ""
        elif inside:
            if (closes and name == inside) or (marker["pause"] and (inside == "channel" or "|" in marker[0])):
                start, inside = marker.end(), ""
        elif name and (_opens_alone(marker) or last_closed.get(name, 0) > marker.start()):
            kept.append(text[start : marker.start()])
            inside = name
    return "\n".join(kept if inside else [*kept, text[start:]]).strip()


def _is_last(marker: re.Match[str]) -> bool:
    """Whether nothing is said after it. The length is tested first, since a text may hold thousands of markers."""
    text, end = marker.string, marker.end()
    return len(text) - end < 200 and not _without_tokens(_MARKER.sub("", text[end:]))


def _ends_in_command(text: str) -> bool:
    line = text.rstrip(" \t\r\n`").rpartition("\n")[2].lower()
    return line.lstrip(" -*`").startswith("@") or line.endswith("</send>")


def _role(marker: re.Match[str]) -> tuple[str, bool]:
    """The kind of reasoning that a marker belongs to, if any, and whether it closes it."""
    if marker["opening"] or marker["closing"]:
        return "channel", bool(marker["closing"])
    if not marker["tag"]:
        return "", False
    return "think" if marker["firm"] else marker["weak"].lower(), bool(_CLOSES.search(marker[0]))


def _opens_alone(marker: re.Match[str]) -> bool:
    """False for what may be a heading or a placeholder, such as [Reasoning] or <reason>, unless it is closed."""
    return not marker["weak"] and (marker[0] == "[THINK]" or not marker[0].startswith(("[", "【")))
