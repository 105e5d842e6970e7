"""Sequence models, in the user's own symbols."""
