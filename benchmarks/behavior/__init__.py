"""Behavior profiles and the Markov model, on public data."""
