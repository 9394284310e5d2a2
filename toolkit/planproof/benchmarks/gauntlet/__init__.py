"""Gauntlet: its tasks, players, trial folders and replay page. The rules are in `planproof_core.gauntlet`."""
