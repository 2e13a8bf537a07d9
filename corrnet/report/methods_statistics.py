"""The methods' account of each statistic. One that gave no value in this study is not described."""

from collections.abc import Iterator

from corrnet.presenting.rows import where
from corrnet.presenting.words import confidence, counted, extent, joined
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.controls import RESPONSIVE_ALPHA
from corrnet.stats.decay import MIN_ERRORS
from corrnet.stats.decoding import MAX_SIZE, N_FOLDS, SHRINKAGE
from corrnet.stats.drift import DRIFTING, HALVINGS
from corrnet.stats.turnover import FALSE_POSITIVES
from corrnet.stats.verdict import GROWTH_CHARGE, MARGIN

DRIFT_MEASURES = {
    "tuning_curve": "each neuron's tuning curve (averaged over neurons)",
    "population_vector": "each stimulus's population vector (averaged over stimuli)",
    "representational_similarity": "the matrix of correlations between stimuli "
    "(representational similarity)",
}
DIFFERENCES = (
    "NC taken from the differences between successive repeats of a stimulus, so that tuning that "
    "changed slowly within a session could not pose as NC"
)


def has(analysis: Analysis, *statistics: str) -> bool:
    """Whether any mouse has a value of any of these statistics in the main analysis."""
    values = analysis.mice
    own = values[values["statistic"].isin(statistics)]
    return bool(where(own, control="none")["value"].count())


def one_day(analysis: Analysis) -> Iterator[str]:
    """The means, and NC against SC and against distance."""
    names = {"mean_signal_correlation": "SC", "mean_noise_correlation": "NC"}
    if means := [words for name, words in names.items() if has(analysis, name)]:
        yield f"We averaged {joined(means)} over pairs."
    names = {
        "signal_noise_correlation": "the correlation of SC with NC without measurement noise "
        "(the correlogram on one day; only where both varied by over twice what chance gives)",
        "noise_distance_slope": "the least-squares slope of NC against the distance between the "
        "two neurons",
    }
    if relations := [words for name, words in names.items() if has(analysis, name)]:
        yield (
            f"Over pairs we took {joined(relations)}, after subtracting each field's own means on "
            "each day."
        )


def drift(analysis: Analysis) -> Iterator[str]:
    """The similarity of two days, its rate of loss, turnover, and the pairs that changed."""
    lag = min(analysis.settings.max_lag, analysis.tables["fields"]["days"].map(len).max() - 1)
    reach = "successive sessions" if lag == 1 else f"days up to {lag} sessions apart"
    measured = set(analysis.tables["drift"].dropna(subset="correlation")["measure"])
    if measures := [words for name, words in DRIFT_MEASURES.items() if name in measured]:
        yield (
            f"For {reach}, we correlated {joined(measures)} between half of the trials of one "
            f"day and half of the other's, over {counted(HALVINGS, 'halving')}. The ceiling was "
            "the same correlation between the halves of one day, for the same neurons."
        )
    if has(analysis, *(f"retained_{name}" for name in DRIFTING)):
        also = " SC and NC were treated alike, over pairs."
        yield (
            "The share retained was the correlation across two days over the geometric mean of "
            "their ceilings, and we left out days whose ceiling was within about "
            f"{MIN_ERRORS} standard errors of zero."
            f"{also * has(analysis, 'retained_signal', 'retained_noise')}"
        )
    if has(analysis, *(f"drift_rate_{name}" for name in DRIFTING)):
        yield (
            "The drift rate was the share lost per day: the slope against the days between, "
            "weighted by the ceiling, with an intercept for each field."
        )
    if has(analysis, *(f"decay_constant_{name}" for name in DRIFTING)):
        yield (
            "An exponential through the same values gave a decay constant, and the half-life was "
            "ln 2 over the mean constant. It describes what survived the first interval."
        )
    if has(analysis, "turnover"):
        yield (
            "A cell was tuned in the early or late half of a session if its responses differed "
            f"between stimuli (ANOVA, p < {RESPONSIVE_ALPHA:g}). Turnover was the share of tuned "
            "cells lost across two successive sessions, less the share lost between the halves of "
            "one."
        )
    if has(analysis, "changed_pairs_signal", "changed_pairs_noise"):
        yield (
            "A pair counted as changed if the difference of its SC or NC across sessions exceeded "
            f"{1 - FALSE_POSITIVES:.0%} of the equally noisy differences within sessions; we "
            f"subtracted the {FALSE_POSITIVES:.0%} expected by chance."
        )
    if analysis.tables["volatility"].query("gap > 0")["spearman"].count():
        yield (
            "Volatility was assessed, as published, by the Spearman correlation of SC or NC over "
            f"pairs between {reach}."
        )


