"""`SpamFilter`, and the mail that it reads."""
