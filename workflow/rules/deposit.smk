# Download a published zip. Compute nodes often have no network.
use rule read as fetch with:
    input:
        plan.inputs("fetch"),
    output:
        output_of("fetch"),
    log:
        log_of("fetch"),
    localrule: True


# Unpack it.
use rule read as unpack with:
    input:
        plan.inputs("unpack"),
    output:
        output_of("unpack"),
    log:
        log_of("unpack"),


# Infer the deposit's layout and write its sheet; like `survey`, it is a checkpoint.
use rule survey as layout with:
    input:
        plan.inputs("layout"),
    output:
        output_of("layout"),
    log:
        log_of("layout"),
    localrule: False
