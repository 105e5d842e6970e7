"""An input as sessions of coded events."""
