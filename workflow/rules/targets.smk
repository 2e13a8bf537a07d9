import sys

from corrnet.papers.catalog import N_PARTS

TARGETS = {name: name for name in ("correlations", "tables", "fit", *N_PARTS)}
# A file of the results can be asked for too, by its path.
for path in sys.argv[1:]:
    if name := plan.target_for(path):
        TARGETS[path] = name

for target, name in TARGETS.items():

    rule:
        name:
            target
        input:
            plan.target(name),


rule resume:
    """Nothing but a reason to run, when a killed run has left only its tidying undone."""
    output:
        temp(touch(f"{RESULTS}/steps/resumed")),
    localrule: True
