"""A change to a rule or a reply shows as a diff of playthrough.txt. UPDATE_PLAYTHROUGH=1 records it again."""

import os
from pathlib import Path

import planproof
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game

RECORD = Path(__file__).with_name("playthrough.txt")
MESSAGES = [
    "@chat help",
    "@chat briefing",
    "How much cash does Ada have?",
    "@chat ask bo review lawyer\n@chat ask bo round",
    "@chat ask cy burn",
    "@chat queue lawyer strict cy ada\n@chat queue lead-vc hold\n@chat queue angel loose dee bo",
    "@chat step 2\n@chat drop bo\n@chat board",
    "@chat drop bo\n@chat queue all loose bo cy dee\n@chat step event\n@chat answers",
    "@chat finish\n@chat step",
]


def test_the_recorded_playthrough_is_what_the_game_says():
    game = planproof.open_game(GameFile(draw_game("playthrough", "1", 4)), clock_seconds=0)
    played = "".join(f">>> {message}\n{game.send(message).text}\n\n" for message in MESSAGES)
    if os.environ.get("UPDATE_PLAYTHROUGH"):
        RECORD.write_text(played)
    assert played == RECORD.read_text()


def test_a_whole_14x14_game_with_a_board_every_week_fits_a_models_context():
    game = planproof.open_game("gauntlet-14x14-s14001")
    replies = [game.send("help"), game.send("briefing")]
    names = [founder.name for founder in replies[1].outcome.effects[0].founders]
    game.send(f"@chat queue all loose {' '.join(names)}")
    while not replies[-1].game_over:
        asks = [f"@chat ask {name} cash" for name in names[:12]]
        replies.append(game.send("\n".join(["@chat board", *asks, "@chat step"])))
    assert sum(len(reply.text) for reply in replies) < 200_000  # characters: under 80,000 tokens
