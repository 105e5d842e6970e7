"""Search and join under edit distance. `docs/similarity-engine.md` explains how it works."""
