"""Each paper's own experiments, and its table of claims."""
