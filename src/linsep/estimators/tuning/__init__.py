"""What cross-validation chooses within one fit."""
