"""Keeps keys out of the settings that a trial records."""

import re
from collections.abc import Mapping
from typing import Any

_CREDENTIAL = re.compile(r"(key|token|secret|password|credentials?|auth|authorization|headers|env)$", re.IGNORECASE)


def without_credentials(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, less those at any depth whose names suggest a credential."""
    return {
        name: without_credentials(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not _CREDENTIAL.search(name)
    }
