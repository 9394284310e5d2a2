"""What house rules make of a request: its problem, the scores of its plans, and the rules' neighbours."""
