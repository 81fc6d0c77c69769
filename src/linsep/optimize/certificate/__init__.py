"""Proves that a fit is at its minimum, or says what stands in the way."""
