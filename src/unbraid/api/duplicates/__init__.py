"""`dedup`, from an input to its outputs."""
