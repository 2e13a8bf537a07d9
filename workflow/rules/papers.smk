from corrnet.papers.catalog import N_PARTS

SIZE = plan.settings.paper_size


wildcard_constraints:
    paper="|".join(N_PARTS),
    part=r"\d+",


rule experiment:
    """One part of a paper's experiments. No study enters it, so all studies share it."""
    output:
        f"results/papers/{{paper}}-{SIZE}/seed-{plan.settings.seed}/{{part}}.json",
    log:
        f"results/papers/{{paper}}-{SIZE}/seed-{plan.settings.seed}/{{part}}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("experiment"),
        runtime=plan.runtime("experiment"),
    params:
        job=plan.paper_job("experiment"),
    script:
        "../scripts/job.py"


rule paper:
    """A paper's figures and its table of claims, beside this study."""
    input:
        rules.test.output,
        expand(rules.correlate.output, mouse=plan.mice),
        tables=lambda wildcards: expand(
            rules.experiment.output,
            paper=wildcards.paper,
            part=range(N_PARTS[wildcards.paper][SIZE]),
        ),
    output:
        directory(f"{RESULTS}/papers/{{paper}}-{SIZE}"),
    log:
        f"{RESULTS}/logs/paper/{{paper}}-{SIZE}.log",
    conda:
        "../envs/corrnet.yaml"
    resources:
        mem_mb=plan.memory("paper"),
        runtime=plan.runtime("paper"),
    params:
        job=plan.paper_job("paper"),
    script:
        "../scripts/job.py"


for paper in N_PARTS:

    rule:
        name:
            paper
        input:
            expand(rules.paper.output, paper=paper),
