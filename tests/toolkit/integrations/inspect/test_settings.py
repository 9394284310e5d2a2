from inspect_ai.model import GenerateConfig

from planproof.integrations.inspect.settings import recorded


def test_no_key_in_a_header_or_the_body_is_recorded():
    config = GenerateConfig(extra_headers={"X-Key": "hush"}, extra_body={"min_p": 0.1, "route": {"api_key": "hush"}})
    assert recorded(config) == {"extra_body": {"min_p": 0.1, "route": {}}, "extra_headers": ["X-Key"]}


def test_a_key_in_a_list_or_an_address_is_not_recorded():
    config = GenerateConfig(extra_body={"fallbacks": [{"api_keys": ["hush"], "api_base": "https://me:hush@host/v1"}]})
    assert recorded(config) == {"extra_body": {"fallbacks": [{"api_base": "https://***@host/v1"}]}}
