"""Games and their logs: the only stateful service."""
