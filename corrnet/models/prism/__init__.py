"""PRISM (Pang, Arbelaiz and Pillow 2025): dynamics learnt through instructive signals."""
