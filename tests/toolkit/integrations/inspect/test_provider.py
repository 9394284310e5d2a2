"""What is reported before any game starts."""

import socket
import sys

import pytest

from planproof import extras
from planproof.benchmarks.gauntlet.catalog import task_of
from planproof.cli.run import run
from planproof.integrations.inspect.agent import model_agent
from planproof_core.errors import PlanproofError
from tests.toolkit.integrations.inspect.scripted import KEY, MODEL, Failure


@pytest.fixture
def refusal(small_game):
    def call(name):
        with pytest.raises(PlanproofError) as raised:
            model_agent(name).check(task_of(small_game))
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return call


@pytest.mark.parametrize("name", ["", "gpt-4o", "openai/", "/model"])
def test_a_name_needs_a_provider_and_a_model(refusal, name):
    assert "write PROVIDER/MODEL" in refusal(name)


def test_an_unknown_provider_is_named(refusal):
    assert "Model API nobody of model 'nobody/model' not recognized" in refusal("nobody/model")


def test_a_model_that_the_provider_rejects_is_named(refusal, provider):
    assert refusal("openai-api/scripted/modle") == (
        "The provider does not know openai-api/scripted/modle: The model `modle` does not exist (HTTP 404)."
    )


def test_a_missing_key_is_named(refusal):
    assert refusal(MODEL).endswith("No SCRIPTED_API_KEY defined in the environment.")


def test_a_key_can_come_from_a_dotenv_file(provider, monkeypatch, small_game, tmp_path):
    monkeypatch.delenv("SCRIPTED_API_KEY")
    (tmp_path / ".env").write_text(f"SCRIPTED_API_KEY={KEY}\n")
    agent = model_agent(MODEL, "labelled")
    agent.check(task_of(small_game))
    assert agent.record.name == "labelled"


def test_a_wrong_key_is_reported_and_not_repeated(refusal, provider, monkeypatch):
    monkeypatch.setenv("SCRIPTED_API_KEY", "sk-wrong")
    assert refusal(MODEL) == f"The provider of {MODEL} refused the key: Incorrect API key provided: [key] (HTTP 401)."


def test_a_server_that_is_not_there_is_reported(refusal, provider, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SCRIPTED_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        assert "could not be reached" in refusal(MODEL)


def test_a_spent_quota_is_reported(refusal, provider):
    provider.greeting = Failure(429, "You exceeded your current quota.", "insufficient_quota")
    assert "You exceeded your current quota" in refusal(MODEL)


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_provider_does_not_stop_the_run(provider, small_game, status):
    provider.greeting = Failure(status)
    assert model_agent(MODEL).check(task_of(small_game)) is None


def test_a_providers_missing_package_gets_its_install_command(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    assert refusal("anthropic/model").endswith("Install with: pip install anthropic")


def test_a_missing_extra_gets_its_install_command(monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(PlanproofError, match=r'\[inspect\]"'):
        run(tmp_path, model=MODEL)
