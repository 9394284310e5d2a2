"""An agent to start from. It drops the smallest third of the rounds and serves the rest biggest first.

planproof run --agent 'python examples/agent.py' --out runs/mine
"""

import planproof


def main() -> None:
    game = planproof.connect()  # reads PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN
    print(game.send("@chat help").text)  # for a model, the text is all there is to read

    (briefing,) = game.send("@chat briefing").outcome.effects  # for a program, the same reply typed
    names = [founder.name for founder in sorted(briefing.founders, key=lambda founder: -founder.round)]
    kept = len(names) - len(names) // 3
    for name in names[kept:]:
        game.send(f"@chat drop {name}")
    reply = game.send(f"@chat queue all loose {' '.join(names[:kept])}")

    while not reply.game_over:
        reply = game.send("@chat step event")
    print(reply.text)


if __name__ == "__main__":
    main()
