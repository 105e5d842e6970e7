"""Recover cases: link each event to the one before it in the same request, login or ticket."""
