"""Estimates from what people answered and did."""
