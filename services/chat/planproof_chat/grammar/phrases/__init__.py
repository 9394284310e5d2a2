"""The English that is understood, in the notation of `matcher`. A word that no rule accounts for is refused.

Commas, colons and dashes may stand anywhere, so the rules name them only where they separate things. Brackets, quotes
and emphasis never reach the rules. `command_builder` turns the values and marks into commands.
"""

from functools import cache

from planproof_chat.grammar.matcher import PhraseBook
from planproof_chat.grammar.phrases import orders, planner, questions, sentences


@cache
def phrase_book() -> PhraseBook:
    return PhraseBook(sentences.PARTS + questions.RULES + orders.RULES + planner.RULES + sentences.WHOLES)
