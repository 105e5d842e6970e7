"""Counts and models of which symbol follows which."""
