"""Every rule runs this; the work is in the package."""

from corrnet.workflow.jobs import run

run(snakemake)
