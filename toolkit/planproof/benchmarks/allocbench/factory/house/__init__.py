"""Makes the tasks of levels 2 to 4, whose policies have house rules."""
