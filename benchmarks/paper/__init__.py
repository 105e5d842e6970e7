"""The paper's experiments, with its methods beside the default."""
