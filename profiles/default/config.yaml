# Lets a killed run resume. Outputs are written whole, and the workflow takes a lock of its own
# that ends with the process.
rerun-incomplete: true
nolock: true
# The default starts a solver whenever a job ends.
scheduler: greedy
# Rules only hand their jobs to warm workers, which needs no second Snakemake.
force-use-threads: true
# Keys say what is out of date, so Snakemake need not open the recordings to hash them.
max-checksum-file-size: 0
