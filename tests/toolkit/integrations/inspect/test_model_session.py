"""One rule for every provider, through its real SDK and its own protocol, whoever makes the call."""

import json
from contextlib import suppress

import anyio
import pytest
from inspect_ai.agent import agent_bridge
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    GenerateConfig,
    Model,
    get_model,
)
from openai import AsyncOpenAI

from planproof.harness.agents import AgentError, StopRun
from planproof.harness.conversationfile import read_conversation
from planproof.harness.model_reply import DiscardReason, MalformedCall, command_of
from planproof.harness.usage import Usage, cost_of
from planproof.integrations.inspect.model_session import FULL_CONTEXT, ModelSession
from planproof.integrations.inspect.provider import open_model
from planproof.integrations.inspect.usage_meter import Spending
from tests.toolkit.integrations.inspect.scripted import (
    ANTHROPIC,
    BLOCKED,
    COMPLETION_TOKENS,
    EVENT_STREAM,
    GEMINI,
    MODEL,
    MODELS,
    RESPONSES,
    After,
    Failure,
    Raw,
    Unfinished,
    in_order,
    runs,
    says,
    stream_of,
)
from tests.toolkit.integrations.inspect.sessions import AGENT, CENT_A_TOKEN, turns, user


@pytest.fixture
def saved(tmp_path):
    def call(session):
        session.save(tmp_path, private=False)
        return read_conversation(tmp_path).messages

    return call


@pytest.mark.parametrize("model", MODELS)
def test_tokens_equal_the_bill_with_reasoning_apart_and_broken_replies_included(
    start, provider, saved, tmp_path, model
):
    replies = runs("ls", reasoning_content="Look first."), Unfinished("@chat drop a"), "Done."
    session = start(model, *replies, spending=(spending := Spending(CENT_A_TOKEN)), reasoning_effort="low")
    assert [reply.text for reply in turns(session, 2)] == ["", "Done."]
    record, bill = session.conclude(), provider.bill + provider.greeting_bill
    dollars = (bill["input"] + bill["output"]) / 100
    billed = Usage(bill["input"], bill["output"], bill["cached"], bill["reasoning"], dollars)
    assert (Usage.of(record), cost_of(tmp_path), spending.dollars) == (billed, billed, pytest.approx(dollars))
    assert (record.retries, record.served_model, bill["reasoning"]) == (1, "model-0613", 4)
    _, call, result, *rest = saved(session)
    assert (call["reasoning"], call["tool_calls"][0]["id"]) == ("Look first.", result["tool_call_id"])
    assert [message["content"] for message in (result, *rest)] == ["ran ls", "Done.", "Go on."]


@pytest.mark.parametrize(
    ("model", "broken"),
    [
        (ANTHROPIC, Unfinished(runs("rm -r allocator"))),
        (ANTHROPIC, Raw(b"", content_type=EVENT_STREAM)),
        (ANTHROPIC, says("Now I will write the solver.", "tool_calls")),
        (MODEL, says("Now I will write the solver.", "tool_calls")),
        (MODEL, Raw({"error": {"message": "load balancer: no healthy upstream"}})),
        (GEMINI, says("@chat drop a", "OTHER")),
        (GEMINI, says("@chat drop a", "MALFORMED_RESPONSE")),
        (GEMINI, Raw({"candidates": []})),
        (GEMINI, Raw({"promptFeedback": {"safetyRatings": []}})),
        (RESPONSES, says("@chat drop a", "cancelled")),
        (RESPONSES, says("@chat drop a", "failed") | {"error": {"code": "server_error", "message": "Lost."}}),
    ],
)
def test_a_broken_reply_is_retried_and_never_obeyed(start, model, broken):
    session = start(model, broken, "Whole.")
    assert ([reply.text for reply in turns(session, 1)], session.record.retries) == (["Whole."], 1)


@pytest.mark.parametrize("model", [MODEL, RESPONSES, GEMINI])
def test_a_stream_that_ends_early_is_retried_where_streaming_was_asked_for(provider, model):
    provider.script = in_order(Unfinished("@chat drop a"), "Whole.")
    streaming = {"stream" if model == MODEL else "streaming": True}
    session = ModelSession(get_model(model, memoize=False, **streaming), AGENT, [user("Play.")])
    assert ([reply.text for reply in turns(session, 1)], session.record.retries) == (["Whole."], 1)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("block", [BLOCKED, says("@chat drop a", "content_filter")], ids=["prompt", "reply"])
