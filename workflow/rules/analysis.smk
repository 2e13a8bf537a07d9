rule correlate:
    """One mouse's signal and noise correlations."""
    input:
        plan.files,
    output:
        directory(f"{RESULTS}/correlations/{{mouse}}"),
    log:
        f"{RESULTS}/logs/correlate/{{mouse}}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("correlate"),
        runtime=plan.runtime("correlate"),
    params:
        job=plan.job("correlate"),
    script:
        "../scripts/job.py"


rule summarize_mouse:
    """One mouse's values, exclusions and histograms."""
    input:
        plan.files,
        rules.correlate.output,
    output:
        f"{RESULTS}/steps/mice/{{mouse}}.json",
    log:
        f"{RESULTS}/logs/summarize_mouse/{{mouse}}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("summarize_mouse"),
        runtime=plan.runtime("summarize_mouse"),
    params:
        job=plan.job("summarize_mouse"),
    script:
        "../scripts/job.py"


rule summarize_fields:
    """Each field's values, where there are too few mice to test over mice."""
    input:
        plan.files,
        rules.correlate.output,
    output:
        f"{RESULTS}/steps/fields/{{mouse}}.json",
    log:
        f"{RESULTS}/logs/summarize_fields/{{mouse}}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("summarize_fields"),
        runtime=plan.runtime("summarize_fields"),
    params:
        job=plan.job("summarize_fields"),
    script:
        "../scripts/job.py"


rule vary:
    """One mouse's headline statistics under each control, pair class and stimulus subset."""
    input:
        plan.files,
        rules.correlate.output,
    output:
        f"{RESULTS}/steps/varied_by_{{unit}}/{{mouse}}.json",
    log:
        f"{RESULTS}/logs/vary/{{unit}}/{{mouse}}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("vary"),
        runtime=plan.runtime("vary"),
    params:
        job=plan.job("vary"),
    script:
        "../scripts/job.py"


rule pool:
    """The published bootstraps and shuffles of all pairs."""
    input:
        expand(rules.correlate.output, mouse=plan.mice),
    output:
        f"{RESULTS}/steps/pooled/{{direction}}.json",
    log:
        f"{RESULTS}/logs/pool/{{direction}}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("pool"),
        runtime=plan.runtime("pool"),
    params:
        job=plan.job("pool"),
    script:
        "../scripts/job.py"


rule test:
    """Every test, and the tables."""
    input:
        tables=[
            *expand(rules.summarize_mouse.output, mouse=plan.mice),
            *expand(rules.summarize_fields.output, mouse=plan.mice_by_field),
            *expand(
                rules.vary.output,
                unit="field" if plan.few_mice else "mouse",
                mouse=plan.mice if plan.varied else [],
            ),
            *expand(rules.pool.output, direction=DIRECTIONS),
        ],
    output:
        f"{RESULTS}/analysis.json",
        [
            report(f"{RESULTS}/{name}.csv", caption="../report/table.rst", category="Tables")
            for name in EXPORTS
        ],
        f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/logs/test.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("test"),
        runtime=plan.runtime("test"),
    params:
        job=plan.job("test"),
    script:
        "../scripts/job.py"
