"""The figures of each paper's experiments."""
