"""Every statistic that is computed for each mouse. The analysis and the report loop over these.

To add one, write its function in a file of its own, and give it a record here.
"""

from math import comb
from typing import NamedTuple

from corrnet.settings import CONTROLS
from corrnet.stats.cells import match_values, reliability_values
from corrnet.stats.cross_lag import cross_lag_values
from corrnet.stats.decay import MIN_SESSIONS
from corrnet.stats.decoding import decoding_values
from corrnet.stats.drift import (
    DRIFT_MEASURES,
    DRIFTING,
    MIN_NEURONS,
    correlation_drift_values,
    drift_rate_values,
)
from corrnet.stats.exposure import exposure_values
from corrnet.stats.one_day import one_day_values, relation_values
from corrnet.stats.published import published_values
from corrnet.stats.same_day import same_day_values
from corrnet.stats.sessions import WITHIN, within_session_values
from corrnet.stats.subject import Values
from corrnet.stats.turnover import changed_pairs_values, turnover_values
from corrnet.stats.verdict import USABLE_ERRORS

OF_CORRELOGRAM = frozenset({"successive_noise", "confirmed_only"})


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
    question: str = ""  # statistics that answer the same one are corrected together
    half_life_of: str = ""  # the decay constant, from whose interval this one's follows


class Needs(NamedTuple):
    """The least that a field must have to answer a question; `corrnet check` goes by it."""

    sessions: int = 1
    stimuli: int = 3  # over two, every signal correlation is ±1
    pairs: int = 1  # of active cells


PUBLISHED = {
    "prediction_index": "Prediction index",
    "stability_slope": "Stability slope",
    "stability_spearman": "Stability",
}
EXPOSURE = {
    "exposure": "Exposure score",
    "exposure_imbalance": "Stronger tuning within the exposed stimuli than the withheld",
}
HEADLINES = {
    *("mean_signal_correlation", "mean_noise_correlation", "signal_noise_correlation"),
    *("drift_rate_population_vector", "decoding_accuracy"),
}
RATES = {name: f"drift_rate_{name}" for name in DRIFTING} | {"decoding": "decoding_decay"}
ONE_DAY, DRIFT, SESSIONS, DECODING = "one day", "drift", "between sessions", "decoding"
VERDICT, LEAD = "verdict", "lead"
NEEDS = {
    ONE_DAY: Needs(),
    DRIFT: Needs(MIN_SESSIONS, pairs=comb(MIN_NEURONS, 2)),
    DECODING: Needs(stimuli=2),
    # With fewer pairs, no agreement of halves could be beyond chance.
    VERDICT: Needs(2, pairs=USABLE_ERRORS**2 + 1),
    LEAD: Needs(3),
}
FROM_HALVES = OF_CORRELOGRAM | {"resampling"}
# For a statistic that is repeated only where the study is split, by `compare` or `trial_classes`.
ANY_CONTROL = FROM_HALVES | {"bins", *CONTROLS}
NOT_OF_DRIFT = ANY_CONTROL - {"regress", "responsive_only", "min_distance"}


def _published(name: str, label: str) -> Statistic:
    # Measurement noise alone makes these positive.
    options = {"has_shuffles": True, "is_evidence": False, "has_own_section": True}
    return Statistic(name, label, published_values, **options)  # type: ignore[arg-type]


def _same_day(name: str, label: str, *, is_tested: bool) -> Statistic:
    return Statistic(
        name, label, same_day_values, is_tested, independent_of=FROM_HALVES, has_own_section=True
    )


def _cross_lag(name: str, label: str, *, is_tested: bool = True) -> Statistic:
    return Statistic(
        name,
        label,
        cross_lag_values,
        is_tested,
        independent_of=frozenset({"resampling", "bins", "confirmed_only"}),
        has_own_section=True,
        question="cross-lag weights",
    )


def _records(
    values: Values, question: str, labels: dict[str, str], ignored: frozenset[str] = ANY_CONTROL
) -> list[Statistic]:
    """Records by their names and labels. Those without a `question` are described, not tested."""
    return [
        Statistic(
            name,
            label,
            values,
            bool(question),
            independent_of=ignored,
            has_own_section=True,
            is_headline=name in HEADLINES,
            question=question,
        )
        for name, label in labels.items()
    ]