def test_a_block_is_discarded_and_three_in_a_row_are_an_error(start, model, block):
    session = start(model, block, block, "Fine.", block)
    assert [reply.discarded for reply in turns(session, 5)] == [*[DiscardReason.FILTER] * 2, None] + [
        DiscardReason.FILTER
    ] * 2
    with pytest.raises(AgentError, match="refuses the conversation"):
        turns(session, 1)


def test_a_reply_that_a_filter_took_is_billed_but_is_no_effort(start):
    session, efforts = start(MODEL, says("@chat drop a", "content_filter"), "Fine."), []
    session.meter.on_reply = efforts.append
    turns(session, 2)
    assert (efforts, session.record.output_tokens) == ([COMPLETION_TOKENS], 2 * COMPLETION_TOKENS)


@pytest.mark.parametrize("model", MODELS)
def test_a_cut_or_empty_reply_leaves_a_history_that_the_provider_takes(start, model):
    unfit = runs("ls", finish="length"), says(None, "length", reasoning_content="Hmm."), says("")
    session = start(model, *unfit, "Done.", reasoning_effort="low")
    assert [reply.discarded for reply in turns(session, 4)] == [DiscardReason.LENGTH] * 2 + [None] * 2
    assert (session.record.cut_replies, session.record.retries) == (2, 0)


def test_a_malformed_call_gets_the_words_that_it_gets_in_training(start):
    arguments = [("bash", '{"command": "ls"}'), ("python", "{}"), ("bash", '{"command": '), ("bash", '{"cmd": "ls"}')]
    made = [{"id": "c", "type": "function", "function": {"name": name, "arguments": text}} for name, text in arguments]
    turns(session := start(MODEL, says(None, "tool_calls", tool_calls=made), "Done."), 2)
    expected = ["ran ls"]
    for call in arguments[1:]:
        with pytest.raises(MalformedCall) as raised:
            command_of(*call)
        expected.append(f"Error: {raised.value}")
    assert [message.text for message in session.messages if message.role == "tool"] == expected


@pytest.mark.parametrize("reason", ["UNEXPECTED_TOOL_CALL", "MALFORMED_FUNCTION_CALL"])
def test_a_call_that_gemini_cannot_take_is_the_models_mistake_and_is_billed(start, provider, reason):
    session = start(GEMINI, says(None, reason))
    [reply] = turns(session, 1)
    assert (reply.text, reply.discarded, session.conclude().retries) == ("", DiscardReason.GARBLED_CALL, 0)
    assert session.record.input_tokens == provider.bill["input"]


@pytest.mark.parametrize(
    ("model", "overflow"),
    [
        (RESPONSES, Failure(400, "Your input exceeds the context window of this model.", "context_length_exceeded")),
        (ANTHROPIC, Failure(400, "prompt is too long: 210000 tokens > 200000 maximum")),
        (MODEL, Failure(400, "Bad input length.")),  # words that only Inspect knows
        (ANTHROPIC, says("@chat dr", "model_context_window_exceeded")),
        (
            GEMINI,
            Failure(400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."),
        ),
        (MODEL, Raw({"error": "Input validation error: `inputs` must be at most 4096 tokens"}, 422)),
        (MODEL, Raw({"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."})),
    ],
)
def test_a_full_context_is_the_models_stop(start, model, overflow):
    session = start(model, overflow)
    assert (turns(session, 1), session.conclude().stop) == ([None], FULL_CONTEXT)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "refusal",
    [
        Failure(413, "Request Entity Too Large"),
        Failure(413, "Request too large on tokens per minute (TPM): Limit 6000"),
        Failure(400, "Rate limit on input length: the prompt is too long for the maximum number of tokens per minute"),
    ],
)
def test_a_throttle_or_a_gateways_limit_is_not_a_full_context(start, model, refusal):
    with pytest.raises(AgentError, match=f"{refusal.message[:17]}.*HTTP {refusal.status}"):
        turns(start(model, refusal), 1)


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        (ANTHROPIC, Failure(400, "Your credit balance is too low to access the Anthropic API.")),
        (ANTHROPIC, Failure(401, "invalid x-api-key")),
        (GEMINI, Failure(429, "You exceeded your current quota. Quota exceeded for metric: requests, limit: 0")),
        (GEMINI, Failure(429, "Your prepayment credits are depleted.")),
        (MODEL, Failure(429, "Insufficient balance or no resource package. Please recharge.")),
        (MODEL, Failure(403, "Key limit exceeded.")),
        (RESPONSES, Failure(429, "You exceeded your current quota.", "insufficient_quota")),
    ],
)
def test_a_spent_account_or_a_revoked_key_halts_the_run(start, model, refusal):
    with pytest.raises(StopRun, match=refusal.message[:20]):
        turns(start(model, refusal), 1)


