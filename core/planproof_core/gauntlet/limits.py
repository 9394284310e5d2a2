"""The sizes past which a game file or a message is refused."""

FOUNDERS = 100
GATEKEEPERS = 50
RUNWAY_WEEKS = 2_000
REVIEW_WEEKS = 1_000_000
DOLLARS = 10**13  # 100 founders' worth stays exact in a double, which is how solvers and JavaScript hold numbers
NAME_LENGTH = 64
QUESTIONS_PER_WEEK = 1_000_000
NOISE = 10
HURDLE_RATE = 100

MESSAGE_CHARACTERS = 100_000
COMMANDS = 1_000  # in a message; stating every belief of a 20×20 game takes 460
PAGES = 20  # in a message: help, briefing, answers, board and the like, whose replies are long
PAGE_CHARACTERS = 1_000_000  # of all the pages in a reply, by an upper estimate; any one briefing or board fits
REQUEST_ID_LENGTH = 200
TURNS = 10_000  # in a game; stepping the longest runway one week a message takes 2,000

CLOCK_SECONDS = 3_600
LONGEST_CLOCK = 30 * 24 * 3_600


def storable(text: str) -> str:
    """The text as valid Unicode, cut just past the limit: enough to refuse it, however long it was."""
    return text[: MESSAGE_CHARACTERS + 1].encode(errors="replace").decode()