def decoding(analysis: Analysis) -> Iterator[str]:
    """The decoder, on its own day and on others."""
    if not has(analysis, "decoding_accuracy"):
        return
    is_large = analysis.tables["fields"].eval("n_stimuli * n_trials").max() > MAX_SIZE
    is_capped = is_large and analysis.tables["quality"]["n_seen"].max() > MAX_SIZE
    cap = f", and at most {MAX_SIZE:,} cells were used where a day had more trials than that"
    yield (
        "We decoded the stimulus from single trials by linear discriminant analysis with a "
        f"shrinkage of {SHRINKAGE:g}, cross-validated over up to {N_FOLDS} blocks of successive "
        "repeats. Within a field, every stimulus and day had equally many trials"
        f"{cap * int(is_capped)}. Scaling came from the "
        "training trials alone, and a field's responses were replaced by their square roots if "
        "none was negative. We report accuracy minus chance. The gain from removing noise "
        "correlations was the accuracy after shuffling each cell's trials separately, minus that "
        "after shuffling all cells' trials together."
    )
    if analysis.settings.regress or analysis.settings.responsive_only:
        yield "Decoding used the responses before any regression or choice of responsive neurons."
    if has(analysis, "retained_decoding"):
        yield (
            "A decoder trained on one day was also tested on others, with the cells seen on both; "
            "its ceiling was its accuracy with those cells on the training day."
        )
    if has(analysis, "decoding_decay"):
        yield "Its decay was the share of the ceiling above chance that it lost per day."


def published(analysis: Analysis) -> Iterator[str]:
    """The prediction index and the stability slope, with their shuffles and same-day control."""
    settings = analysis.settings
    if not has(analysis, "prediction_index", "stability_spearman"):
        return
    bins = (
        f"into {settings.bins} quantile bins"
        if isinstance(settings.bins, int)
        else "at the edges " + ", ".join(f"{edge:g}" for edge in settings.bins)
    ).replace("-", "\N{MINUS SIGN}")
    yield f"Pairs were binned by their correlations in each interval's first session, {bins}."
    if has(analysis, "prediction_index"):
        yield (
            "Within each NC bin, the prediction index was the change over the interval in the "
            "difference of mean NC between the highest and lowest SC subgroups; we took the "
            f"outermost subgroups with at least {settings.min_pairs} pairs, and averaged the index "
            "over bins."
        )
    if has(analysis, "stability_spearman"):
        yield "Stability was the Spearman correlation of NC between the sessions in each SC bin."
    if has(analysis, "stability_slope"):
        yield (
            "The stability slope was fitted against the bins' mean SC, over all bins and over the "
            "non-negative ones."
        )
    yield (
        "The same was computed with SC and NC swapped. As controls we permuted the predictor's bin "
        "labels over pairs, as published, and each neuron's trials within each stimulus."
    )
    if has(analysis, "excess_prediction_index", "excess_stability_spearman"):
        yield (
            "Measurement noise alone can make these statistics positive. As a same-day control, "
            "each was therefore computed from half of a day's trials to half of the next "
            "session's, and again to the other half of the same day, with equally many trials. "
            "The value across days minus the value within a day (the excess) was averaged over "
            f"{counted(settings.n_halvings, 'halving')}."
        )


