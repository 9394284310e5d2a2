"""The game file, format `planproof.gauntlet/1`: an instance, and the proof and certificate that may come with it."""

import json
import unicodedata
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from planproof_core import jsontext
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.instance import Founder, Instance, Review
from planproof_core.gauntlet.orders import RESERVED_NAMES
from planproof_core.gauntlet.proof import Booking, Proof
from planproof_core.gauntlet.terms import Priors

FORMAT = "planproof.gauntlet/1"
_RANGES = ("review_weeks", "runway_factor", "burn_share")


@dataclass(frozen=True)
class GameFile:
    instance: Instance
    proof: Proof | None = None  # as claimed: see `proof.holds`
    certificate: dict[str, Any] | None = None  # the task factory's; play and grading never read it
    secret: bool = False  # drawn from a 128-bit secret


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _name(name: str) -> str:
    letters = unicodedata.normalize("NFC", name).replace("-", "")
    if not letters.isalnum() or len(name) > limits.NAME_LENGTH:
        raise ValueError(f"should be letters, digits and hyphens, at most {limits.NAME_LENGTH} of them")
    if _fold(name) in RESERVED_NAMES:
        raise ValueError(f"should not be a reserved word ({', '.join(sorted(RESERVED_NAMES))})")
    return name


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("should be printable text")
    return text


def _upwards(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError("should be [lowest, highest]")
    return ends


_Name = Annotated[str, AfterValidator(_name)]
_Dollars = Annotated[int, Field(gt=0, le=limits.DOLLARS)]
_Weeks = Annotated[int, Field(gt=0, le=limits.REVIEW_WEEKS)]
_Week = Annotated[int, Field(ge=0, le=limits.RUNWAY_WEEKS)]
_Range = Annotated[list[Annotated[float, Field(ge=0)]], AfterValidator(_upwards)]


class _Strict(BaseModel):
    # An unknown key is refused because a misspelt `hurdle_rate` would silently change every grade.
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class _Review(_Strict):
    gatekeeper: str
    weeks: _Weeks


class _Founder(_Strict):
    name: _Name
    round: _Dollars
    burn: _Dollars
    cash: _Dollars
    route: list[_Review] = Field(min_length=1)


class _Priors(_Strict):
    review_weeks: Annotated[list[_Weeks], AfterValidator(_upwards)] | None = None
    runway_factor: _Range | None = None
    burn_share: _Range | None = None
    round_median: _Dollars | None = None
    round_sigma: Annotated[float, Field(ge=0)] | None = None


class _Booking(_Strict):
    founder: str
    gatekeeper: str
    start: _Week
    end: _Week


class _Proof(_Strict):
    digest: Annotated[str, AfterValidator(_printable)]
    npv: int = Field(ge=0, le=limits.DOLLARS * limits.FOUNDERS)
    schedule: list[_Booking]


class _Game(_Strict):
    format: str
    name: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_printable)]
    questions_per_week: int = Field(ge=0, le=limits.QUESTIONS_PER_WEEK)
    gatekeepers: list[_Name] = Field(min_length=1, max_length=limits.GATEKEEPERS)
    founders: list[_Founder] = Field(min_length=1, max_length=limits.FOUNDERS)
    noise_seed: Annotated[str, Field(max_length=1000)]
    noise: float = Field(default=1.0, ge=0, le=limits.NOISE)
    hurdle_rate: float = Field(default=0.3, ge=0, le=limits.HURDLE_RATE)
    priors: _Priors | None = None
    visibility: Literal["public", "secret"] = "public"
    proof: _Proof | None = None
    certificate: dict[str, Any] | None = None


def parse_game(data: bytes | str, source: str) -> GameFile:
    """Read a game file's content. `source` names it in the one message that a broken file gets."""
    raw = jsontext.loads(data, source)
    if not isinstance(raw, dict) or raw.get("format") != FORMAT:
        found = raw.get("format") if isinstance(raw, dict) else None
        seen = f"not {_show(found)}" if found is not None else "and is missing"
        newer = " A newer planproof may read it." if str(found).startswith("planproof.gauntlet/") else ""
        raise BadInput(f'{source}: format should be "{FORMAT}", {seen}.{newer}')
    try:
        game = _Game.model_validate(raw)
    except ValidationError as error:
        # A misspelt key also makes its right spelling missing, and the misspelling is the better clue.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise BadInput(f"{source}: {_describe(first, raw)}.") from None
    proof = None
    if claim := game.proof:
        proof = Proof(claim.digest, claim.npv, tuple(Booking(**dict(booking)) for booking in claim.schedule))
    return GameFile(_instance(game, source), proof, game.certificate, game.visibility == "secret")


