"""What the sandbox costs: one command against the same outside it, and 16 trials against their provider's time."""

import argparse
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import planproof
from planproof.benchmarks.gauntlet.sandbox_relay import serve_chat
from planproof.harness.bash_tool import BashCommand
from planproof.harness.sealing import choose_sandbox
from planproof_core.sandbox.session import Sandbox

TRIALS, REPLIES, REPLY_SECONDS = 16, 10, 1.0


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(work, times):
    return 1000 * statistics.median(seconds(work) for _ in range(times))


def trial(spec):
    game = planproof.open_game("gauntlet-6x6-s6003")
    with Sandbox(spec) as sandbox:
        serve_chat(sandbox, lambda text: game.send(text).text)
        for _ in range(REPLIES):
            time.sleep(REPLY_SECONDS)
            assert "week 0" in BashCommand(sandbox, "chat '@chat board'").text()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", default="auto")
    spec = choose_sandbox(parser.parse_args().sandbox)
    print(f"Starting and closing {spec.kind}: {median_ms(lambda: Sandbox(spec).close(), 9):.0f} ms")
    with Sandbox(spec) as sandbox:
        inside = median_ms(lambda: BashCommand(sandbox, "true").text(), 99)
    outside = median_ms(lambda: subprocess.run(["bash", "-c", "true"], capture_output=True), 99)
    print(f"A command: {inside:.1f} ms, {inside / outside:.1f} times its cost outside")
    with ThreadPoolExecutor(TRIALS) as pool:
        took = seconds(lambda: list(pool.map(trial, [spec] * TRIALS)))
    print(f"{TRIALS} trials with `chat` in every reply: {took / REPLIES / REPLY_SECONDS:.2f} times the provider's time")


if __name__ == "__main__":
    main()
