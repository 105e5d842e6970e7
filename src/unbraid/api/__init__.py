"""The public functions and classes: engines joined to files."""
