"""Draws Gauntlet games, and certifies those that are worth playing."""
