"""From bytes to lines, and from lines to the cells of a table."""
