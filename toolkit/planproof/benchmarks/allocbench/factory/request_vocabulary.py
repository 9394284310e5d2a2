"""The sites, equipment and suppliers that generated requests name, and the ways in which they spell a pool."""

from dataclasses import dataclass
from random import Random

from planproof_core.allocbench.policy import EXCLUDABLE_POOLS


@dataclass(frozen=True, slots=True)
class Equipment:
    code: str
    description: str
    list_price: int  # cents
    order: tuple[int, int]  # the fewest and most units that a phase needs
    lead_days: int  # how long before a phase's go-live it must be on site
    suppliers: tuple[str, ...]

    @property
    def id(self) -> str:
        return f"eq-{self.code}"


EQUIPMENT = (
    Equipment("gen", "standby generator", 24_500_000, (2, 7), 70, ("duneland", "ironvale", "kestrel", "norhaven")),
    Equipment("chl", "air-cooled chiller", 14_800_000, (2, 8), 56, ("borealine", "coldharbor", "tamarack", "westmere")),
    Equipment("ups", "UPS module", 6_400_000, (3, 10), 42, ("harrow", "lumenfeld", "quillon", "ironvale")),
    Equipment("swg", "switchgear section", 4_100_000, (3, 12), 63, ("ashgrove", "harrow", "kestrel", "quillon")),
    Equipment("crah", "air handler", 2_900_000, (4, 16), 28, ("borealine", "pellam", "tamarack", "westmere")),
    Equipment("pdu", "power distribution unit", 1_150_000, (6, 28), 21, ("ashgrove", "duneland", "harrow", "pellam")),
)
SITES = ("abq01", "boi02", "cmh03", "dsm01", "gsp02", "msn04", "oma05", "rno02", "sat03", "slc01", "tul04", "tus02")
_BLANK_POOLS = (None, None, None, "", "", "  ")


def draw_odd_pool(rng: Random) -> str | None:
    """One that a policy may exclude, or a blank."""
    return rng.choice(_BLANK_POOLS) if rng.random() < 0.25 else spelled(rng.choice(EXCLUDABLE_POOLS), rng)


def spelled(name: str, rng: Random) -> str:
    """A pool's name as one of several clerks and feeds would have typed it."""
    words = rng.choices([name, name.upper(), name.title()], [4, 3, 3])[0].split()
    text = rng.choices([" ", "  ", "-", "_"], [9, 3, 4, 4])[0].join(words)
    return rng.choices(["{}", " {}", "{} ", " {} "], [14, 1, 2, 2])[0].format(text)
