"""Exact and approximate search under edit distance."""
