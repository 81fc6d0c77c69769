"""Standard errors, statistics and constraints of a fitted likelihood model."""
