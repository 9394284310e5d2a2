"""What runs in the containers that the agent cannot enter: `chatd` and the verifiers."""
