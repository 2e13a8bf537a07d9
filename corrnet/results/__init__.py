"""A results folder and its record: whose it is, and which of its files corrnet wrote."""
