"""Comparing states by their 8-bit codes, which the engines `exact` and `approximate` share on a CPU."""
