"""`cases`, from an input to its outputs."""
