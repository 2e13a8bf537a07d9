"""The experiments of Godin and Thivierge (2026), reconstructed from the paper's prose."""
