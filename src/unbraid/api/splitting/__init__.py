"""`split`, from an input to its outputs."""
