import pytest

from planproof.harness.credentials import redacted


@pytest.mark.parametrize("command", ["cmd --model-key {}", "cmd --first-pass-model p/{}", "python -u agent:{}"])
def test_hiding_what_may_be_a_key_does_not_make_two_agents_one(command):
    first, second = (redacted(command.format(f"claude-{name}-4-5-20250929")) for name in ("sonnet", "opus"))
    assert first != second and redacted(first) == first


def test_a_long_phrase_that_may_be_a_key_is_not_stored():
    assert "horse" not in redacted("cmd --pass correct-horse-battery-staple")
