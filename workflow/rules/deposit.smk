# Download a published zip. Compute nodes often have no network.
use rule read as fetch with:
    input:
        plan.inputs("fetch"),
    output:
        output_of("fetch"),
    log:
        log_of("fetch"),
    localrule: True


# Unpack it.
use rule read as unpack with:
    input:
        plan.inputs("unpack"),
    output:
        output_of("unpack"),
    log:
        log_of("unpack"),


checkpoint layout:
    """Infer the deposit's layout, and write the sheet on which all later jobs depend."""
    input:
        plan.inputs("layout"),
    output:
        output_of("layout"),
    log:
        log_of("layout"),
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory,
        runtime=plan.runtime,
    params:
        program=program,
    shell:
        COMMAND
