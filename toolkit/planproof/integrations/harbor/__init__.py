"""Harbor datasets: writing them, and the programs that their containers run."""
