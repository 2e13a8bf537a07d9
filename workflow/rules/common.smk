import atexit
import gc
import sys

from corrnet.errors import plain_errors
from corrnet.workflow.location import KEY
from corrnet.workflow.plan import Plan, settings_given
from corrnet.workflow.workers import Workers

gc.freeze()  # what has been imported is no garbage, and is slow to scan

# Only a cluster run has `nodes`.
with plain_errors():
    plan = Plan(
        config | settings_given(workflow.config_settings),
        checkpoints,
        is_local=not workflow.nodes,
        is_submitted=not workflow.is_main_process,
    )

RESULTS = plan.folder.root.as_posix()
# Not through the `script` directive, which fails if the interpreter's path has a space.
COMMAND = "{params.program:q} {output:q} {log:q} {threads}"

# Large jobs on one machine take turns.
if plan.is_local and not plan.is_submitted and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", plan.local_megabytes)


def program(wildcards, output):
    """Snakemake does not track a parameter that takes `output`, so another path reruns nothing."""
    python = "python" if workflow.deployment_settings.deployment_method else sys.executable
    return [python, "-P", "-m", "corrnet.workflow", RESULTS]


def use_workers():
    """Hand the jobs to workers. The rules keep their command, so this reruns nothing."""
    workers = Workers(plan.folder.root, workflow.scheduler.global_resources["mem_mb"])
    atexit.register(workers.close)

    def run(input, output, params, wildcards, threads, resources, log, *_):
        workers.run(output[0], log[0], threads, resources.mem_mb, resources.tmpdir)

    for each in workflow.rules:
        if each.shellcmd == COMMAND:
            each.run_func = run


def output_of(rule, steps=f"{RESULTS}/steps"):
    """A job's own output. What users read is put in place through the folder's record instead."""
    return directory(f"{steps}/{rule}/{{item}}/{{key}}")


def log_of(rule, logs=f"{RESULTS}/logs"):
    return f"{logs}/{rule}/{{item}}/{{key}}.log"


wildcard_constraints:
    item="[^/]+",
    key=KEY,


onstart:
    with plain_errors():
        plan.start()
    if plan.is_local:
        # Each finished job would add a poll of all waiting inputs every second, for good: with
        # a hundred mice, that takes a core.
        workflow.scheduler.job_rate_limiter = None
        if not workflow.deployment_settings.deployment_method:
            use_workers()


onsuccess:
    with plain_errors():
        plan.finish()
    logger.info(f"The results are in {RESULTS}/")
