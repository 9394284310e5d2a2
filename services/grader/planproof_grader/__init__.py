"""Bars before a game and grades after it."""
