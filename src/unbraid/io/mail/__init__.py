"""Mailboxes, and the messages in them."""
