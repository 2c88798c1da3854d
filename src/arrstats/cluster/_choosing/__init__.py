"""Choosing the parameters of a fit, and judging its stability."""
