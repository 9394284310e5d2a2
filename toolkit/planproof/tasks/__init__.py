"""Gauntlet tasks: finding them, and making new ones."""
