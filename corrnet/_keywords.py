"""The options as keywords, for editors and type checkers. `make reference` writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

from corrnet.settings import Deposit, Exposure, Reading, Synthetic


class RecordingKeywords(TypedDict, total=False):
    n_neurons: int
    n_stimuli: int
    n_trials: int
    days: Sequence[float]
    tuning_drift: float
    loading_drift: float
    pull: float
    noise: float
    skew: float
    active_share: float
    gain: float
    lost: float
    alignment: float
    event_rate: float
    missing_trials: float
    within_day_drift: float
    mismatched: float
    signal_growth: float
    signal_variation: float
    excitability: float
    state: float
    state_growth: float
    carry_over: float
    neuropil: float


class SyntheticKeywords(RecordingKeywords, total=False):
    n_mice: int
    fields_per_mouse: int
    total_neurons: int | None


class ExposureKeywords(TypedDict, total=False):
    exposed: float | Sequence[str | float]
    withheld: float | Sequence[str | float]
    swapped: float | Sequence[str | float]


class ReadingKeywords(TypedDict, total=False):
    variable: str | None
    axes: Sequence[str]
    days: Sequence[float]
    rate: float | None
    times: str | None
    times_column: str | None
    trials: str | None
    frames: str | None
    time_column: str | None
    frame_column: str | None
    direction_column: str | None
    speed_column: str | None
    min_likelihood: float | None
    max_lost: float
    stimulus: Sequence[str]
    stimulus_bins: int | Sequence[float]
    stimulus_range: Sequence[float] | None
    repeat_column: str | None
    by_direction: bool
    min_speed: float
    stimuli: float | Sequence[str | float]
    exclude_stimuli: float | Sequence[str | float]
    part: int | None
    trials_count_from: Literal["session", "run"] | None
    onset: str | None
    covariates: Sequence[str]
    unit: Literal["frames", "seconds", "milliseconds"] | None
    first_frame: int | None
    window: Sequence[float] | None
    baseline: Sequence[float] | None
    window_unit: Literal["frames", "seconds"] | None
    time_course: bool
    dff: bool
    neuropil: float | None
    neuropil_variable: str | None
    positions: str | None
    match: str | None
    match_column: str | int | None
    match_variable: str | None
    match_base: int | None
    match_among: Literal["all", "accepted"] | None
    match_threshold: float | None
    id_column: str | None


class DepositKeywords(TypedDict, total=False):
    doi: str | None
    address: str
    path: str | None
    sha256: str | None
    attempts: int
    timeout: float
    days: Sequence[float]
    n_stimuli: int | None
    n_trials: int | None
    n_mice: int | None
    n_fields: int | None
    n_neurons: int | None


class FitKeywords(TypedDict, total=False):
    fields: str | PathLike[str] | None
    name: str | None
    seed: int
    center: Literal["auto", "median", "mean"]
    own_center: Literal["auto", "median", "mean"]
    resampling: Literal["halves", "bootstrap", "none"]
    n_resamples: int
    min_active_trials: int
    duplicate_threshold: float | None
    block_size: int
    bins: int | Sequence[float]
    min_pairs: int
    max_lag: int
    periods: Mapping[str, Sequence[float]]
    pool_gaps: bool
    n_halvings: int
    regress: Sequence[str]
    min_distance: float
    responsive_only: bool
    confirmed_only: bool
    keep_trials: str | None
    remapping: bool
    noise_stimuli: float | Sequence[str | float]
    zscore_noise: bool
    successive_noise: bool
    compare: Sequence[str]
    trial_classes: Mapping[str, str]
    stimulus_subsets: Mapping[str, float | Sequence[str | float]]
    exposure: Exposure | ExposureKeywords
    pair_label: str | None
    pair_class: Sequence[str | float] | None
    robustness: bool
    robustness_distance: float
    fit_effort: float
    paper_size: Literal["quick", "full"]
    memory_limit: float | None
    reading: Reading | ReadingKeywords
    deposit: Deposit | DepositKeywords
    synthetic: Synthetic | SyntheticKeywords


class SettingsKeywords(FitKeywords, total=False):
    models: Sequence[str]


class SplitKeywords(TypedDict, total=False):
    rule: Literal[
        "split",
        "force",
        "ideal_observer",
        "olms",
        "predictive_coding",
        "associative_memory",
        "bayesian",
        "continuous",
    ]
    constrained: bool
    n_outputs: int
    n_units: int
    n_dimensions: int
    gain: float
    tau: float
    noise: float
    feedback: float
    feedback_form: Literal["random", "decoder"]
    feedback_rank: int | None
    drift: float
    rate: float | None
    basis_rate: float | None
    temperature: float
    weight_noise: float
    reads_rates: bool | None
    seed: int


class PrismKeywords(TypedDict, total=False):
    n_base: int
    n_features: int
    features: Literal["rand_sig", "biased", "kwta", "tanh"]
    gain: float
    n_winners: int
    feature_scale: float
    tau: float
    dt: float
    seed: int


class CellKeywords(TypedDict, total=False):
    seed: int
    min_active_trials: int
    regress: Sequence[str]
    responsive_only: bool
    confirmed_only: bool


class PairKeywords(CellKeywords, total=False):
    noise_stimuli: float | Sequence[str | float]
    min_distance: float
    pair_label: str | None
    pair_class: Sequence[str | float] | None


class BlockKeywords(PairKeywords, total=False):
    block_size: int


class CorrelationKeywords(PairKeywords, total=False):
    resampling: Literal["halves", "bootstrap", "none"]
    n_resamples: int
    center: Literal["auto", "median", "mean"]
    zscore_noise: bool
