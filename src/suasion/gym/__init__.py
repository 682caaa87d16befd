"""Gymnasium, in both directions."""
