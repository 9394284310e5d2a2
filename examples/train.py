"""Train a policy on `planproof/GauntletDispatch-v0` by policy gradient, and play it in the real chat.

python examples/train.py train runs/policy
planproof run --agent 'python examples/train.py play runs/policy' --out runs/trained

One small network scores each founder's actions, so the same weights play any size. It starts at random and learns from
the environment's reward only: each game is played several times, and the choices of the better plays gain weight.
"""

import argparse
import time
from pathlib import Path

import gymnasium
import numba
import numpy as np

import planproof
from planproof.gym.dispatch import by_name, play

SIZE, GAMES, PLAYS = 6, 64, 8  # an update plays each of GAMES games PLAYS times
INPUTS, HIDDEN, RATE, ENTROPY = 37, 48, 0.02, 0.01
CHOICES = 6  # for each founder: keep them waiting; see; drop; ask their round, burn or cash
LEANING = np.float32([-3, 0, -6, 0, 0, 0])  # if the first plays idle and drop freely, it learns only to drop everyone


@numba.njit(cache=True)
def foresee(week, founder, reviews, route, spans):
    """Fills `spans` with when each review would run if nobody ever waited. Returns what the founder is compared on."""
    size, total, work, first = len(reviews), 0.0, 0.0, 0.0
    for g in range(size):
        route[round(reviews[g].place * size)] = g
    for g in route:
        length = np.exp(reviews[g].weeks * (1 - 0.3 * reviews[g].doubt ** 2)) / size  # doubt draws it to the mean
        total += length
        if reviews[g].current:
            first = length = max(length - founder.in_review * (week - founder.since), 0.4 / size)
        spans[g, 0] = work
        spans[g, 1] = work = work + (length if reviews[g].doubt else 0)
    trust = 1 / (1 + founder.cash_doubt**2 + founder.burn_doubt**2)  # in the estimates, against the usual runway
    runway = trust * (founder.cash_week + np.exp(founder.cash - founder.burn)) + (1 - trust) * 1.35 * total
    return 2.0 * founder.round, 2 * np.tanh(2 * (runway - week - work)) - 1, 3 * work - 2, first * size - 1


@numba.njit(cache=True)
def describe(clocks, founders, reviews, games):
    """The network's inputs for each open founder of these games: their own numbers, then their rivals' less theirs."""
    size = founders.shape[1]
    rows = np.zeros((len(games), size, INPUTS), np.float32)
    route, spans, outlook = np.zeros(size, np.int64), np.zeros((size, size, 2)), np.zeros((size, 4))
    for at, i in enumerate(games):
        week, still_open = clocks[i].week, [f for f, me in enumerate(founders[i]) if me.waiting + me.in_review]
        for f in still_open:
            outlook[f] = foresee(week, founders[i, f], reviews[i, f], route, spans[f])
        for f in still_open:
            me, row = founders[i, f], rows[at, f]
            row[:2] = 1, int(week == 0)
            row[2:6] = week, clocks[i].questions_left, np.exp(me.burn - me.round), me.in_review
            row[6:9] = me.round_doubt, me.burn_doubt, me.cash_doubt
            row[9:12] = outlook[f, 1], outlook[f, 2], outlook[f, 3]
            for r in still_open:
                if r == f:
                    continue
                clash = queued = coming = 0.0  # on the whole route; in the same queue; on the way to it
                for g in range(size):
                    overlap = size * max(0, min(spans[f, g, 1], spans[r, g, 1]) - max(spans[f, g, 0], spans[r, g, 0]))
                    clash += overlap
                    if reviews[i, f, g].current:
                        queued = reviews[i, r, g].current * founders[i, r].waiting
                        coming = 2 * overlap * (1 - reviews[i, r, g].current)
                bigger = founders[i, r].round > me.round
                for kind, weight in enumerate((2 / size, 2 / size * bigger, clash, queued, coming)):
                    row[12 + 5 * kind] += weight
                    for k in range(4):
                        row[13 + 5 * kind + k] += weight * (outlook[r, k] - outlook[f, k])
    return rows


def features(observations, games):
    seen = by_name(observations)
    return describe(seen["game"], seen["founders"], seen["reviews"], games)


