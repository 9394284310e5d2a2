import random
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from planproof_chat.grammar import NotUnderstood, parse
from planproof_chat.grammar.tokenizer import vocabulary
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.commands import PLANNER_COMMANDS, Step, spell
from planproof_core.gauntlet.terms import Roster

PLAIN = Roster(("ada", "bo", "cy", "dee"), ("lawyer", "lead-vc", "angel", "accountant"), planner=False)
WITH_PLANNER = replace(PLAIN, planner=True)
AWKWARD = Roster(("and", "step", "3", "the", "not", "bo"), ("queue", "lead", "lead-vc", "cash"), planner=True)


def refusal(text, roster=PLAIN):
    with pytest.raises(NotUnderstood) as refused:
        parse(text, roster)
    return str(refused.value)


@pytest.mark.parametrize(
    ("text", "cause", "form"),
    [
        ("@chat drop adda", "Did you mean ada?", "`@chat drop ada`"),
        ("queue the laywer: cy, bo", "Did you mean lawyer?", "`@chat queue lawyer loose cy bo`"),
        ("@chat ask ada review vc", "Did you mean lead-vc?", "`@chat ask ada review lead-vc`"),
        ("@chat stpe 2", "Did you mean step?", "`@chat step 2`"),
        ("@chat step\n@chat drop zed", 'Line 2: No founder is called "zed"', "ada, bo, cy, dee"),
        ("@chat step\\n@chat drop zed", 'Line 2: No founder is called "zed"', "ada, bo, cy, dee"),
        ("@chat drop lawyer", "lawyer is a gatekeeper", "`@chat drop FOUNDER...`"),
        ("@chat queue lawyer bo cy Bo", "names bo twice", "`@chat queue GATEKEEPER"),
        ("Don't drop Ada", "negates", "`@chat drop FOUNDER...`"),
        ("What if I drop Cy?", "conditional", "`@chat drop FOUNDER...`"),
        ("drop Bo next week", "puts it off", "`@chat drop FOUNDER...`"),
        ("drop Bo?", "question mark", "`@chat drop bo`"),
        ("drop Bo from the lawyer's queue", "only replaced", "`@chat queue lawyer strict|loose"),
        ("step to week 5", "not the week to stop at", "`@chat step N`"),
        ("@chat step 0", "whole number", "`@chat step N`"),
        ("What is Ada's runway?", "cash divided by burn", "`@chat ask ada cash|burn|round`"),
        ("I won't send `@chat finish`", "only mentions", "<send>"),
        ("For example:\n@chat finish", '"example"', "<send>"),
        ("@chat step\nScratch that.", '"scratch"', "<send>"),
        ("@chat step\nAgain.\n@chat step", "repeat", "<send>"),
        (" \n", "no command", "`@chat help`"),
    ],
)
def test_a_refusal_names_the_cause_and_the_nearest_form(text, cause, form):
    assert cause in refusal(text)
    assert form in refusal(text)


@pytest.mark.parametrize(
    "between",
    ["Instead:", "Better:", "**Revised plan:**", "Or we drop Cy.", "Alternatively, Cy can go.", "Option B is cheaper."],
)
def test_a_command_that_is_offered_in_place_of_another_does_not_act_with_it(between):
    assert "<send>" in refusal(f"@chat drop bo\n\n{between}\n@chat drop cy")


@pytest.mark.parametrize("marks", ["✖✔", "☐☑", "✕✓", "👎👍", "🛑✅"])
def test_a_mark_that_rejects_a_command_is_not_taken_for_dressing(marks):
    assert refusal("{} @chat drop bo\n{} @chat drop cy".format(*marks))


@pytest.mark.parametrize("remark", ["- not a good idea", "# I decided against this", "(rejected)", "// a bad call"])
def test_a_remark_that_rejects_a_drop_stops_it(remark):
    assert refusal(f"@chat drop bo {remark}")


@pytest.mark.parametrize(
    "cut", ["@chat drop cy", "\n- @chat drop cy", "\n```\n@chat drop cy", "\nDrop Cy", "`@chat step"]
)
def test_a_block_that_is_cut_short_is_refused_with_all_before_it(cut):
    assert "cut short" in refusal(f"<send>@chat drop bo</send>\nActually no.\n<send>{cut}")


def test_a_mention_of_the_tag_opens_no_block():
    assert parse("<send>@chat step 🔟</send>\nI put it in `<send>` tags.", PLAIN) == (Step(10),)


