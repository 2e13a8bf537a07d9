import re

from corrnet.analysis.tables import EXPORTS
from corrnet.errors import plain_errors
from corrnet.workflow.plan import Plan, settings_given

with plain_errors():
    plan = Plan(config | settings_given(workflow.config_settings))

RESULTS = plan.folder.as_posix()
FIT_FILES = ["ranking.csv", "regions.csv", "summaries.csv", "summaries.nc"]
DIRECTIONS = ["signal_to_noise", "noise_to_signal"]

# Large jobs on one machine take turns. Only a cluster run has `nodes`.
if workflow.is_main_process and not workflow.nodes and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", plan.local_megabytes)


wildcard_constraints:
    mouse="|".join(map(re.escape, plan.mice)),
    unit="mouse|field",
    direction="|".join(DIRECTIONS),


onstart:
    with plain_errors():
        plan.start(local=workflow.local_exec)
    if workflow.local_exec:
        # Each finished job would add a poll of all waiting inputs every second, for good: with
        # a hundred mice, that takes a core.
        workflow.scheduler.job_rate_limiter = None
    for doubt in plan.doubts:
        logger.warning(f"corrnet: {doubt}")


onsuccess:
    logger.info(f"The results are in {RESULTS}/")
