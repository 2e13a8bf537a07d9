"""The summaries that are fitted, the same for recordings and simulations."""

import numpy as np

from corrnet._kernels.pearson import row_correlations
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable
from corrnet.stats._sessions import sample_correlations
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.cross_lag import weights_of
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.published import BOTH

MATCHED = ("signal reliability", "noise reliability", "mean noise correlation")
SPREAD = "SD of signal correlations"
QUANTILE_BINS = 8  # unlike fixed bins, they are filled whatever a model's correlations look like
N_HALVINGS = 1
MIN_RELIABILITY = 0.02


def summarize(field: ControlledField) -> dict[str, float]:
    """Every summary of one field, by name."""
    halves = np.array([_halves(field, day) for day in range(len(field.days))])
    matched = np.array([_measure(*day) for day in halves])
    result = dict(zip((*MATCHED, SPREAD), defined_mean(matched, axis=0), strict=True))
    # Correlations are freed of measurement noise, so that no change at all gives exactly 1.
    days, reliability = halves.mean(axis=1), matched[:, :2].clip(MIN_RELIABILITY)
    crossed = sum(row_correlations(halves[:, half, 0], halves[:, 1 - half, 1]) for half in (0, 1))
    alike = crossed / 2 / reliability.prod(axis=1) ** 0.5
    result["same-day SC-NC correlation"] = defined_mean(alike, axis=0)
    ceiling = np.sqrt(2 * reliability / (1 + reliability))  # Spearman-Brown, for both halves
    for index, name in enumerate(MEASURES):
        for lag in range(1, min(len(days) - 1, field.settings.max_lag) + 1):
            across = row_correlations(days[:-lag, index], days[lag:, index])
            across /= ceiling[:-lag, index] * ceiling[lag:, index]
            result[f"{name} stability, lag {lag}"] = defined_mean(across, axis=0)
    once = field.with_settings(n_halvings=N_HALVINGS, max_lag=1)
    weights = weights_of([FieldSums(once)], [(0, day) for day in range(len(days) - 1)])
    for direction, cell in zip(DIRECTIONS, [(0, 1), (1, 0)], strict=True):
        predictor, target = (days[:, index] for index in cell)
        columns = (part.ravel() for part in (predictor[:-1], target[:-1], target[1:]))
        published = PairTable(
            columns, QUANTILE_BINS, BOTH, min_pairs=field.settings.min_pairs
        ).estimate()
        result[f"index, {direction}"] = float(published["mean_prediction_index"])
        result[f"slope, {direction}"] = float(published["stability_slope"])
        for name in ("forward", "backward", "persistent"):
            # Where SC and NC are nearly alike the weights have heavy tails, which this tames.
            result[f"{name} weight, {direction}"] = np.arctan(getattr(weights, name)[cell])
    return {name: float(value) for name, value in result.items()}


def measurement(field: ControlledField, values: np.ndarray) -> np.ndarray:
    """The `MATCHED` summaries and the `SPREAD` of one day's `values`."""
    session = field.session(values)
    halves = next(session.halves(1, field.generator("fit", 0)))
    return _measure(*(np.array(sample_correlations(session, half)) for half in halves))


def _measure(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    reliabilities, signal = row_correlations(first, second), first[0][np.isfinite(first[0])]
    spread = np.sqrt(max(reliabilities[0], 0) * signal.var()) if len(signal) else np.nan
    return np.array([*reliabilities, defined_mean(first[1] + second[1], axis=0) / 2, spread])


def _halves(field: ControlledField, day: int) -> np.ndarray:
    """One halving's (half, measure, pair), over all of the field's neurons."""
    session = field.session(field.responses[day])
    halves = next(session.halves(1, field.generator("fit", day)))
    return np.array([field.correlations(session, half) for half in halves])
