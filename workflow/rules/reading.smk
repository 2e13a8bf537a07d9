rule read:
    """Cut one mouse's traces into trials, match its cells, and check each field."""
    input:
        recordings=recordings,
        key=key("read"),
    output:
        directory(f"{STEPS}/read/{{mouse}}"),
    log:
        f"{LOGS}/read/{{mouse}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


checkpoint survey:
    """Check the mice against each other. Later jobs and their sizes depend on what it finds."""
    input:
        mice=each_mouse(f"{STEPS}/read/{{mouse}}"),
        key=key("survey"),
    output:
        f"{STEPS}/survey.json",
    log:
        f"{LOGS}/survey.log",
    localrule: True
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)
