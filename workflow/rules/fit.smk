rule search:
    """Simulate one model's scenarios on the recorded inputs, coarse to fine."""
    input:
        plan.files,
        plan.model_files,
    output:
        f"{RESULTS}/steps/search/{{model}}.json",
    log:
        f"{RESULTS}/logs/search/{{model}}.log",
    priority: 1  # the longest jobs start first
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("search"),
        runtime=plan.runtime("search"),
    params:
        job=plan.job("search"),
    script:
        "../scripts/job.py"


rule compare:
    """Rank all scenarios on held-out mice."""
    input:
        tables=expand(rules.search.output, model=plan.models),
    output:
        f"{RESULTS}/fit/fit.json",
        [f"{RESULTS}/fit/{name}" for name in FIT_FILES],
    log:
        f"{RESULTS}/logs/compare.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("compare"),
        runtime=plan.runtime("compare"),
    params:
        job=plan.job("compare"),
    script:
        "../scripts/job.py"
