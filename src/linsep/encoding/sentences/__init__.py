"""Sentences, with a row for each token."""
