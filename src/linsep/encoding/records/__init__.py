"""Named features: a dict or a token list for each row."""
