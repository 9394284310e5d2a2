"""Questions that lean on the one before, as "How about Cy?" does. One part changes, and the rest must be certain."""

from collections.abc import Sequence

from planproof_chat.grammar.refusal import NotUnderstood
from planproof_chat.grammar.topics import Topic
from planproof_core.gauntlet.commands import Ask, Command
from planproof_core.gauntlet.terms import Fact

Asked = tuple[Fact, str]  # a fact, and the gatekeeper if it is a review


def completed(
    founders: Sequence[str], facts: Sequence[Asked], earlier: Sequence[Command], start: int, *, pronoun: bool
) -> tuple[Sequence[str], Sequence[Asked]]:
    """The follow-up's founders and facts, with whichever it lacks taken from `earlier[start:]`, the last sentence."""
    asks = [command for command in earlier[start:] if isinstance(command, Ask)]
    if not asks or len(asks) < len(earlier) - start:
        raise NotUnderstood(
            "That is only part of a command, and just a question straight before it on its line can supply the rest. "
            "Write the command out: `@chat help` lists the forms."
        )
    old_founders = list(dict.fromkeys(ask.founder for ask in asks))
    old_facts = list(dict.fromkeys((ask.fact, ask.gatekeeper) for ask in asks))
    certain = len(asks) == len(set(asks)) == len(old_founders) * len(old_facts)
    # After "Ada's cash? Ada's burn?", "And Cy?" may ask for the burn or for both.
    before = earlier[start - 1] if start else None
    if isinstance(before, Ask):
        same_founder, same_fact = before.founder in old_founders, (before.fact, before.gatekeeper) in old_facts
        certain &= (same_founder, same_fact) != ((True, False) if founders else (False, True))
    if any(fact is Fact.REVIEW for fact, _ in facts):
        certain &= all(fact is Fact.REVIEW for fact, _ in old_facts)
    if pronoun:
        certain &= len(old_founders) == 1 and all(isinstance(c, Ask) and c.founder in old_founders for c in earlier)
    if not certain:
        raise NotUnderstood(f"It is unclear which question that follows up. Ask it in full: {Topic.ASK.value}.")
    return founders or old_founders, facts or old_facts
