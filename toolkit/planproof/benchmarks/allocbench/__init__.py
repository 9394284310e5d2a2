"""AllocBench: make a fair task, and verify a submission against it."""
