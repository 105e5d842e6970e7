"""Seeded generators that return their ground truth."""
