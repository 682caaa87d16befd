"""Solving sparse MDPs, with compiled kernels."""
