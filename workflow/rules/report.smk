# Each figure as PDF and PNG with the CSV behind it, and the report as one offline file.
use rule read as report with:
    input:
        plan.inputs("report"),
    output:
        report(
            output_of("report"),
            patterns=["{figure}.png", "{page}.html"],
            caption="../report/figure.rst",
            category="Report and figures",
        ),
    log:
        log_of("report"),
    threads: 2  # nothing else is left to run by now
