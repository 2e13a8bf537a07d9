"""Every statistic that is computed for each mouse. The analysis and the report loop over these.

To add one, write its function in a file of its own, and give it a record here.
"""

from typing import Any, NamedTuple

from corrnet.settings import CONTROLS
from corrnet.stats.changed_pairs import changed_pairs_values
from corrnet.stats.cross_lag import cross_lag_values
from corrnet.stats.decoding import decoding_values
from corrnet.stats.drift_rate import DRIFTING, drift_rate_values
from corrnet.stats.exposure import exposure_values
from corrnet.stats.one_day import one_day_values
from corrnet.stats.published import published_values
from corrnet.stats.same_day import same_day_values
from corrnet.stats.turnover import turnover_values
from corrnet.stats.unit import Values

OF_CORRELOGRAM = frozenset({"successive_noise"})


class Statistic(NamedTuple):
    """A statistic: its names, its function, and how it is tested."""

    name: str  # as in the column `statistic` of the tables
    label: str  # as the report calls it
    values: Values  # one function may give several statistics
    is_tested: bool = True  # against zero, and between periods, directions and groups
    has_shuffles: bool = False  # tested against its label and trial shuffles too
    is_evidence: bool = True  # zero if there is no effect, so a significant test earns a star
    independent_of: frozenset[str] = OF_CORRELOGRAM  # a control that changes only these skips it
    has_own_section: bool = False  # otherwise the report lists it under further statistics
    is_headline: bool = False  # shown when an analysis is printed


PUBLISHED = {
    "prediction_index": "Prediction index",
    "stability_slope": "Stability slope",
    "stability_spearman": "Stability",
}
HEADLINES = {"drift_rate_population_vector", "decoding_accuracy"}
FROM_HALVES = OF_CORRELOGRAM | {"resampling"}
# For a statistic that is repeated only where the study is split, by `compare` or `trial_classes`.
ANY_CONTROL = FROM_HALVES | {"bins", *CONTROLS}


def _published(name: str, label: str) -> Statistic:
    # Measurement noise alone makes these positive.
    options = {"has_shuffles": True, "is_evidence": False, "has_own_section": True}
    return Statistic(name, label, published_values, **options)  # type: ignore[arg-type]


def _same_day(name: str, label: str, *, is_tested: bool) -> Statistic:
    return Statistic(
        name, label, same_day_values, is_tested, independent_of=FROM_HALVES, has_own_section=True
    )


def _cross_lag(name: str, label: str, *, is_tested: bool = True) -> Statistic:
    ignored = frozenset({"resampling", "bins"})
    return Statistic(
        name, label, cross_lag_values, is_tested, independent_of=ignored, has_own_section=True
    )


def _one_day(name: str, label: str, **options: Any) -> Statistic:
    ignored = OF_CORRELOGRAM | {"bins"}
    return Statistic(
        name, label, one_day_values, independent_of=ignored, has_own_section=True, **options
    )


def _once(values: Values, tested: dict[str, str], described: dict[str, str]) -> list[Statistic]:
    """Records that no robustness control repeats, by their names and labels."""
    return [
        Statistic(
            name,
            label,
            values,
            name in tested,
            independent_of=ANY_CONTROL,
            has_own_section=True,
            is_headline=name in HEADLINES,
        )
        for name, label in (tested | described).items()
    ]


def _decay(values: Values, name: str, words: str, rate: str) -> list[Statistic]:
    tested = {
        rate: f"Decay of {words} (share of the ceiling a day)",
        f"session_loss_{name}": f"Loss of {words} in one interval (share of the ceiling)",
    }
    described = {
        f"retained_{name}": f"Share of the ceiling retained, {words}",
        f"decay_constant_{name}": f"Decay constant of {words} (per day)",
        f"half_life_{name}": f"Half-life of {words} (days)",
    }
    return _once(values, tested, described)


RECORDS = (
    _one_day("mean_signal_correlation", "Mean signal correlation (SC)", is_headline=True),
    _one_day("mean_noise_correlation", "Mean noise correlation (NC)", is_headline=True),
    _one_day("signal_noise_correlation", "Correlation of SC with NC", is_headline=True),
    _one_day("noise_distance_slope", "Slope of NC against distance"),
    _one_day("noise_by_signal", "Mean NC in a bin of SC", is_tested=False),
    _one_day("signal_in_bin", "Mean SC in that bin", is_tested=False),
    _one_day("noise_by_distance", "Mean NC in a bin of distance", is_tested=False),
    _one_day("distance_in_bin", "Mean distance in that bin", is_tested=False),
    *(
        record
        for name, words in DRIFTING.items()
        for record in _decay(drift_rate_values, name, words, f"drift_rate_{name}")
    ),
    *_once(
        turnover_values,
        {"turnover": "Turnover of tuned cells, beyond a retest"},
        {
            "turnover_across_days": "Tuned cells lost by the next session",
            "turnover_same_day": "Tuned cells lost in a retest",
            "tuned_share": "Share of cells that are tuned",
        },
    ),
    *_once(
        changed_pairs_values,
        {
            "changed_pairs_signal": "Pairs whose SC changed, beyond noise",
            "changed_pairs_noise": "Pairs whose NC changed, beyond noise",
        },
        {},
    ),
    *_once(
        decoding_values,
        {
            "decoding_accuracy": "Decoding accuracy above chance, retrained each day",
            "decoding_shuffle_gain": "Accuracy gained by shuffling noise correlations away",
        },
        {
            "decoding_chance": "Accuracy by chance",
            "decoding_by_gap": "Accuracy across days",
            "decoding_ceiling": "Accuracy of the same cells on the training day",
        },
    ),
    *_decay(decoding_values, "decoding", "decoding accuracy", "decoding_decay"),
    *(_published(name, label) for name, label in PUBLISHED.items()),
    Statistic(
        "predictor_mean", "Mean predictor", published_values, is_tested=False, has_own_section=True
    ),
    *(
        _same_day(f"{kind}_{name}", f"{words} {label.lower()}", is_tested=kind == "excess")
        for kind, words in {
            "next_day": "Next-day",
            "same_day": "Same-day",
            "excess": "Excess",
        }.items()
        for name, label in PUBLISHED.items()
    ),
    _cross_lag("cross_lag", "Forward weight"),
    _cross_lag("cross_lag_backward", "Backward weight"),
    _cross_lag("cross_lag_arrow", "Arrow (forward less backward)"),
    _cross_lag("cross_lag_persistent", "Persistent weight"),
    _cross_lag("signal_shift", "Shift from a trend in the signal", is_tested=False),
    _cross_lag("alignment_shift", "Shift from a trend in alignment", is_tested=False),
    _cross_lag("half_agreement", "Agreement of halves", is_tested=False),
    Statistic(
        "exposure",
        "Exposure score",
        exposure_values,
        independent_of=FROM_HALVES | {"bins"},
        has_own_section=True,
    ),
)
# These are given every neuron at once. Any other function sees a large field's blocks as fields.
OF_WHOLE_FIELDS = {drift_rate_values, turnover_values, decoding_values, cross_lag_values}
STATISTICS = {record.name: record for record in RECORDS}
