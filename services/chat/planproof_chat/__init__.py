"""Text to commands and outcomes to text: the only service that an agent reaches."""
