"""The mice that a planned study would have: simulated, or inferred from a pilot."""
