"""Free text as weighted words, runs of words and runs of characters."""
