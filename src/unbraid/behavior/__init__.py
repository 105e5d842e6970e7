"""Profiles of normal sessions: how strange a new one is, why, and whose it looks like."""
