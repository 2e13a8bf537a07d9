"""What the Snakemake workflow calls: its plan, and one function for each rule."""
