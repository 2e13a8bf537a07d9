"""What `corrnet run` does around Snakemake."""
