"""The names of corrnet's files in a results folder, and the parts that they form."""

EXPORTS = (
    "tests",
    "mice",
    "exclusions",
    "verdicts",
    "comparisons",
    "quality",
    "drift",
    "correlogram",
)
TABLE_FILES = (*(f"{name}.csv" for name in EXPORTS), "provenance.json", "analysis.json")
FIT_EXPORTS = ("ranking", "regions", "summaries", "ingredients", "shares", "curves", "published")
FIT_TABLES = (*FIT_EXPORTS, "conclusions", "draws", "recorded", "recorded_curves")
FIT_FILES = (*(f"{name}.csv" for name in FIT_EXPORTS), "summaries.nc", "fit.json")
REPORT = "report.html"
# Figures are listed in a later layer; a test keeps this list the same as theirs.
FIGURE_NAMES = (
    *("correlogram", "same_cells", "one_day", "example", "drift", "decoding", "turnover"),
    *("volatility", "prediction_index", "stability", "periods", "verdict", "exposure"),
    *("cross_lag", "levels", "trial_classes", "groups", "pair_classes", "stimulus_subsets"),
    *("model_correlogram", "model_ranking", "model_regions", "model_summaries"),
    *("model_published", "robustness", "quality"),
)
# Version 0.2.0 also wrote these. They are cleared away when its folder is taken over.
FORMER_FIGURE_NAMES = (
    *("signal_and_noise", "mice", "same_day_index", "same_day_stability"),
    *("same_day_volatility", "same_day_periods"),
)
SUFFIXES = (".png", ".pdf", ".csv")  # of each figure
FIXED_NAMES = (
    *TABLE_FILES,
    *(f"fit/{name}" for name in FIT_FILES),
    REPORT,
    *(f"figures/{name}{suffix}" for name in FIGURE_NAMES for suffix in SUFFIXES),
)
LONE_FIT = "lone-fit"  # the part of a fit that was saved straight into the folder, not into fit/
