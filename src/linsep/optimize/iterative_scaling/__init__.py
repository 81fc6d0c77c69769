"""Generalised and improved iterative scaling, as the textbooks have them."""
