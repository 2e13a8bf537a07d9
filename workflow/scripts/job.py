"""Every rule runs this; the work is in the package."""

import gc

# Importing makes many objects and no garbage; scanning them would take a fifth of a short job.
gc.set_threshold(500_000)

from corrnet.workflow.jobs import run  # noqa: E402

run(snakemake)
gc.freeze()  # nor is there any use in scanning them at exit
