"""Advice from an agent's stated beliefs."""
