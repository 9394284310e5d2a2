"""What a server does unless an operator says otherwise."""

CACHED_GAMES = 6_000
CONNECTIONS = 8  # to PostgreSQL
GAME_RATE = 1_000.0  # messages a second
