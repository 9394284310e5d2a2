import json
import subprocess
import sys

SCRIPT = """
import logging
from planproof_core.rpc.logs import log, log_to_stderr
log_to_stderr("info")
log(logging.DEBUG, "too fine")
log(logging.INFO, "told", cause='two\\nlines "quoted"')
logging.getLogger("other").info("chatter")
try:
    raise KeyError(7654321)
except KeyError:
    logging.getLogger("other").exception("broke\\nDETAIL: %d", 7654321)
"""


def test_every_line_is_json_and_a_librarys_detail_is_left_out():
    written = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True).stderr
    events = [json.loads(line) for line in written.splitlines()]
    assert all(event.pop("time").endswith("+00:00") for event in events)
    assert events == [
        {"level": "info", "event": "told", "cause": 'two\nlines "quoted"'},
        {"level": "error", "event": "library", "logger": "other", "message": "broke"},
    ]
