rule read:
    """Cut one mouse's traces into trials, match its cells, and check each field."""
    input:
        plan.inputs("read"),
    output:
        output_of("read"),
    log:
        log_of("read"),
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory,
        runtime=plan.runtime,
    params:
        program=program,
    shell:
        COMMAND


checkpoint survey:
    """Check the mice against each other. Later jobs and their sizes depend on what it finds."""
    input:
        plan.inputs("survey"),
    output:
        output_of("survey"),
    log:
        log_of("survey"),
    localrule: True
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory,
        runtime=plan.runtime,
    params:
        program=program,
    shell:
        COMMAND
