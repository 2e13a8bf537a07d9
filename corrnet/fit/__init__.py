"""Fitting circuit models to recordings: summaries, matched measurement, search and comparison."""
