"""The ways of storing a matrix, each with its products."""
