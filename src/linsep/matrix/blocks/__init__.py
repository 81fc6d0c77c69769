"""Blocks of rows on threads, on disk or on a cluster."""