@pytest.mark.parametrize("model", MODELS)
def test_a_lasting_outage_is_an_error_of_one_trial_and_ends_its_calls(start, provider, model):
    session = start(model, Failure(503, "No capacity."))
    with pytest.raises(AgentError, match=r"No capacity \(HTTP 503\)") as raised:
        turns(session, 1)
    assert (type(raised.value), raised.value.record.retries) == (AgentError, (sent := len(provider.requests)) - 1)
    provider.script = in_order("Back.")
    for later in (lambda: turns(session, 1), session.conclude):
        with pytest.raises(AgentError, match="No capacity"):
            later()
    assert (len(provider.requests), session.fault) == (sent, raised.value)


@pytest.mark.parametrize("model", [MODEL, "openai/gpt-4o", RESPONSES, ANTHROPIC])
@pytest.mark.parametrize(
    "body",
    [Raw("The runner died."), Raw(b"The runner died.", content_type="text/plain"), Raw({"error": "The runner died."})],
)
def test_an_error_in_a_replys_place_keeps_its_words(start, model, body):
    with pytest.raises(AgentError, match="The runner died"):
        turns(start(model, body, max_retries=0), 1)


def test_an_error_in_a_stream_keeps_its_words_and_is_retried(start):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    with pytest.raises(AgentError, match=r"Overloaded.*Retries: 1"):
        turns(start(ANTHROPIC, Raw(stream_of(error), content_type=EVENT_STREAM)), 1)


@pytest.mark.parametrize("model", MODELS)
def test_half_a_surrogate_pair_anywhere_in_a_reply_costs_no_trial(start, saved, model):
    replies = runs("ls", "So \ud83e", reasoning_content="Hm \ud83e"), runs("echo \ud83e"), "Done."
    first, second, third = turns(session := start(model, *replies, reasoning_effort="low"), 3)
    assert (first.text, saved(session)[1]["reasoning"], third.text) == ("So ?", "Hm ?", "Done.")
    if model == ANTHROPIC:  # whose client cannot parse the call
        assert second.discarded is DiscardReason.GARBLED_CALL
    else:
        assert saved(session)[4]["content"] == "ran echo ?"


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        (MODEL, {"temperature", "seed"}),
        (RESPONSES, set()),
        (ANTHROPIC, set()),
        (GEMINI, {"temperature", "seed"}),
    ],
)
def test_only_the_settings_that_were_sent_are_recorded(start, model, sent):
    asked = {"temperature": 0.2, "seed": 7, "reasoning_effort": "low", "max_tokens": 9000}
    turns(session := start(model, "Done.", **asked), 1)
    expected = {key: asked[key] for key in (*sent, "reasoning_effort", "max_tokens")}
    assert session.record.settings == expected


def test_the_cost_limit_also_ends_retries_that_are_billed(start, provider):
    with pytest.raises(StopRun, match="cost limit"):
        turns(start(MODEL, Unfinished("Half"), spending=Spending(CENT_A_TOKEN, limit=2), max_retries=6), 1)
    assert len(provider.requests) == 2


