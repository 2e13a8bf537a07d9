"""SPLiT (Godin and Thivierge 2026), reconstructed from the paper's prose, and seven other rules."""
