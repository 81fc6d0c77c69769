"""Maximum entropy: one objective, and one file for each solver."""