def test_an_agents_conversations_are_all_kept_once_and_none_is_taken_for_truncation(start, provider, saved):
    provider.usage = lambda messages: len(str(messages)) // 4
    session, page = start(MODEL, "", temperature=0.2), "word " * 2000
    provider.script = lambda messages: says(f"On {messages[-1]['content'][:2]}", reasoning_content="Why not.")
    session.messages = []

    async def converse(opening, *names):
        history = [ChatMessageSystem(content="Be good."), *opening]
        for name in names:
            history.append(user(f"{name} {page}"))
            output = await session.generate(history, config=GenerateConfig(temperature=1, seed=len(history)))
            history.append(ChatMessageAssistant(content=output.completion))
        return history

    async def play():
        history = await converse([], "a1", "a2", "a3", "a4")
        await converse(history[-2:], "b1", "b2")  # a window that has slid
        async with anyio.create_task_group() as group:
            for names in (("c1", "c2"), ("d1", "d2")):
                group.start_soon(converse, [user("A summary.")], *names)

    anyio.run(play)
    record, kept = session.conclude(), saved(session)
    assert (record.input_tokens, record.settings) == (provider.bill["input"], {"temperature": 0.2})
    asked = {message["content"][:2]: message.get("conversation", 1) for message in kept if page in message["content"]}
    replies = [(m["content"][3:], m.get("conversation", 1)) for m in kept if m.get("reasoning") == "Why not."]
    assert (sorted(replies), len(set(asked.values()))) == (sorted(asked.items()), 4)
    assert len(kept) == 2 * 10 + 3 + 2


def test_a_bridged_agent_reaches_another_providers_model_through_the_session(start, provider, saved, in_eval):
    session = start(
        ANTHROPIC, Unfinished("Half"), runs("ls", reasoning_content="Look."), "Done.", reasoning_effort="low"
    )
    session.messages = []

    async def by_session(model: Model, messages, tools, choice, config):
        return await session.generate(messages, tools, choice, config)

    async def play():
        history = [{"role": "user", "content": "Play."}]
        tools = [{"type": "function", "function": {"name": "bash", "description": "Runs.", "parameters": {}}}]
        async with agent_bridge(filter=by_session), AsyncOpenAI(base_url=f"{provider.url}/unused") as client:
            said = (await client.chat.completions.create(model="inspect", messages=history, tools=tools)).choices[0]
            result = {"role": "tool", "tool_call_id": said.message.tool_calls[0].id, "content": "a.txt"}
            history += [said.message.model_dump(exclude_none=True), result]
            await client.chat.completions.create(model="inspect", messages=history, tools=tools)

    in_eval(get_model(MODEL, memoize=False), play)
    kept = [(message["content"], message.get("reasoning"), "conversation" in message) for message in saved(session)]
    assert kept == [("Play.", None, False), ("", "Look.", False), ("a.txt", None, False), ("Done.", None, False)]
    assert session.conclude().input_tokens == provider.bill["input"]


def test_an_agent_that_gives_up_at_a_block_has_no_score(start):
    session = start(ANTHROPIC, BLOCKED)
    anyio.run(session.generate, [user("Play.")])
    with pytest.raises(AgentError, match="refuses the conversation"):
        session.conclude()


def test_another_solvers_calls_are_checked_and_a_failure_that_it_swallows_is_an_error(provider, in_eval):
    provider.script = in_order(Unfinished("Half"), "Whole.", Failure(400, "No such field."), "Goodbye.")

    async def play():
        session = ModelSession(get_model(), AGENT, [])
        session.activate()
        assert (await get_model().generate("Play.")).completion == "Whole."
        with suppress(Exception):
            await get_model().generate("Go on.")
        await get_model().generate("Sum up.")
        with pytest.raises(AgentError, match=r"No such field.*Retries: 1") as raised:
            session.conclude()
        assert raised.value.record.input_tokens == provider.bill["input"]

    in_eval(ANTHROPIC, play)


def test_slow_turns_get_anthropics_one_hour_cache(start, provider, clock, in_eval):
    model = open_model(ANTHROPIC, GenerateConfig())
    provider.script = in_order(After(400, "Slowly."), "Done.")

    async def play():
        session = ModelSession(model, AGENT, [user("Play.")])
        await session.next_reply()
        session.tell("Go on.")
        await session.next_reply()

    in_eval(model, play)
    assert ['"ttl": "1h"' in json.dumps(request) for request in provider.requests] == [False, True]
