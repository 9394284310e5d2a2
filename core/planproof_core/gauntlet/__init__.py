"""Gauntlet's rules. Nothing here reads a clock, a file or a global random state."""

RULES_VERSION = 1
