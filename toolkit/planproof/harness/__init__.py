"""What every benchmark shares: the `Benchmark` protocol, agents, the trial loop, trial folders and statistics."""
