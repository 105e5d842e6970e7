"""The command line: one small module per command, over the public API."""
