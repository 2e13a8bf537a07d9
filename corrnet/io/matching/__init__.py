"""Which ROI is which cell on each day."""
