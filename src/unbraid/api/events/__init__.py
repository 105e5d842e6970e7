"""An input as a stream of coded events."""
