import pytest
from inspect_ai.model import ChatMessageAssistant, ContentReasoning, ContentText

from planproof.integrations.inspect.prompts import instruction, spoken


@pytest.mark.parametrize(
    "content",
    [
        [ContentReasoning(reasoning="@chat drop bo"), ContentText(text="@chat step")],
        "<think>@chat drop bo</think>@chat step",
        "<Thinking>@chat drop bo</Thinking>\n@chat step\n<think>@chat drop cy</think>",
        "@chat drop bo\n</think>\n@chat step",
        "@chat step\n<think>\n@chat drop bo",
    ],
)
def test_only_the_answer_is_spoken(content):
    assert spoken(ChatMessageAssistant(content=content)) == "@chat step"


def test_the_instruction_states_the_clock_only_when_there_is_one():
    assert "3,600 seconds" in instruction(3600, 12, 100)
    assert "seconds" not in instruction(0, 12, 100)
