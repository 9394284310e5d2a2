"""Providers that count tokens in ways of their own."""

from tests.toolkit.integrations.inspect.scripted import Raw, in_order, says


def counted(choice, prompt, completion, total):
    usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": total}
    return Raw(
        {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    )


def test_reasoning_that_shows_only_in_the_total_is_output_and_its_cut_is_no_full_context(play):
    thinking, finish = counted(says(None, "length"), 100, 0, 4100), counted(says("@chat finish"), 200, 10, 510)
    agent = play(in_order(thinking, finish)).agent
    assert (agent.stop, agent.cut_replies, agent.output_tokens) == ("", 1, 4310)


def test_a_blank_reply_with_no_counts_from_a_provider_that_counts_is_retried(play):
    agent = play(in_order("@chat board", counted(says(""), 0, 0, 0), "@chat finish")).agent
    assert (agent.stop, agent.retries) == ("", 1)
