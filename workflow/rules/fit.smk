rule simulate_model:
    """Simulate one model's scenarios on the recorded inputs, coarse to fine."""
    input:
        mice=each_mouse(f"{STEPS}/summarize_mouse/{{mouse}}.json"),
        survey=SURVEY,
        key=key("simulate_model"),
    output:
        f"{STEPS}/simulate_model/{{model}}.json",
    log:
        f"{LOGS}/simulate_model/{{model}}.log",
    priority: 1  # the longest jobs start first
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule rank_models:
    """Rank all scenarios on held-out mice."""
    input:
        searches=expand(f"{STEPS}/simulate_model/{{model}}.json", model=run.models),
        survey=SURVEY,
        key=key("rank_models"),
    output:
        expand(f"{RESULTS}/fit/{{file}}", file=FIT_FILES),
    log:
        f"{LOGS}/rank_models.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)
