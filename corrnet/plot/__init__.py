"""The figures, drawn from saved results alone. `catalog` lists those of the report."""
