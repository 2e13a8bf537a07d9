rule figures:
    """Each figure as PDF and PNG, with the CSV behind it."""
    input:
        rules.test.output,
        rules.compare.output if plan.models else [],
    output:
        report(
            directory(f"{RESULTS}/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
        ),
    log:
        f"{RESULTS}/logs/figures.log",
    conda:
        "../envs/corrnet.yaml"
    threads: 2  # nothing else is left to run by now
    resources:
        mem_mb=plan.memory("figures"),
        runtime=plan.runtime("figures"),
    params:
        job=plan.job("figures"),
    script:
        "../scripts/job.py"


rule report:
    """The report, one offline file."""
    input:
        rules.test.output,
        rules.compare.output if plan.models else [],
        rules.figures.output,
    output:
        report(f"{RESULTS}/report.html", caption="../report/page.rst", category="Results"),
    log:
        f"{RESULTS}/logs/report.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("report"),
        runtime=plan.runtime("report"),
    params:
        job=plan.job("report"),
    script:
        "../scripts/job.py"
