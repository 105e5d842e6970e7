"""The slides' method: q-grams, the windowed L1 embedding and its hash. See `docs/slides.md`."""
