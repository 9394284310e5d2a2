"""A server's log: one JSON object a line.

It may hold no token, no agent's text and no hidden number. A task's name can be its seed, so it counts as hidden.
"""

import json
import logging
from datetime import UTC, datetime

LEVELS = ("debug", "info", "warning", "error")

logger = logging.getLogger("planproof")


def log(level: int, event: str, **fields: object) -> None:
    if logger.isEnabledFor(level):
        fields = {"event": event, **fields}
        logger.log(level, json.dumps(fields), extra={"planproof_fields": fields})


def log_to_stderr(level: str) -> None:
    """Libraries' warnings go the same way."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=max(logging.WARNING, logging.getLevelName(level.upper())), handlers=[handler], force=True)
    logging.captureWarnings(True)
    logger.setLevel(level.upper())


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = getattr(record, "planproof_fields", None)
        if fields is None:  # a library's traceback, and any line after its first, may quote what it was working on
            fields = {"event": "library", "logger": record.name, "message": record.getMessage().partition("\n")[0]}
        return json.dumps({"time": time, "level": record.levelname.lower(), **fields})
