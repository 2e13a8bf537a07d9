# A deposit's files are shared by all studies, and its sheet may be edited. So they are no job's
# output, which Snakemake would delete; each job leaves a mark instead.
rule fetch:
    """Download a published zip. Compute nodes often have no network."""
    input:
        key=key("fetch"),
    output:
        f"{STEPS}/fetch.done",
    log:
        f"{LOGS}/fetch.log",
    localrule: True
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule unpack:
    """Unpack it."""
    input:
        fetched=f"{STEPS}/fetch.done",
        key=key("unpack"),
    output:
        f"{STEPS}/unpack.done",
    log:
        f"{LOGS}/unpack.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


checkpoint layout:
    """Infer the deposit's layout, and write the sheet on which all later jobs depend."""
    input:
        unpacked=f"{STEPS}/unpack.done",
        key=key("layout"),
    output:
        f"{STEPS}/layout.done",
    log:
        f"{LOGS}/layout.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)