def _decay(
    values: Values, name: str, words: str, ignored: frozenset[str] = ANY_CONTROL
) -> list[Statistic]:
    constant = f"decay_constant_{name}"
    labels = {
        DRIFT: {RATES[name]: f"Decay of {words} (share of the ceiling a day)"},
        SESSIONS: {f"session_loss_{name}": f"Loss of {words} between successive sessions"},
        "": {
            f"retained_{name}": f"Share of the ceiling retained, {words}",
            constant: f"Decay constant of {words} (per day)",
            f"half_life_{name}": f"Half-life of {words} (days)",
        },
    }
    *records, half_life = (
        record for each in labels.items() for record in _records(values, *each, ignored)
    )
    return [*records, half_life._replace(half_life_of=constant)]


RECORDS = (
    *_records(
        one_day_values,
        ONE_DAY,
        {
            "mean_signal_correlation": "Mean signal correlation (SC)",
            "mean_noise_correlation": "Mean noise correlation (NC)",
            "noise_distance_slope": "Slope of NC against distance",
        },
        OF_CORRELOGRAM | {"bins"},
    ),
    *_records(
        relation_values,
        ONE_DAY,
        {
            "signal_noise_correlation": "Correlation of SC with NC",
            "noise_correlation_sd": "SD of NC over pairs",
        },
        FROM_HALVES | {"bins"},
    ),
    *_records(
        one_day_values,
        "",
        {
            "noise_by_signal": "Mean NC in a bin of SC",
            "signal_in_bin": "Mean SC in that bin",
            "noise_by_distance": "Mean NC in a bin of distance",
            "distance_in_bin": "Mean distance in that bin",
        },
    ),
    *_records(reliability_values, "reliability", {"tuning_reliability": "Reliability of tuning"}),
    *(
        record
        for name, words in DRIFTING.items()
        for record in (
            _decay(drift_rate_values, name, words, NOT_OF_DRIFT - {"confirmed_only"})
            if name in DRIFT_MEASURES
            else _decay(correlation_drift_values, name, words, NOT_OF_DRIFT)
        )
    ),
    *_records(
        within_session_values,
        "within a session",
        {f"within_session_loss_{x}": f"Loss of {DRIFTING[x]} within a session" for x in WITHIN},
    ),
    *_records(
        match_values,
        "",
        {
            "confirmed_share": "Share of matches that noise confirms",
            "wrong_matches_at_most": "Upper bound on the share of wrong matches",
        },
    ),
    *_records(turnover_values, SESSIONS, {"turnover": "Turnover of tuned cells, beyond a retest"}),
    *_records(
        turnover_values,
        "",
        {
            "turnover_across_days": "Tuned cells lost by the next session",
            "turnover_same_day": "Tuned cells lost in a retest",
            "tuned_share": "Share of cells that are tuned",
        },
    ),
    *_records(
        changed_pairs_values,
        SESSIONS,
        {
            "changed_pairs_signal": "Pairs whose SC changed, beyond noise",
            "changed_pairs_noise": "Pairs whose NC changed, beyond noise",
        },
    ),
    *_records(
        decoding_values,
        DECODING,
        {
            "decoding_accuracy": "Decoding accuracy above chance, retrained each day",
            "decoding_shuffle_gain": "Accuracy gained by shuffling noise correlations away",
        },
    ),
    *_records(
        decoding_values,
        "",
        {
            "decoding_chance": "Accuracy by chance",
            "decoding_by_gap": "Accuracy across days",
            "decoding_ceiling": "Accuracy of the same cells on the training day",
        },
    ),
    *_decay(decoding_values, "decoding", "decoding accuracy"),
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
    *(
        Statistic(
            name,
            label,
            exposure_values,
            independent_of=FROM_HALVES | {"bins"},
            has_own_section=True,
        )
        for name, label in EXPOSURE.items()
    ),
)
# These are given every neuron at once. Any other function sees a large field's blocks as fields.
OF_WHOLE_FIELDS = {
    *(drift_rate_values, correlation_drift_values, turnover_values, decoding_values),
    *(within_session_values, match_values),
    *(cross_lag_values, relation_values, reliability_values),
}
STATISTICS = {record.name: record for record in RECORDS}
