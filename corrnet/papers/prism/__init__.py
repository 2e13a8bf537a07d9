"""The experiments of Pang, Arbelaiz and Pillow (2025), as uses of the general functions."""
