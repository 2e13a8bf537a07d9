"""The model experiments and the claims of Eppler et al. (2026)."""
