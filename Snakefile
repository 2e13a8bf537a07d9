include: "workflow/Snakefile"


# A default target in an included file does not count, so it is repeated here.
rule default:
    default_target: True
    input:
        rules.all.input,
