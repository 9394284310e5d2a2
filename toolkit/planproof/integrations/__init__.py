"""Other tools that run our benchmarks: Inspect, Harbor and MCP clients."""