def dump_game(game: GameFile) -> str:
    """The file's text, with one founder a line."""
    instance = game.instance
    fields: dict[str, Any] = {
        "format": FORMAT,
        "name": instance.name,
        "visibility": "secret" if game.secret else "public",
        "questions_per_week": instance.questions_per_week,
        "noise": instance.noise,
        "noise_seed": instance.noise_seed,
        "hurdle_rate": instance.hurdle_rate,
        "priors": instance.priors and _priors_as_json(instance.priors),
        "gatekeepers": instance.gatekeepers,
        "founders": instance.founders,
        "proof": game.proof and asdict(game.proof),
        "certificate": game.certificate,
    }

    def text(key: str, value: Any) -> str:
        if key != "founders":
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(asdict(founder))}" for founder in value) + "\n  ]"

    lines = [f'  "{key}": {text(key, value)}' for key, value in fields.items() if value is not None]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _priors_as_json(priors: Priors) -> dict[str, Any]:
    flat = asdict(priors)
    ranges = {key: [flat[f"{key}_low"], flat[f"{key}_high"]] for key in _RANGES if flat[f"{key}_low"] is not None}
    return ranges | {key: flat[key] for key in ("round_median", "round_sigma") if flat[key] is not None}


def checked(instance: Instance) -> Instance:
    """Hold an instance that came over the wire to the rules of a file."""
    return parse_game(dump_game(GameFile(instance)), "The instance").instance


def _instance(game: _Game, source: str) -> Instance:
    taken: set[str] = set()
    for kind, name in [("gatekeeper", g) for g in game.gatekeepers] + [("founder", f.name) for f in game.founders]:
        if _fold(name) in taken:
            raise BadInput(f"{source}: {kind} {name}: name is already taken (case does not count).")
        taken.add(_fold(name))
    gatekeepers = {_fold(name): name for name in game.gatekeepers}
    priors = None
    if game.priors:
        given = game.priors.model_dump()
        for key in _RANGES:
            given[f"{key}_low"], given[f"{key}_high"] = given.pop(key) or (None, None)
        priors = Priors(**given)
    return Instance(
        name=game.name,
        questions_per_week=game.questions_per_week,
        gatekeepers=tuple(game.gatekeepers),
        founders=tuple(_founder(f, gatekeepers, f"{source}: founder {f.name}") for f in game.founders),
        noise_seed=game.noise_seed,
        noise=float(game.noise),
        hurdle_rate=float(game.hurdle_rate),
        priors=priors,
    )


def _founder(founder: _Founder, gatekeepers: dict[str, str], where: str) -> Founder:
    if founder.cash < founder.burn:
        raise BadInput(f"{where}: cash ({founder.cash}) should be at least burn ({founder.burn}).")
    if (runway := founder.cash // founder.burn) > limits.RUNWAY_WEEKS:
        raise BadInput(f"{where}: the runway, cash // burn, is {runway:,} weeks; the limit is {limits.RUNWAY_WEEKS:,}.")
    route: dict[str, Review] = {}
    for stop, review in enumerate(founder.route):
        name = gatekeepers.get(_fold(review.gatekeeper))
        if name is None:
            raise BadInput(f"{where}: route[{stop}].gatekeeper {_show(review.gatekeeper)} is not in gatekeepers.")
        if name in route:
            raise BadInput(f"{where}: route[{stop}].gatekeeper {name} is on the route twice.")
        route[name] = Review(name, review.weeks)
    return Founder(founder.name, founder.round, founder.burn, founder.cash, tuple(route.values()))


def _describe(problem: ErrorDetails, raw: dict[str, Any]) -> str:
    path, who = list(problem["loc"]), ""
    if path[:1] == ["founders"] and len(path) > 2 and isinstance(path[1], int):
        name = raw["founders"][path[1]].get("name")
        named = isinstance(name, str) and name.isprintable() and 0 < len(name) <= limits.NAME_LENGTH
        who, path = f"founder {name if named else f'number {path[1] + 1}'}: ", path[2:]
    field = who + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if problem["type"] == "missing":
        return f"{field} is missing"
    if problem["type"] == "extra_forbidden":
        keys = {key for model in _Strict.__subclasses__() for key in model.model_fields} - {path[-1]}
        near = get_close_matches(str(path[-1]).lower(), sorted(keys), n=1)
        return f"{field} is not a key of this format" + (f" (the nearest is {near[0]})" if near else "")
    if problem["type"] in ("too_short", "too_long"):
        return f"{field} {problem['msg'].removeprefix('List ').replace(' after validation', '')}"
    rule = {"model_type": "should be an object", "int_type": "should be a whole number"}.get(problem["type"])
    rule = rule or problem["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{field} {rule}, not {_show(problem['input'])}"


def _show(value: object) -> str:
    readable = json.dumps(value, ensure_ascii=False)
    text = readable if readable.isprintable() else json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
