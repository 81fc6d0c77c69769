"""Minimises a loss plus a penalty, and proves how near the minimum it came."""
