"""Arrays and frames: input with columns, each of which has a role."""
