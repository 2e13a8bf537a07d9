"""The HTML report and its sections, made from saved results alone."""
