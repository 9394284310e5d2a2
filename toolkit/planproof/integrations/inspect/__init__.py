"""Language models as agents, through Inspect and its providers."""
