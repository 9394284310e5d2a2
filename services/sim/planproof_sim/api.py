"""What the sim does in process: stored games, their stores, and backups."""

from pathlib import Path

from planproof_core.rpc import defaults
from planproof_sim.backup import back_up, restore
from planproof_sim.games import Games
from planproof_sim.sqlite import SqliteStore
from planproof_sim.store import Store

__all__ = ["Games", "back_up", "open_store", "restore"]


def open_store(
    file: Path, database: str = "", connections: int = defaults.CONNECTIONS, wait: float = 0.0, reserve_bytes: int = 0
) -> Store:
    """The PostgreSQL store at the URL `database`, or without one the SQLite store in `file`."""
    if not database:
        return SqliteStore(file, reserve_bytes)
    from planproof_sim.postgres import PostgresStore  # its driver is an optional extra

    return PostgresStore(database, connections, wait)
