rule figures:
    """Each figure as PDF and PNG, with the CSV behind it."""
    input:
        rules.test.output,
        rules.compare.output if plan.models else [],
    output:
        directory(f"{RESULTS}/figures"),
    log:
        f"{RESULTS}/logs/figures.log",
    conda:
        "../envs/corrnet.yaml"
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
        f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/report.log",
    conda:
        "../envs/corrnet.yaml"
    params:
        job=plan.job("report"),
    script:
        "../scripts/job.py"
