"""Correlation matrices of labelled responses."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from corrnet._memory import require_memory
from corrnet._seeds import generator
from corrnet.settings import ESTIMATION, Center, Resampling, Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import MEASURES, correlate, count_flat, pack
from corrnet._kernels.pairs import MATRIX_DIMS, square
from corrnet.stats.volatility import half_agreement
from corrnet.study import check_field, label_of


def correlations(
    responses: xr.DataArray | xr.Dataset,
    *,
    center: Center = "auto",
    resampling: Resampling = "halves",
    n_resamples: int = 100,
    seed: int = 0,
    min_active_trials: int = 8,
    measures: Sequence[str] = MEASURES,
) -> xr.Dataset:
    """Signal and noise correlations of every neuron pair on every day, in one pass.

    The signal correlation is the Pearson correlation of two tuning curves over stimuli. The noise
    correlation is that of the residuals from those curves, pooled over stimuli.

    Parameters
    ----------
    responses
        Axes `day`, `neuron`, `stimulus` and `trial`, in any order. NaN is missing: each pair uses
        what both neurons have, and nothing is imputed.
    center
        "median", "mean", or "auto": the median unless most neurons' median tuning is flat.
    resampling
        "halves" correlates one neuron's tuning in half of the trials with the other's in the
        other half; the diagonal of `signal` is then each neuron's reliability. "bootstrap" draws
        trials with replacement and adds `signal_sd` and `noise_sd`. "none" uses all trials once.
    n_resamples, seed
        How many resamples are averaged, and their seed.
    min_active_trials
        A neuron needs this many trials on a day that differ from its commonest value.
    measures
        Which of "signal" and "noise" to compute.

    Returns
    -------
    xarray.Dataset
        float32 (day, neuron_i, neuron_j), with days in numerical order. A pair is NaN if either
        neuron is unseen, inactive or flat.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> correlations(synthetic.responses(n_neurons=20)).noise.shape
    (4, 20, 20)
    """
    field, settings = checked(
        responses,
        center=center,
        resampling=resampling,
        n_resamples=n_resamples,
        seed=seed,
        min_active_trials=min_active_trials,
    )
    days, ids = field["day"].values, field["neuron"].values
    n_matrices = len(measures) * (2 if settings.resampling == "bootstrap" else 1) * (len(days) + 2)
    what = f"Correlating {len(ids):,} neurons on {len(days)} days"
    require_memory(what, 4 * n_matrices * len(ids) ** 2, "Select fewer days or neurons.")
    matrices: dict[str, np.ndarray] = {}
    for index, (day, values) in enumerate(zip(days, field.responses.values, strict=True)):
        rng, session = generator(seed, "correlations", day), pack(values, settings)
        estimates = correlate(session, settings.resampling, settings.n_resamples, rng, measures)
        for name, estimate in estimates.items():
            if name not in matrices:
                matrices[name] = np.empty((len(days), len(ids), len(ids)), np.float32)
            square(*estimate, matrices[name][index])
    attrs = label_of(field) | settings.model_dump(include=ESTIMATION)
    variables = {name: (MATRIX_DIMS, values, attrs) for name, values in matrices.items()}
    return xr.Dataset(variables, dict(zip(MATRIX_DIMS, (days, ids, ids), strict=True)), attrs)


def signal_correlation(responses: xr.DataArray | xr.Dataset, **options: Any) -> xr.DataArray:
    """The `signal` of `correlations`, which describes the options."""
    return correlations(responses, measures=["signal"], **options).signal


def noise_correlation(responses: xr.DataArray | xr.Dataset, **options: Any) -> xr.DataArray:
    """The `noise` of `correlations`, which describes the options."""
    return correlations(responses, measures=["noise"], **options).noise


def noise_floor(
    responses: xr.DataArray | xr.Dataset,
    *,
    center: Center = "auto",
    n_resamples: int = 10,
    seed: int = 0,
    min_active_trials: int = 8,
) -> xr.Dataset:
    """Spearman correlation, over pairs, between the estimates from two halves of one day.

    Measurement noise alone takes agreement down to this, so compare `volatility` with it. The
    options are those of `correlations`. Returns `signal` and `noise`, each (day,).

    Examples
    --------
    >>> from corrnet import synthetic
    >>> bool((noise_floor(synthetic.responses(n_neurons=30)).noise > 0.5).all())
    True
    """
    field, settings = checked(
        responses,
        center=center,
        n_resamples=n_resamples,
        seed=seed,
        min_active_trials=min_active_trials,
    )
    prepared = Prepared(field, settings)
    floors = [half_agreement([(prepared, day)], n_resamples) for day in range(len(prepared.days))]
    variables = {
        name: ("day", floor) for name, floor in zip(MEASURES, np.transpose(floors), strict=True)
    }
    return xr.Dataset(variables, {"day": field["day"]}, label_of(field))


def checked(responses: xr.DataArray | xr.Dataset, **options: Any) -> tuple[xr.Dataset, Settings]:
    """The checked field and options of a library call, with `center` resolved."""
    field, settings = check_field(responses), Settings.check(options, "options")
    values = field.responses.values
    if n_infinite := np.count_nonzero(np.isinf(values)):
        warnings.warn(f"{n_infinite} infinite responses are treated as missing.", stacklevel=3)
    if settings.center == "auto":
        settings = settings.with_center(*count_flat(values, settings.min_active_trials))
    return field, settings
