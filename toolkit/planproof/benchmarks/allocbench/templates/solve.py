"""The replacement allocation engine. See README.md and CONTRACT.md."""

from typing import Any


def solve(request: dict[str, Any]) -> dict[str, Any]:
    """Return {"assignments": [{"demandId": ..., "lotId": ..., "quantity": ...}, ...]}."""
    return {"assignments": []}
