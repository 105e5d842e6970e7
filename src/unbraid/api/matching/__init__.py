"""`EditIndex` and `join`, from their inputs to their outputs."""
