"""What every engine stands on: symbols, events, kernels, threads and model files."""
