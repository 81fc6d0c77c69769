"""Statistics of the columns, for any layout and any blocks."""
