rule correlate:
    """One field's signal and noise correlations."""
    input:
        responses=f"{STEPS}/read/{{mouse}}",
        survey=SURVEY,
        key=key("correlate", "correlations/{mouse}/{field}.nc"),
    output:
        f"{RESULTS}/correlations/{{mouse}}/{{field}}.nc",
    log:
        f"{LOGS}/correlate/{{mouse}}/{{field}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule summarize_mouse:
    """One mouse's values, exclusions and histograms."""
    input:
        responses=f"{STEPS}/read/{{mouse}}",
        correlations=correlations,
        survey=SURVEY,
        key=key("summarize_mouse"),
    output:
        f"{STEPS}/summarize_mouse/{{mouse}}.json",
    log:
        f"{LOGS}/summarize_mouse/{{mouse}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule summarize_fields:
    """Each field's values, where there are too few mice to test over mice."""
    input:
        responses=f"{STEPS}/read/{{mouse}}",
        correlations=correlations,
        survey=SURVEY,
        key=key("summarize_fields"),
    output:
        f"{STEPS}/summarize_fields/{{mouse}}.json",
    log:
        f"{LOGS}/summarize_fields/{{mouse}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule robustness:
    """One mouse's statistics under each control, and in each part that is compared."""
    input:
        responses=f"{STEPS}/read/{{mouse}}",
        correlations=correlations,
        survey=SURVEY,
        key=key("robustness"),
    output:
        f"{STEPS}/robustness/{{mouse}}.json",
    log:
        f"{LOGS}/robustness/{{mouse}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule pool_pairs:
    """The published bootstraps and shuffles of all pairs."""
    input:
        correlations=correlations,
        survey=SURVEY,
        key=key("pool_pairs"),
    output:
        f"{STEPS}/pool_pairs/{{direction}}.json",
    log:
        f"{LOGS}/pool_pairs/{{direction}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule run_tests:
    """Every test, and the tables."""
    input:
        mice=each_mouse(f"{STEPS}/summarize_mouse/{{mouse}}.json"),
        fields=field_summaries,
        controls=each_mouse(f"{STEPS}/robustness/{{mouse}}.json"),
        pooled=expand(f"{STEPS}/pool_pairs/{{direction}}.json", direction=DIRECTIONS),
        correlations=correlations,
        survey=SURVEY,
        key=key("run_tests"),
    output:
        report(
            expand(f"{RESULTS}/{{table}}.csv", table=EXPORTS),
            caption="../report/table.rst",
            category="Tables",
        ),
        f"{RESULTS}/provenance.json",
        f"{RESULTS}/analysis.json",
    log:
        f"{LOGS}/run_tests.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)