def correlogram(analysis: Analysis) -> Iterator[str]:
    """The correlogram, and the weights that are read from the same covariances."""
    has_curves = analysis.tables["correlogram"].query("shift != 0")["correlation"].count()
    if has_curves:
        yield (
            "The correlogram was the correlation, over pairs, of SC and NC on one day with SC and "
            "NC on the same or a later day, against the days between."
        )
    if has(analysis, "cross_lag"):
        yield (
            "Cross-lag weights were the standardised coefficients from regressing the next "
            "session's SC and NC on the present ones, over pairs; backward weights reversed the "
            "days."
        )
    elif not has_curves:
        return
    yield (
        "For this, tuning was always the mean response. Within each half of a day's trials, we "
        "removed each neuron's linear trend, took NC from the residuals, and took SC between one "
        "neuron's tuning in the first quarter and the other's in the second, so that shared noise "
        "could not pose as shared tuning. A neuron that did not vary in some half was left out on "
        "that day. Measurement noise was taken out by using only covariances between opposite "
        "halves, within a day and across days alike, averaged over "
        f"{counted(analysis.settings.n_halvings, 'halving')}."
    )
    if analysis.settings.successive_noise:
        yield f"We did this with {DIFFERENCES}."
    if analysis.settings.zscore_noise:
        yield "Residuals were not z-scored within stimuli for this."
    if has(analysis, "cross_lag_persistent"):
        yield (
            "Persistent weights used only what two earlier sessions shared, so that artefacts of "
            "a single day dropped out."
        )


def verdict(analysis: Analysis) -> Iterator[str]:
    """Which mice were usable and, if they were enough, the rule that was applied."""
    rows = where(analysis.tables["verdicts"], control="none")
    if rows.empty:
        return
    whole = where(rows, group="all")
    by_period = ", depending on the period" * (whole["n_usable"].nunique() > 1)
    mice = counted(analysis.tables["fields"]["mouse"].nunique(), "mouse")
    yield (
        "A mouse was usable if the noise-free variances of its SC and NC over pairs were all more "
        "than twice what chance would give. This held for "
        f"{extent(whole['n_usable'])} of {mice}{by_period}. A verdict on whether one correlation "
        f"leads the other needed at least {MIN_MICE} usable mice, and at least half of those "
        "recorded in the period."
    )
    if (rows["verdict"] == "undetermined").all():
        yield "There were too few, so the verdict was undetermined."
    else:
        yield from _rule(confidence(rows["level"].max()))


def _rule(level: str) -> Iterator[str]:
    allowance = "" if level == "95%" else " (95%, Bonferroni-corrected for the number of verdicts)"
    yield (
        "It used the correlogram without a shared gain: each trial's z-scored residuals were "
        "projected off its stimulus's population vector, and the correlation that this projection "
        "would leave after a shuffle of each neuron's trials was put back. A mouse's covariances "
        "were added over its fields and intervals before any ratio was taken. With 0 and 1 for two "
        "successive sessions, let x = r(SC₀, NC₁), y = r(NC₀, SC₁), a = r(SC₀, SC₁), "
        "b = r(NC₀, NC₁), c = r(SC, NC) in each session, and s = √(1 - c²). The link was "
        "(x - c₁a)/s₁ for SC → NC, and (y - c₀a)/s₀ for NC → SC. For SC → NC, the two arrows of "
        "time were (x - c₁a)/s₁ - (y - c₀a)/s₀ and (x - c₀b)/s₀ - (y - c₁b)/s₁, and the leads were "
        "x - c₀ and x - c₁. Over three successive sessions, r(SC₀, NC₁) + r(SC₁, NC₂) - "
        "r(SC₀, NC₂) - c₁ measured how far one interval's change in SC foretold the next one's "
        "change in NC. NC → SC swapped the roles."
    ).replace(" - ", " \N{MINUS SIGN} ")
    yield (
        f"We asked three questions, each of the {level} t-intervals over usable mice{allowance}. "
        f"First, was the link above {MARGIN:g}? If not, the verdict was “none”. Second, were both "
        f"arrows above {MARGIN:g}, also after a deduction for growth, and after that deduction "
        "without any one interval, where there were several? If not, it was “coupled”. The "
        f"deduction was {GROWTH_CHARGE} times the log growth of the noise-free SD of NC (of SC for "
        "NC → SC) over an interval, taken at the lower end of its 95% confidence interval over "
        "mice, if that was positive. Third, were both leads and the measure of successive changes "
        "above 0? If so, the verdict was “directional”, and otherwise “asymmetric”, which is the "
        "most that two sessions can give."
    )
