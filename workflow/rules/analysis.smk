# One mouse's signal and noise correlations.
use rule read as correlate with:
    input:
        plan.inputs("correlate"),
    output:
        output_of("correlate"),
    log:
        log_of("correlate"),


# One mouse's values, exclusions and histograms.
use rule read as summarize_mouse with:
    input:
        plan.inputs("summarize_mouse"),
    output:
        output_of("summarize_mouse"),
    log:
        log_of("summarize_mouse"),


# Each field's values, where there are too few mice to test over mice.
use rule read as summarize_fields with:
    input:
        plan.inputs("summarize_fields"),
    output:
        output_of("summarize_fields"),
    log:
        log_of("summarize_fields"),


# One mouse's headline statistics under each control, pair class and stimulus subset.
use rule read as robustness with:
    input:
        plan.inputs("robustness"),
    output:
        output_of("robustness"),
    log:
        log_of("robustness"),


# The published bootstraps and shuffles of all pairs.
use rule read as pool_pairs with:
    input:
        plan.inputs("pool_pairs"),
    output:
        output_of("pool_pairs"),
    log:
        log_of("pool_pairs"),


# Every test, and the tables.
use rule read as run_tests with:
    input:
        plan.inputs("run_tests"),
    output:
        report(
            output_of("run_tests"),
            patterns=["{table}.csv"],
            caption="../report/table.rst",
            category="Tables",
        ),
    log:
        log_of("run_tests"),
