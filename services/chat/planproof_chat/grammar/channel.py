"""The <send> block, by which a model says which part of its text is the message."""

import re

from planproof_chat.grammar.refusal import NotUnderstood

_TAG = re.compile(r"<(/?)send\s{0,3}>", re.IGNORECASE)


def message_in(text: str) -> str:
    """The last <send> block, or the whole text if it has none."""
    block, start = text, None
    for tag in _TAG.finditer(text):
        if tag[1] and start is not None:
            block = text[start : tag.start()]
        start = None if tag[1] else tag.end()
    if start is not None and text[start:].lstrip().startswith("@"):  # half a command can be another command
        raise NotUnderstood("The last <send> has no </send> after it, so the message may be cut short. Send it again.")
    return block
