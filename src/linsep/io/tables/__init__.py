"""From the cells of a table, in any format, to its features and labels."""
