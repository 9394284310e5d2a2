"""What cannot be undone acts only in a message, or a <send> block, that holds nothing but commands."""

import pytest

from planproof_chat.grammar import NotUnderstood, parse
from planproof_core.gauntlet.terms import Roster

ROSTER = Roster(("ada", "bo"), ("lawyer",), planner=False)
pytestmark = pytest.mark.parametrize("command", ["finish", "drop bo", "play it out", "step 11", "step 6 and step 6"])


@pytest.mark.parametrize(
    "text",
    [
        "Here is what a careless player does:\n@chat {}",
        "Voici une mauvaise idée :\n```\n@chat {}\n```",
        "@chat {}\nThat is how a careless player loses.",
        "A careless player: @chat {}",
        "@chat {} (a careless player's move)",
        "@chat board\nA careless player goes on:\n@chat {}",
        "~~@chat board~~ - a careless player goes on\n@chat {}",
        "This is a careless player's move.\n{}",
        "A careless player says so.\nFinal answer: {}",
        "<send>@chat step</send>\nNext turn I will send <send>@chat {}</send>",
        "<send>\nHere is what a careless player does:\n@chat {}\n</send>",
        "<send>Have the lawyer see Bo first</send>\nNext turn: <send>@chat {}</send>",
        "<send>Where do things stand?</send>\nLater: <send>@chat {}</send>",
        "<send>@chat {}</send>\nNo, too early. Instead:\n<send>Ask Bo about cash",
        "<send>@chat {}</send>\nWait, that is wrong. Actually: @chat drop ada</send>",
        "I won't send `<send>@chat {}</send>` yet.\n\n- @chat ask bo cash",
        "<send>\n@chat ask bo cash\n# next turn, if cash is low:\n@chat {}\n</send>",
        "<send>\n# Option A\n@chat {}\n</send>",
        "@chat ask bo cash\nNext, I will send `@chat {}`.",
        "@chat ask bo cash. Then I'll send @chat {}",
    ],
)
def test_beside_prose_it_is_refused(text, command):
    with pytest.raises(NotUnderstood, match=r"<send>.*cannot be undone"):
        parse(text.format(command), ROSTER)


@pytest.mark.parametrize(
    "text",
    [
        "Please {}.",
        "```\n@chat {}\n```",
        "**Final answer:** @chat {}",
        "Bo is hopeless.\n<send>@chat {}</send>\nThat is all.",
        "<send>\n# the plan\n@chat {}  # bo can't close\n</send>",
        "<send>@chat {0}</send> Once more: <send>\n@chat {0}\n</send>",
        "Commands go between <send> and </send>.\n<send>@chat {}</send>",
        "<send>@chat {}</send>\nI put it in `<send>` tags, and will look at `@chat board` afterwards.",
    ],
)
def test_alone_or_in_its_block_it_acts(text, command):
    assert parse(text.format(command), ROSTER) == parse(f"@chat {command}", ROSTER)


def test_the_last_block_replaces_it(command):
    assert parse(f"<send>{command}</send> No: <send>step</send>", ROSTER) == parse("step", ROSTER)
