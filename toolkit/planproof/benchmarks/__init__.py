"""The benchmarks. Each plugs into the harness, and none imports another."""
