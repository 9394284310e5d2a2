"""Finds the <send> block of a message."""

import re
from typing import NamedTuple

from planproof_chat.grammar.hedge_words import hedge_in
from planproof_chat.grammar.refusal import NotUnderstood

_TAG = re.compile(r"<(/?)send ?>", re.IGNORECASE)
_BEGUN = re.compile(r"[ \t]*+(?:[-*`]* ?@|[\r\n]\s*+\S)")  # after a <send> that opens a block, and is no mention
_COMMENT_LINE = re.compile(r"^[ \t]*+(?:#(?!#)|//)[^@\n]*+$", re.MULTILINE)
_COMMENT = re.compile(r" (?:#|//|because ).*")
_WORD = re.compile(r"(?<![@\w])[\w']+")
_BROKEN_BLOCK = re.compile(r"</send|\n *+<send ?>\s*+[@\w]", re.IGNORECASE)
_COMMAND_LINE = re.compile(r"\n[-*`> ]*+@(?:chat|planner)\b", re.IGNORECASE)


class Block(NamedTuple):
    text: str
    doubt: str  # why it may not be what is meant now, if so

    def without_comments(self) -> str:
        return _COMMENT.sub("", self.text)


def last_block(text: str) -> Block | None:
    blocks, start, end = [], None, 0
    for tag in _TAG.finditer(text):
        if tag[1] and start is not None:
            blocks.append(text[start : tag.start()])
            end = tag.end()
        start = None if tag[1] else tag.end()
    if start is not None and _BEGUN.match(text, start):  # half a command can be another command
        raise NotUnderstood("The last <send> has no </send> after it, so the message may be cut short. Send it again.")
    if not blocks:
        return None
    return Block(_COMMENT_LINE.sub("", blocks[-1]) if "@" in blocks[-1] else blocks[-1], _doubt(blocks, text[end:]))


def _doubt(blocks: list[str], after: str) -> str:
    *earlier, last = (_WORD.findall(block.lower()) for block in blocks)
    if any(words not in (last, [], ["and"]) for words in earlier):  # as in "between <send> and </send>"
        return "The <send> blocks differ"
    is_in_a_sentence = _WORD.search(after.partition("\n")[0])
    if _BROKEN_BLOCK.search(after) or (is_in_a_sentence and _COMMAND_LINE.search(after)):
        return "More commands follow the <send> block"
    if any(hedge_in(_WORD.findall(comment.lower())) for comment in _COMMENT_LINE.findall(blocks[-1])):
        return "A comment in the <send> block leaves it in doubt"
    return ""
