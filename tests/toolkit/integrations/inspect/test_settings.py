from inspect_ai.model import GenerateConfig

from planproof.integrations.inspect.settings import recorded


def test_no_key_in_a_header_or_the_body_is_recorded():
    config = GenerateConfig(extra_headers={"X-Key": "hush"}, extra_body={"min_p": 0.1, "route": {"api_key": "hush"}})
    assert recorded(config) == {"extra_body": {"min_p": 0.1, "route": {}}, "extra_headers": ["X-Key"]}
