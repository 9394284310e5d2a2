"""Keeps keys out of what a trial records: its agent's settings, command and endpoint."""

import os
import re
from hashlib import sha256
from typing import Any

_WORD = "key|token|secret|password|passwd|credentials?|auth|authorization"
_CREDENTIAL = re.compile(rf"({_WORD}|api[-_]?keys|headers|env)$", re.IGNORECASE)
# A name with such a word in it may hold a key, or may not: API_KEY_EAST, --model-key, --max-tokens.
_MAY_NAME = re.compile(rf"({_WORD}|(?<![a-z])(pass|pat|sig))s?(?![a-z])", re.IGNORECASE)
_MUST_NAME = re.compile(
    r"(password|passwd|secret|authorization|(api|access|secret)[-_]?key|(api|access|auth|hf)[-_]?token)s?$",
    re.IGNORECASE,
)
_KEY_LIKE = re.compile(r"(?!~?\.*/)((?P<unbroken>.*[A-Za-z0-9]{12})|.{20})")  # long, and not a path
_VALUE = r"""(?!["']?\$)(?:"[^"]*"|'[^']*'|[^\s"';&|)]+)"""  # one that starts with $ only names a key
# In each, the first group stays and the rest of the match is the secret.
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)[^/\s]+(?=@)",  # https://user:password@host
        r"""(\bbearer\s+|authorization:\s*\w+\s+)[^\s"'$]+""",
        r"""((?:(?<!python)(?<!python3)\s-u|--user)[ =]["']?[^\s:"']+:)[^\s"'$]+""",  # curl -u user:password
        r"()(?<![\w-])(?:sk-|hf_|gsk_|xai-|gh[pos]_|github_pat_|AIza)(?=[\w-]*\d)[\w-]{16,}",  # well-known shapes
    )
]
_NAME = rf"(?<![\w-])(?P<name>(?=[\w-]*(?:{_MAY_NAME.pattern}))[\w-]+)"
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_NAME}=(?P<value>{_VALUE})",  # API_KEY=x, --api-key=x, ?key=x
        rf"(?=-){_NAME}\s+(?!-)(?P<value>{_VALUE})",  # --api-key x
        rf"""{_NAME}\\?["']?:\s*\\?["']?(?!bearer\b|basic\b)(?P<value>[^\s"'$,}}\\]+)""",  # a header, or JSON
    )
]
_SHORTEST_KEY = 12  # a shorter value of a variable may well be an ordinary word
_HIDDEN = "***"


def without_credentials(settings: Any) -> Any:
    """The settings, less those at any depth whose names suggest a credential, and with their text redacted."""
    if isinstance(settings, dict):
        return {name: without_credentials(value) for name, value in settings.items() if not _CREDENTIAL.search(name)}
    if isinstance(settings, list):
        return list(map(without_credentials, settings))
    return redacted(settings) if isinstance(settings, str) else settings


def redacted(text: str) -> str:
    """A command or an address, with *** for whatever is named or shaped like a key, or is one in the environment."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_KEY:
            text = text.replace(value, _shown(name, value))
    for secret in _SECRETS:
        text = secret.sub(rf"\g<1>{_HIDDEN}", text)
    for named in _NAMED:
        text = named.sub(
            lambda found: found[0].removesuffix(found["value"]) + _shown(*found.group("name", "value")), text
        )
    return text


def _shown(name: str, value: str) -> str:
    """To hide a setting would make two agents one. So a short value stays, and one of short words leaves a digest."""
    if _MUST_NAME.search(name):
        return _HIDDEN
    if _MAY_NAME.search(name) and (key := _KEY_LIKE.match(value.strip("\"'"))):
        return _HIDDEN if key["unbroken"] else f"{_HIDDEN}#{sha256(ascii(value).encode()).hexdigest()[:4]}"
    return value
