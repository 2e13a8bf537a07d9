# Simulate one model's scenarios on the recorded inputs, coarse to fine.
use rule read as simulate_model with:
    input:
        plan.inputs("simulate_model"),
    output:
        output_of("simulate_model"),
    log:
        log_of("simulate_model"),
    priority: 1  # the longest jobs start first


# Rank all scenarios on held-out mice.
use rule read as rank_models with:
    input:
        plan.inputs("rank_models"),
    output:
        output_of("rank_models"),
    log:
        log_of("rank_models"),
