"""A game's page in a report: what happened each week, and what each week cost."""
