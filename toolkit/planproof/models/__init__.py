"""Holds `tasks`, which is Inspect's entry point. The code behind it is in `planproof.integrations.inspect`."""
