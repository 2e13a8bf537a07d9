import re

from corrnet.analysis.tables import EXPORTS
from corrnet.workflow.plan import Plan, plain_errors

with plain_errors():
    plan = Plan(config)

RESULTS = plan.folder.as_posix()
DIRECTIONS = ["signal_to_noise", "noise_to_signal"]


wildcard_constraints:
    mouse="|".join(map(re.escape, plan.mice)),
    unit="mouse|field",
    direction="|".join(DIRECTIONS),


onstart:
    with plain_errors():
        plan.lock()


onsuccess:
    logger.info(f"The results are in {RESULTS}/")
