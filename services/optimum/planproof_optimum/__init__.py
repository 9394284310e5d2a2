"""Proved optima of schedules and allocations."""
