"""Jobs of many tasks, on threads or on a cluster."""
