"""Proximal Newton steps, for a penalty with an L1 part."""
