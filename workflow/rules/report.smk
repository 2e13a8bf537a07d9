checkpoint draw:
    """Draw every figure that the data allow; only then is it known which those are."""
    input:
        tables=rules.run_tests.output,
        fit=rules.rank_models.output if run.models else [],
        correlations=correlations,
        key=key("draw"),
    output:
        directory(f"{STEPS}/draw"),
    log:
        f"{LOGS}/draw.log",
    threads: 2  # nothing else is left to run by now
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule figure:
    """One figure as PNG and PDF, with the CSV behind it. A user's own files may lie beside them."""
    input:
        drawn=drawn,
        key=key("figure", *expand("{{folder}}/{{figure}}{suffix}", suffix=SUFFIXES)),
    output:
        report(
            f"{RESULTS}/{{folder}}/{{figure}}.png",
            caption="../report/figure.rst",
            category="Report and figures",
        ),
        f"{RESULTS}/{{folder}}/{{figure}}.pdf",
        f"{RESULTS}/{{folder}}/{{figure}}.csv",
    log:
        f"{LOGS}/figure/{{folder}}/{{figure}}.log",
    localrule: True
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


rule report:
    """The report, as one offline file."""
    input:
        tables=rules.run_tests.output,
        fit=rules.rank_models.output if run.models else [],
        drawn=f"{STEPS}/draw",
        figures=figures("figures"),
        key=key("report"),
    output:
        report(
            f"{RESULTS}/report.html", caption="../report/figure.rst", category="Report and figures"
        ),
    log:
        f"{LOGS}/report.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)
