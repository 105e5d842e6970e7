"""Every command, on generated inputs that nothing was tuned to."""
