# Snakemake does not make a missing file again unless it is asked for, so each target names all.
rule correlations:
    input:
        correlations,


rule tables:
    input:
        correlations,
        rules.run_tests.output,


def fit_files(wildcards):
    with plain_errors():
        if not run.models:
            raise InputError("settings: `models` is empty, so there is nothing to fit. Name some.")
    return rules.rank_models.output


rule fit:
    input:
        correlations,
        fit_files,


for paper in N_PARTS:
    size = run.settings.paper_size

    rule:
        name:
            paper
        input:
            correlations,
            rules.run_tests.output,
            f"{RESULTS}/papers/{paper}-{size}/claims.csv",
            figures(f"papers/{paper}-{size}", paper=paper, size=size),
