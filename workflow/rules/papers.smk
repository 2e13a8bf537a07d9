from corrnet.workflow.graph import EXPERIMENTS


# One part of a paper's experiments. No study enters it, so all studies share it.
use rule read as experiment with:
    input:
        plan.inputs("experiment"),
    output:
        output_of("experiment", EXPERIMENTS.as_posix()),
    log:
        log_of("experiment", EXPERIMENTS.as_posix()),


# A paper's figures and its table of claims, beside this study.
use rule read as paper with:
    input:
        plan.inputs("paper"),
    output:
        output_of("paper"),
    log:
        log_of("paper"),
