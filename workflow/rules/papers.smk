# No study enters an experiment, so all studies share them. The hash is that of the seed and code.
EXPERIMENT = f"results/papers/{{paper}}-{{size}}/{key_of('experiment', run.settings)}/{{part}}"


rule experiment:
    """One part of a paper's experiments."""
    output:
        f"{EXPERIMENT}.json",
    log:
        f"{EXPERIMENT}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)


checkpoint paper:
    """A paper's table of claims and its figures, beside this study."""
    input:
        experiments=experiments,
        tables=rules.run_tests.output,
        key=key("paper", "papers/{paper}-{size}/claims.csv"),
    output:
        f"{RESULTS}/papers/{{paper}}-{{size}}/claims.csv",
        directory(f"{STEPS}/paper/{{paper}}/{{size}}"),
    log:
        f"{LOGS}/paper/{{paper}}/{{size}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    run:
        step(rule, wildcards, input, output, log, resources)
