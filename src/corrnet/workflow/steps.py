"""What each rule's result depends on, so that a change reruns no more than it must."""

from corrnet.settings import BUILT_IN_MODELS, CONTROLS, ESTIMATION, UNTESTED, Settings

BINNING = {"seed", "bins", "min_pairs"}
SUMMARY = ESTIMATION | CONTROLS | BINNING | {"periods", "pool_gaps", "n_halvings"}
VARIANTS = {"robustness", "robustness_distance", "stimulus_subsets"}
FIT = (
    ESTIMATION - {"resampling", "n_resamples"}
    | CONTROLS
    | {"periods", "max_lag", "min_pairs", "fit_effort"}
)
# For each rule, the modules that it runs and the settings that it is given.
STEPS = {
    "correlate": (["analysis.fields"], ESTIMATION | CONTROLS),
    "summarize_mouse": (["analysis.mouse"], SUMMARY | {"max_lag"}),
    "summarize_fields": (["analysis.mouse"], SUMMARY),
    "vary": (["analysis.robustness"], SUMMARY | VARIANTS),
    "pool": (["analysis.pooled"], BINNING | {"n_resamples"}),
    "test": (["analysis.assemble"], set(Settings.model_fields) - UNTESTED),
    "search": (
        ["fit.run", *(f"models.{home.split(':')[0]}" for home in BUILT_IN_MODELS.values())],
        FIT,
    ),
    "compare": (["fit.run"], {"periods"}),
    "figures": (["report.figures"], set()),
    "report": (["report.page"], set()),
}
