import time
from math import ceil

from corrnet.errors import InputError, plain_errors
from corrnet.io.output import file_name
from corrnet.papers.catalog import N_PARTS
from corrnet.results.names import EXPORTS, FIT_FILES, SUFFIXES
from corrnet.stats.measures import DIRECTIONS
from corrnet.workflow.keys import key_of
from corrnet.workflow.run import DEPOSIT_STATES, SLOW_NODE, Run, item_of

with plain_errors():
    run = Run(config, workflow)

RESULTS = run.root.as_posix()
STEPS = f"{RESULTS}/steps"
LOGS = f"{RESULTS}/logs"
# Any new mouse rewrites the survey. What it decides for the others is in their keys.
SURVEY = ancient(f"{STEPS}/survey.json")


wildcard_constraints:
    mouse="[^/]+",
    field="[^/]+",
    paper="|".join(N_PARTS),
    folder="figures|papers/[^/]+",
    figure="(?!claims)[^/]+",


def after(step, **wildcards):
    """Put off the calling function until a checkpoint has run. In a cluster's job, it has."""
    if workflow.is_main_process:
        step.get(**wildcards)


def mice():
    with plain_errors():
        run.is_writing  # which sets edited results aside, before Snakemake looks at any
    if run.recordings.deposit:
        after(checkpoints.layout)
    with plain_errors():
        return run.recordings.mice


def design():
    after(checkpoints.survey)
    with plain_errors():
        return run.design


def key(name, *results):
    """The input that changes whenever the settings, code or recordings behind a job do."""

    def key_file(wildcards):
        if name not in DEPOSIT_STATES:
            mice() if name in ("read", "survey") else design()
        with plain_errors():
            run.guard([path.format(**wildcards) for path in results])
            return run.key_file(name, *item_of(wildcards))

    return key_file


def each_mouse(path):
    return lambda _: expand(path, mouse=mice())


def recordings(wildcards):
    """A mouse's files, but for those with braces or a future date, over which Snakemake fails."""
    files = run.recordings.files(wildcards.mouse) if wildcards.mouse in mice() else []
    usable = (x for x in files if "{" not in str(x) and x.stat().st_mtime < time.time())
    return [ancient(path.as_posix()) for path in usable]


def correlations(wildcards):
    """Those of the job's mouse, or of all mice."""
    own = [wildcards.mouse] if wildcards.get("mouse") else mice()
    return [
        f"{RESULTS}/correlations/{mouse}/{file_name(row['field'])}.nc"
        for mouse in own
        for row in mice()[mouse]
    ]


def field_summaries(wildcards):
    own = [mouse for mouse, rows in mice().items() if design().needs_fields(len(rows))]
    return expand(f"{STEPS}/summarize_fields/{{mouse}}.json", mouse=own)


def fit_files(wildcards):
    with plain_errors():
        if not run.models:
            raise InputError("settings: `models` is empty, so there is nothing to fit. Name some.")
    return rules.rank_models.output


def experiments(wildcards):
    parts = range(N_PARTS[wildcards.paper][wildcards.size])
    return expand(f"{EXPERIMENT}.json", part=parts, **wildcards)


def drawn_in(folder):
    """Where the figures of a folder of the results are drawn."""
    return f"{STEPS}/" + (
        "draw" if folder == "figures" else f"paper/{folder[7:].replace('-', '/')}"
    )


def drawn(wildcards):
    return drawn_in(wildcards.folder)


def figures(folder, **paper):
    """The files of every figure that was drawn for a folder."""

    def files(wildcards):
        after(checkpoints.paper if paper else checkpoints.draw, **paper)
        names = sorted(path.stem for path in Path(drawn_in(folder)).glob("*.png"))
        return expand(f"{RESULTS}/{folder}/{{name}}{{suffix}}", name=names, suffix=SUFFIXES)

    return files


def memory(wildcards, attempt, rulename):
    """In megabytes. Each retry asks for half as much again."""
    return ceil(run.cost(rulename, *item_of(wildcards)).memory / 1e6 * 1.5 ** (attempt - 1))


def runtime(wildcards, attempt, rulename):
    """In minutes. Each retry asks for twice as long."""
    seconds = run.cost(rulename, *item_of(wildcards)).seconds
    return ceil(seconds / 60 * SLOW_NODE * 2 ** (attempt - 1))


def step(*job):
    """Call the function of `corrnet.workflow.steps` that has the rule's name, in a warm worker."""
    try:
        run.call(*job)
    except InputError as error:
        raise WorkflowError(f"corrnet: {error}") from None


onsuccess:
    with plain_errors():
        run.finish()
    logger.info(f"The results are in {RESULTS}/")
