import re

from corrnet.analysis.tables import EXPORTS
from corrnet.errors import plain_errors
from corrnet.workflow.plan import Plan

with plain_errors():
    plan = Plan(config)

RESULTS = plan.folder.as_posix()
FIT_FILES = ["ranking.csv", "regions.csv", "summaries.csv", "summaries.nc"]
DIRECTIONS = ["signal_to_noise", "noise_to_signal"]


wildcard_constraints:
    mouse="|".join(map(re.escape, plan.mice)),
    unit="mouse|field",
    direction="|".join(DIRECTIONS),


onstart:
    with plain_errors():
        plan.start(workflow)
    for doubt in plan.doubts:
        logger.warning(f"corrnet: {doubt}")


onsuccess:
    logger.info(f"The results are in {RESULTS}/")
