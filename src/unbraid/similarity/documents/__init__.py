"""Choose which of many near-equal documents to keep, with few of them in memory at once."""
