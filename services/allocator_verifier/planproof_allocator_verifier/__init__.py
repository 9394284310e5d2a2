"""Runs, checks, compares and perturbs an AllocBench submission."""
