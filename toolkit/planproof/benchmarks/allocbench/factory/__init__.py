"""Draws AllocBench tasks, and proves each one fair."""