@pytest.mark.parametrize("count", ["1000000001", "9" * 5_000, "1e99", "999 billion"])
def test_a_huge_step_is_clamped(count):
    assert parse(f"@chat step {count}", PLAIN) == parse(f"step {count} weeks", PLAIN) == (Step(10**9),)


@pytest.mark.parametrize("text", ["@chat step\n@planner plan", "@planner plan; @chat step", "step\nplanner, plan"])
def test_a_message_speaks_to_the_chat_or_the_planner(text):
    assert "not both" in refusal(text, WITH_PLANNER)


@pytest.mark.parametrize("text", ["@{} plan", "- `@{} help`", "@chat step\n@{} set ada cash 5"])
def test_without_a_planner_its_handle_is_like_any_unknown_one(text):
    assert refusal(text.format("planner")) == refusal(text.format("oracle"))
    assert refusal(text.format("oracle")) == refusal(text.format("oracle"), WITH_PLANNER)


def test_a_few_words_cannot_stand_for_endless_commands():
    assert "1,000 commands" in refusal("ask everyone's cash 999999999 times")


def scrambled(seed, count):
    """Real phrasings with a few words replaced, added, removed or spliced in from another."""
    draw = random.Random(seed)
    lines = (Path(__file__).parent / "grammar_data/model_written.txt").read_text(encoding="utf-8").splitlines()
    texts = [re.findall(r"\s+|\w+|.", line.replace("⏎", "\n")) for line in lines if line and line[0] not in "%="]
    odd = [
        "planner",
        "@planner",
        "PLANNER",
        "@chat",
        "\n",
        "\0",
        "\ud800",
        "\x1b[2J",
        "\u202e",
        "1e999",
        "-0",
        "²",
        "٣",
    ]
    pools = [sorted(vocabulary()), odd, list("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~… "), ["ada", "bo", "lawyer", "3"]]
    for _ in range(count):
        pieces = list(draw.choice(texts))
        for _ in range(draw.randint(1, 3)):
            at = draw.randint(0, len(pieces))
            added = draw.choice([[], [draw.choice(draw.choice(pools))], [" ", draw.choice(draw.choice(pools)), " "]])
            pieces[at : at + draw.randint(0, 2)] = added if draw.random() < 0.9 else draw.choice(texts)
        yield "".join(pieces)


@pytest.mark.parametrize("roster", [PLAIN, WITH_PLANNER, AWKWARD], ids=["plain", "planner", "awkward"])
def test_any_text_gives_valid_commands_or_a_short_refusal_that_keeps_the_planner_secret(roster):
    understood = 0
    for text in scrambled(seed=1, count=5_000):
        try:
            commands = parse(text, roster)
        except NotUnderstood as refused:
            said = str(refused)
            assert said.isprintable() and len(said) < 600, text
            assert "planner" not in said.lower() or (roster.planner and "planner" in text.lower()), text
        else:
            understood += 1
            assert commands and parse("\n".join(map(spell, commands)), roster) == commands, text
            assert roster.planner or not any(isinstance(command, PLANNER_COMMANDS) for command in commands), text
    assert understood > 100


def calls_made(text, roster):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        parse(text, roster)
    except NotUnderstood:
        pass
    finally:
        sys.setprofile(None)
    return calls


HOSTILE = [
    *(("", piece) for piece in ("a", "-", "*", "@chat ", "@chat step ", "bo\n", "please ", "step, ", "~~", "1.", "(")),
    *(("@chat drop ", piece) for piece in ("bo ", "bo, ", "and, ", "x", "\u0301\u0316", "bo # ", "bo (")),
    *(("@chat step ", piece) for piece in ("9", "one ", "1,", "million ", "one point ")),
    ("ask ", "ada's cash and "),
    ("queue lawyer ", "ada, bo, angel: "),
]


@pytest.mark.parametrize(("opening", "piece"), HOSTILE)
def test_work_grows_in_proportion_to_the_text(opening, piece):
    for roster in PLAIN, AWKWARD:
        calls_made(opening + piece * 100, roster)  # fills the caches
        assert calls_made(opening + piece * 400, roster) <= 4.5 * calls_made(opening + piece * 100, roster)
    assert len(refusal(opening + piece * (limits.MESSAGE_CHARACTERS // len(piece)) + "\n@chat zorp")) < 600
