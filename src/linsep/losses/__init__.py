"""The losses, one to a file, and the likelihood that sums one over all blocks of rows."""
