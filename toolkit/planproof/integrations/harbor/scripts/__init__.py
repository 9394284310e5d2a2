"""Programs that are copied into the agent's container. They import nothing of planproof, which is not there."""
