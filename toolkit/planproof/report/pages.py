"""The HTML pages. Each is one file that needs no other, and may run no script but its own."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from planproof import __version__
from planproof.report.entries import Played, Verified
from planproof.report.plans import side_by_side
from planproof.report.replay import Replay
from planproof.report.summary import Summary
from planproof_allocator_verifier.verdict import Verdict
from planproof_chat.wording.amounts import dollars
from planproof_core.allocation.policy import policy_to_json
from planproof_core.allocation.request import date_of

_UNITS = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k"))


def index_page(summary: Summary) -> str:
    return _templates().get_template("index.html").render(summary=summary)


def replay_page(game: Played, replay: Replay) -> str:
    return _templates().get_template("replay.html").render(trial=game, replay=replay)


def verdict_page(verified: Verified, verdict: Verdict) -> str:
    policy = policy_to_json(verdict.policy)
    return _templates().get_template("verdict.html").render(trial=verified, verdict=verdict, policy=policy)


def short_dollars(amount: float) -> str:
    """To three figures, such as $4.06M."""
    rounded = float(f"{abs(amount):.3g}")
    size, unit = next(((size, unit) for size, unit in _UNITS if rounded >= size), (1, ""))
    return f"{'-' * (amount < 0)}${rounded / size:g}{unit}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    style, script = ((files(__package__) / "templates" / name).read_text("utf-8") for name in ("site.css", "site.js"))
    templates.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "version": __version__,
    }
    templates.filters |= {"dollars": dollars, "short": short_dollars, "side_by_side": side_by_side, "date": date_of}
    return templates
