"""What each column is for: a summary of its cells, and the one rule that decides."""
