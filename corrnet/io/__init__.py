"""Files to a Study, and whole-or-nothing writing."""
