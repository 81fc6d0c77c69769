"""One file for each format. A format gives typed cells, and decides nothing about their meaning."""
