import pytest

import planproof
from planproof_chat.reasoning import without_reasoning

WEIGHED = "Cy burns the most, so one way is:\n@chat drop cy\nBut no.\n"
MARKERS = [
    *((f"<{tag}>", f"</{tag}>") for tag in ("think", "Thinking", "reasoning", "thought", "mm:think", "seed:think")),
    *((f"<{tag}>", f"</{tag}>") for tag in ("longcat_think", "think:opensource")),
    ('<think signature="a b">', "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|think:start|>", "<|think:end|>"),
    ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    ("analysis", "assistantfinal"),
]
PAIRS_ONLY = [
    ("<scratchpad>", "</scratchpad>"),
    ("<analysis>", "</analysis>"),
    ("[Reasoning]", "[/Reasoning]"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ('<details type="reasoning" done="true">', "</details>"),
    ("Here is my thought process:", "Here is my response:"),
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
]


@pytest.mark.parametrize(("opening", "closing"), MARKERS + PAIRS_ONLY)
def test_only_the_answer_is_spoken(opening, closing):
    assert without_reasoning(f"{opening}{WEIGHED}{closing}@chat step") == "@chat step"


@pytest.mark.parametrize(("opening", "closing"), MARKERS)
def test_reasoning_may_lack_either_marker(opening, closing):
    assert without_reasoning(f"{WEIGHED}{closing}\n@chat step") == "@chat step"
    assert without_reasoning(f"{opening}{WEIGHED}") == ""


@pytest.mark.parametrize(
    "text",
    [
        "<think>a</think>\n@chat step\n<think>@chat drop cy</think>",
        "<think>I use <think> tags. <analysis>a</analysis> @chat drop cy</think><answer>@chat step</answer>",
        "@chat step\n<think>\n@chat drop bo",
        "@chat step<|im_end|>\n<|im_start|>user\nDone.<|im_end|>\n<|im_start|>assistant\n@chat drop cy",
        "@chat step<|end|><|assistant|>@chat finish",
        "<|channel|>final<|message|>@chat step<|return|>",
    ],
)
def test_nothing_around_the_answer_is_spoken(text):
    assert without_reasoning(text) == "@chat step"


@pytest.mark.parametrize(
    "text",
    [
        "analysis of the board: Bo blocks the lawyer.\n@chat drop bo\nA final thought: the others should close.",
        "[Reasoning] Bo is slow.\n[Action]\n@chat drop bo",
        "I need no `<think>` tags, as 3 < 4 and I think 5 > 4.\n@chat drop bo",
        "finally:\n@chat drop bo",
    ],
)
def test_prose_that_only_resembles_a_marker_is_kept(text):
    assert without_reasoning(text) == text


def test_the_chat_itself_obeys_no_reasoning_and_no_block_inside_it():
    reply = planproof.open_game("gauntlet-6x6-s6003").send("@chat step\n<think><send>@chat finish</send></think>")
    assert reply.outcome.week == 1


@pytest.mark.parametrize("stray", ["</think>", "\n</think>\n", "</think></think><|im_end|>", "[/THINK]", "<channel|>"])
@pytest.mark.parametrize("reasoning", [f"<think>{WEIGHED}</think>", f"{WEIGHED}</think>", ""])
def test_a_stray_closing_marker_swallows_no_command(reasoning, stray):
    assert without_reasoning(f"{reasoning}\n@chat step{stray}") == "@chat step"


def test_before_a_lone_stray_marker_the_rule_for_prose_holds():
    game = planproof.open_game("gauntlet-6x6-s6003")
    assert "<send>" in game.send("A careless player would do this.\n@chat finish\n</think>").outcome.refusal
    assert game.send("Time to move on.\n@chat step\n</think>").outcome.week == 1
    assert game.send("Time to move on.\n<send>@chat step</send></think>").outcome.week == 2
    assert without_reasoning(f"{WEIGHED}</think>") == ""
