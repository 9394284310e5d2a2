"""Trials: an agent plays a game, and the game is graded and saved."""
