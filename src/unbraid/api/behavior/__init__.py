"""`Profiles` and `score`, from sessions to their outputs."""
