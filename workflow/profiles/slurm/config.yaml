# Each job asks for the memory and time that its input needs, and for more on each retry.
# For an account or a partition, add: --default-resources slurm_account=lab slurm_partition=short
executor: slurm
jobs: 50
retries: 2
latency-wait: 60  # a shared file system may show a file late
max-jobs-per-timespan: 100/20s  # Snakemake polls all waiting inputs at this period
