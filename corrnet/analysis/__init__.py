"""A Study to an Analysis, in steps that the workflow runs as separate jobs."""
