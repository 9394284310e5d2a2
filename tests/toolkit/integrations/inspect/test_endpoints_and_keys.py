"""How a provider is reached, and that its keys are kept out of what is stored."""

import anyio
import pytest
from inspect_ai.model import (
    GenerateConfig,
    get_model,
)

from planproof.harness.agents import AgentError
from planproof.integrations.inspect.model_session import ModelSession
from planproof.integrations.inspect.provider import check_provider, endpoint_of, open_model
from planproof.integrations.inspect.usage_meter import Meter, Spending
from tests.toolkit.integrations.inspect.scripted import (
    KEY,
    MODEL,
    MODELS,
    Failure,
    Provider,
    in_order,
    says,
)
from tests.toolkit.integrations.inspect.sessions import AGENT, BASH, CENT_A_TOKEN, turns, user


@pytest.mark.parametrize("model", MODELS)
def test_the_first_call_gives_the_served_model_and_its_cost(provider, model):
    meter, opened = Meter(spending := Spending(CENT_A_TOKEN)), open_model(model, GenerateConfig())
    anyio.run(check_provider, opened, [BASH], meter)
    assert (meter.served_model, meter.usage.input_tokens) == ("model-0613", provider.greeting_bill["input"])
    assert [meter.usage.dollars, spending.dollars] == pytest.approx([1.1 * len(provider.greetings)] * 2)
    assert endpoint_of(opened).removesuffix("/v1") == provider.url


def test_the_endpoint_is_known_before_a_call_and_holds_no_credential(start, provider, monkeypatch):
    monkeypatch.setenv("SCRIPTED_BASE_URL", provider.url.replace("//", "//me:hush@") + f"/{KEY}/v1?code=hush")
    assert start(MODEL, "").record.endpoint == f"{provider.url}/[key]/v1"


@pytest.mark.parametrize("model", MODELS)
def test_a_server_on_loopback_is_reached_past_a_proxy(start, monkeypatch, model):
    with Provider() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY")
        assert (turns(start(model, "Here."), 1)[0].text, proxy.requests) == ("Here.", [])


def test_a_proxy_that_may_be_to_blame_is_named(provider, monkeypatch):
    with Provider() as proxy:
        proxy.script = in_order(Failure(502))
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.delenv("no_proxy")
        monkeypatch.delenv("NO_PROXY")
        model = get_model(MODEL, config=GenerateConfig(max_retries=0), memoize=False)
        with pytest.raises(AgentError, match="through the proxy in http_proxy"):
            turns(ModelSession(model, AGENT, [user("Play.")]), 1)


@pytest.mark.parametrize("model", MODELS)
def test_inspects_log_holds_no_key(provider, in_eval, model):
    secrets = KEY, "key-in-a-header", "key-in-the-body"
    config = GenerateConfig(extra_headers={"X-Api-Token": secrets[1]}, extra_body={"route": [{"api_key": secrets[2]}]})
    opened, repeated = open_model(model, config), " ".join(secrets)
    too_long = Failure(400, f"prompt is too long, over the maximum number of tokens: {repeated}")
    provider.script = in_order(
        says("Fine.", reasoning_content="\ud83e"), *[Failure(500, repeated)] * 3, too_long, Failure(400, repeated)
    )

    async def play():
        session = ModelSession(opened, AGENT, [])
        with pytest.raises(AgentError, match=r"\[key\] \[key\] \[key\]"):
            for _ in range(3):
                await session.generate([user("Play.")])

    log = in_eval(opened, play)
    assert ([secret for secret in secrets if secret in log], "[key]" in log) == ([], True)
    assert model != MODEL or provider.requests[0]["route"] == [{"api_key": secrets[2]}]


def test_a_key_is_hidden_though_only_the_client_or_the_environment_holds_it(provider, monkeypatch):
    api = open_model(MODEL, GenerateConfig()).api
    monkeypatch.setenv("OTHER_KEY", "key-in-the-environment")
    api.api_key, api.api_key_vars = None, ["OTHER_KEY"]
    assert api.hide_keys(f"{KEY} key-in-the-environment") == "[key] [key]"
