"""Tell spam from wanted mail, one message at a time."""
