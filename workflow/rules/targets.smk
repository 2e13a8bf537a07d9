# Snakemake does not make a missing file again unless it is asked for, so each target names all.
rule correlations:
    input:
        correlations,


rule tables:
    input:
        correlations,
        rules.run_tests.output,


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
