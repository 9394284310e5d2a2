"""The sim's own metrics, for this replica."""

from prometheus_client import Counter, Gauge, Histogram

from planproof_core.rpc.metrics import REGISTRY, SECONDS

OPENED = Counter("planproof_games_opened", "Games opened.", registry=REGISTRY)
ENDED = Counter("planproof_games_ended", "Games ended, by what ended them.", ["by"], registry=REGISTRY)
TURNS = Counter("planproof_turns", "Turns stored.", registry=REGISTRY)
REPLAYED = Counter("planproof_turns_replayed", "Turns replayed to rebuild or catch up a game.", registry=REGISTRY)
CACHED = Gauge("planproof_games_cached", "Games held in memory.", registry=REGISTRY)
COMMIT_SECONDS = Histogram("planproof_commit_seconds", "Time to store a turn.", buckets=SECONDS, registry=REGISTRY)
