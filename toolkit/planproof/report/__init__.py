"""Reports: why an agent failed, and how sure its score is."""