def think(weights, rows, masks):
    """The hidden layer, and the chance of each founder's choices. Idling is the choice to keep a founder waiting."""
    grid = masks[:, 1:].reshape(*rows.shape[:2], -1)
    legal = grid[..., [0, 0, 1, 2, 3, 4]].reshape(len(rows), -1)
    hidden = np.maximum(rows.reshape(-1, rows.shape[2]) @ weights[0], 0)
    scores = np.where(legal, (hidden @ weights[1] + LEANING).reshape(legal.shape), -1e9)
    chances = np.exp(scores - scores.max(1, keepdims=True))
    return hidden, chances / chances.sum(1, keepdims=True)


def action_of(choices, size):
    founder, choice = np.divmod(choices, CHOICES)
    return np.where(choice == 0, 0, founder * (5 + size) + choice)


def gradient(envs, weights, random):
    """Plays one batch of episodes. Returns their rewards, and REINFORCE's gradient with a game's mean as baseline."""
    observations, info = envs.reset(seed=random.integers(2**62, size=GAMES).repeat(PLAYS).tolist())
    playing, rewards, steps = np.arange(envs.num_envs), np.zeros(envs.num_envs), []
    while playing.size:
        rows = features(observations, playing)
        hidden, chances = think(weights, rows, info["action_mask"][playing])
        below = chances.cumsum(1)
        choices = (below > random.random((playing.size, 1)) * below[:, -1:]).argmax(1)
        steps.append((playing, rows, hidden, chances, choices))
        actions = np.zeros(envs.num_envs, int)
        actions[playing] = action_of(choices, SIZE)
        observations, reward, over, _, info = envs.step(actions)
        rewards[playing] += reward[playing]
        playing = playing[~over[playing]]
    by_game = rewards.reshape(GAMES, PLAYS)
    advantages = (by_game - by_game.mean(1, keepdims=True)).ravel().astype(np.float32)
    advantages /= advantages.std() + 1e-6
    sums = [np.zeros_like(layer) for layer in weights]
    for playing, rows, hidden, chances, choices in steps:
        logs = np.log(chances + 1e-9)
        pull = (np.eye(chances.shape[1], dtype=np.float32)[choices] - chances) * advantages[playing, None]
        pull -= ENTROPY * chances * (logs - (chances * logs).sum(1, keepdims=True))  # keeps it exploring
        pull = pull.reshape(-1, CHOICES)
        sums[0] += rows.reshape(len(pull), -1).T @ ((pull @ weights[1].T) * (hidden > 0))
        sums[1] += hidden.T @ pull
    return rewards, sums, sum(len(step[0]) for step in steps)


def train(folder, updates, seed):
    """Writes the weights, and a line for each update, into the folder."""
    envs = gymnasium.make_vec("planproof/GauntletDispatch-v0", GAMES * PLAYS, size=SIZE)
    random = np.random.default_rng(seed)
    weights = [np.float32(random.normal(0, INPUTS**-0.5, (INPUTS, HIDDEN))), np.zeros((HIDDEN, CHOICES), np.float32)]
    means, squares, steps = [0, 0], [0, 0], 0
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "curve.csv", "w") as curve:
        print("update,steps,cpu_seconds,reward", file=curve)
        for update in range(1, updates + 1):
            rewards, sums, taken = gradient(envs, weights, random)
            for layer, ascent in enumerate(sums):  # Adam, at a rate that falls to zero
                means[layer] = 0.9 * means[layer] + 0.1 * ascent
                squares[layer] = 0.99 * squares[layer] + 0.01 * ascent**2
                direction = means[layer] / (1 - 0.9**update) / (np.sqrt(squares[layer] / (1 - 0.99**update)) + 1e-8)
                weights[layer] += RATE * (1 - (update - 1) / updates) * direction
            steps += taken
            print(f"{update},{steps},{time.process_time():.1f},{rewards.mean():.4f}", file=curve, flush=True)
            if update % 100 == 0:
                print(f"update {update} of {updates}: mean reward {rewards.mean():.3f}", flush=True)
    np.savez(folder / "weights.npz", *weights)


def load_policy(folder):
    """The trained policy, which takes its likeliest choice."""
    weights = list(np.load(folder / "weights.npz").values())

    def policy(observation, mask):
        rows = features({key: array[None] for key, array in observation.items()}, np.arange(1))
        return action_of(think(weights, rows, mask[None])[1].argmax(), rows.shape[1])

    return policy


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["train", "play"])
    parser.add_argument("folder", type=Path, help="where the weights and the learning curve are kept")
    parser.add_argument("--updates", type=int, default=800)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.command == "train":
        train(arguments.folder, arguments.updates, arguments.seed)
    else:
        print(play(planproof.connect(), load_policy(arguments.folder)).text)
