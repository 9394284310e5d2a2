"""The report: a leaderboard and a page for each trial, as a site. It names no benchmark."""
