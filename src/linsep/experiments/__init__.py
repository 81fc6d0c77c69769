"""Repeated trials: what happens on average."""
