"""Arrays, frames, dicts and token lists to a matrix with named columns."""
