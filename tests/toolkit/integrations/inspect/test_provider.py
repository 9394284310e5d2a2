"""What is reported before any game starts."""

import re
import socket
import sys

import pytest

from planproof import extras
from planproof.benchmarks.gauntlet.catalog import task_of
from planproof.cli.run import run
from planproof_core.errors import PlanproofError
from tests.toolkit.integrations.inspect.scripted import KEY, MODEL, Failure, Raw, says


@pytest.fixture
def check(agent_of, small_game):
    return lambda name=MODEL, code=False: agent_of(name, code=code).check(task_of(small_game))


@pytest.fixture
def refusal(check):
    def call(name=MODEL, code=False):
        with pytest.raises(PlanproofError) as raised:
            check(name, code)
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return call


@pytest.mark.parametrize("name", ["", "gpt-4o", "openai/", "/model"])
def test_a_name_needs_a_provider_and_a_model(refusal, name):
    assert "write PROVIDER/MODEL" in refusal(name)


def test_an_unknown_provider_is_named(refusal):
    assert "Model API nobody of model 'nobody/model' not recognized" in refusal("nobody/model")


def test_a_model_that_the_provider_rejects_is_named(refusal, provider):
    assert re.fullmatch(
        r"The provider at http://127\.0\.0\.1:\S+ does not know openai-api/scripted/modle: "
        r"The model `modle` does not exist \(HTTP 404\)\.",
        refusal("openai-api/scripted/modle"),
    )


def test_a_missing_key_is_named(refusal):
    assert refusal(MODEL).endswith("No SCRIPTED_API_KEY defined in the environment.")


def test_a_key_can_come_from_a_dotenv_file(check, provider, monkeypatch, tmp_path):
    monkeypatch.delenv("SCRIPTED_API_KEY")
    (tmp_path / ".env").write_text(f"SCRIPTED_API_KEY={KEY}\n")
    check()
    assert len(provider.greetings) == 1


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
def test_a_busy_provider_does_not_stop_the_run(check, provider, status):
    provider.greeting = Failure(status)
    assert check().input_tokens is None


def test_a_refusal_inside_http_200_is_reported(refusal, provider):
    provider.greeting = Raw({"error": {"message": "No such key.", "code": 401}})
    assert refusal() == f"The provider of {MODEL} refused the key: No such key (HTTP 401)."


def test_a_cap_that_leaves_no_room_for_a_prompt_is_reported(refusal, provider):
    provider.greeting = Failure(400, "This model's maximum context length is 4096 tokens. You requested 9012.")
    assert "has no room for a first call: This model's maximum" in refusal()


@pytest.mark.parametrize(
    "greeting",
    [
        Failure(400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        Failure(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        Failure(404, "No endpoints found that support tool use."),
        Failure(500, "tools param requires --jinja flag"),
        "Here is the command:\n```bash\necho tools-work\n```",
        "I'm ready to help you with your Bash command. What command would you like to use?",
    ],
)
def test_a_model_that_cannot_call_tools_is_refused_where_it_needs_them(refusal, provider, greeting):
    provider.greeting = greeting
    assert f"{MODEL} cannot call tools" in refusal(code=True)


@pytest.mark.parametrize("greeting", ["OK", says("First I will think about which", "length")])
def test_a_first_reply_that_shows_nothing_about_tools_gets_a_warning(check, provider, capsys, greeting):
    provider.greeting = greeting
    check(code=True)
    assert "may be ignoring tools" in capsys.readouterr().err


def test_a_sandbox_that_cannot_start_is_reported_before_any_call(refusal, provider, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert ("install bubblewrap or Docker" in refusal(code=True), provider.greetings) == (True, [])


def test_a_providers_missing_package_gets_its_install_command(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    assert refusal("anthropic/model").endswith("Install with: pip install anthropic")


def test_a_missing_extra_gets_its_install_command(monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(PlanproofError, match=r'\[inspect\]"'):
        run(out=tmp_path, model=MODEL)
