"""Files that are copied into a task. Each stands alone, on the standard library."""
