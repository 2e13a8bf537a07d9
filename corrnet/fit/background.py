"""The background, which is what a recording holds besides the circuit, and the values to fit.

The background changes a circuit's correlogram by a formula, with no simulation. Its parts are all
optional, keep the variances at 1, and act in this order:

    outside   shared noise from outside the circuit is a share of NC, and drifts by itself
    fixed     a share of SC and a share of NC never change, as anatomy and neuropil give
    gain      NC becomes g SC + (1 - g) NC, as a gain that all neurons share makes it
    daily     a share of SC and a share of NC are new each day

Every part is reversible in time, so none can make one correlation lead the other.

A correlogram is an array (entry, row, ...). Its entries are SC with later SC, NC with later NC, SC
with later NC, and NC with later SC. Its rows are the lags, from 0, and then the trend: how much the
same day's SC-NC correlation changes over the longest lag. `fitted_values` takes from it the values
that are fitted, in the same way for recordings and for models.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.stats._means import defined_mean

TINY = 1e-9

Number = np.ndarray | float

SAME_DAY = "same-day SC-NC correlation"
TREND = "change in the same-day SC-NC correlation"
CURVE_COLUMNS = ["measure", "shift", "correlation"]


class Background(NamedTuple):
    """The background's parameters, as numbers or as arrays with a value for each correlogram.

    A part whose parameters are zero is absent.
    """

    outside_share: np.ndarray
    outside_persistence: np.ndarray
    fixed_signal_share: np.ndarray
    fixed_noise_share: np.ndarray
    fixed_alignment: np.ndarray
    gain_leak: np.ndarray
    daily_signal_share: np.ndarray
    daily_noise_share: np.ndarray
    daily_alignment: np.ndarray

    def apply(self, circuit: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """The correlogram of a recording in which the circuit has the correlogram `circuit`."""
        lasting = self._lasting(circuit, lags)
        signal, noise = 1 / np.sqrt(np.maximum(lasting[:2, 0], TINY))
        daily = self.daily_signal_share, self.daily_noise_share, self.daily_alignment
        return _with_share(_scaled(lasting, signal, noise), *daily, _rows(lags == 0, circuit))

    def weights(self, circuit: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """The weights (measure, circuit's measure) of the circuit's SC and NC in the recorded."""
        kept = 1 - self.fixed_signal_share, (1 - self.fixed_noise_share) * (1 - self.outside_share)
        leak = np.array([[1, 0], [self.gain_leak, 1 - self.gain_leak]])
        variances = np.maximum(self._lasting(circuit, lags)[:2, 0], TINY)
        lasting = 1 - np.array([self.daily_signal_share, self.daily_noise_share])
        return np.sqrt(lasting / variances)[:, None] * leak * np.sqrt(kept)

    def shares(self, circuit: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
        """The share of each measure's variance over pairs that is due to each part.

        Where the gain's part is correlated with the others, their overlap is split in proportion.
        """
        signal, noise = np.maximum(circuit[:2, 0], 0)
        unleaked = (1 - self.gain_leak) ** 2
        changing = unleaked * (1 - self.fixed_noise_share)
        variances = {
            "signal": {
                "circuit": signal * (1 - self.fixed_signal_share),
                "fixed": self.fixed_signal_share,
            },
            "noise": {
                "circuit": noise * changing * (1 - self.outside_share),
                "outside": changing * self.outside_share,
                "fixed": unleaked * self.fixed_noise_share,
                "gain": self.gain_leak**2,
            },
        }
        shares: dict[tuple[str, str], np.ndarray] = {}
        for (measure, parts), daily in zip(
            variances.items(), (self.daily_signal_share, self.daily_noise_share), strict=True
        ):
            scale = (1 - daily) / np.maximum(sum(parts.values()), TINY)
            shares |= {(measure, part): scale * value for part, value in parts.items()}
            shares[measure, "daily"] = daily
        return shares

    def _lasting(self, circuit: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """The covariances with every part but the daily one."""
        always = _rows(np.ones(len(lags)), circuit)
        fading = always * self.outside_persistence ** _rows(lags, circuit)
        result = _with_share(circuit, 0 * self.outside_share, self.outside_share, 0, fading)
        fixed = self.fixed_signal_share, self.fixed_noise_share, self.fixed_alignment
        return _mixed(_with_share(result, *fixed, always), self.gain_leak, 1 - self.gain_leak)


PART_OF = np.array([name.partition("_")[0] for name in Background._fields])
PARTS = tuple(dict.fromkeys(PART_OF.tolist()))
# Every choice of parts, as flags (choice, parameter), with no part first.
CHOICES = np.array(list(product([False, True], repeat=len(PARTS))))[
    :, list(map(PARTS.index, PART_OF))
]
# A share stays above zero, where its square root has no slope.
RANGES = np.array(
    [(-1, 1) if name.endswith("alignment") else (0.001, 0.99) for name in Background._fields]
)


def _rows(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Values by lag, shaped to broadcast over the correlograms `like`, with a trend of zero."""
    return np.append(values, 0).reshape(-1, *[1] * (like.ndim - 2))


def _mixed(covariances: np.ndarray, leak: Number, noise: Number) -> np.ndarray:
    """The covariances after NC is replaced by `leak` times SC plus `noise` times NC."""
    of_signal, of_noise, ahead, behind = covariances
    leaked = leak * of_signal
    of_noise = leak * (leaked + noise * (ahead + behind)) + noise**2 * of_noise
    return np.array([of_signal, of_noise, leaked + noise * ahead, leaked + noise * behind])


def _scaled(covariances: np.ndarray, signal: Number, noise: Number) -> np.ndarray:
    """The covariances after SC is multiplied by `signal`, and NC by `noise`."""
    both = signal * noise
    return covariances * np.array([signal**2, noise**2, both, both])[:, None]


def _with_share(
    covariances: np.ndarray, signal: Number, noise: Number, alignment: Number, course: np.ndarray
) -> np.ndarray:
    """The covariances after a new part takes the shares `signal` of SC and `noise` of NC.

    The part's SC and NC have the correlation `alignment`, and its autocorrelation is `course`.
    """
    result = _scaled(covariances, np.sqrt(1 - signal), np.sqrt(1 - noise))
    result[0] += signal * course
    result[1] += noise * course
    result[2:] += alignment * np.sqrt(signal * noise) * course
    return result


def by_lag(
    starts: np.ndarray, lags: np.ndarray, entries: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """A correlogram at the `wanted` lags, from the (pair of days, entry) values of some days.

    `starts` and `lags` are in updates; a day with itself has the lag 0.
    """
    rows = [defined_mean(entries[lags == lag], axis=0) for lag in wanted]
    own = (lags == 0) & np.isfinite(entries[:, 2])
    own &= starts <= starts[own].min(initial=np.inf) + wanted[-1]
    slope = np.polyfit(starts[own], entries[own, 2], 1)[0] if len(set(starts[own])) > 1 else np.nan
    return np.array([*rows, [0, 0, *[slope * wanted[-1]] * 2]]).T


def fitted_values(correlogram: np.ndarray) -> np.ndarray:
    """The values that `names_of` names, on a last axis.

    Errors are mostly shared between lags, so the fall from each lag to the next is fitted. They are
    also shared between the two sides of the SC-NC curve, so its asymmetry is fitted apart.
    """
    signal, noise, ahead, behind = correlogram[:, :-1]
    falls = [part[:-1] - part[1:] for part in (signal, noise, (ahead + behind) / 2)]
    asymmetry = (ahead - behind)[1:] / 2
    return np.moveaxis(np.concatenate([ahead[:1], *falls, asymmetry, correlogram[2, -1:]]), 0, -1)


def names_of(days: np.ndarray) -> list[str]:
    """The names of the `fitted_values`, given each lag in days."""
    steps = [f"lag {earlier:g} to {later:g}" for earlier, later in pairwise(days)]
    return [
        SAME_DAY,
        *(f"fall of {name}, {step}" for name in ("SC", "NC", "SC with NC") for step in steps),
        *(f"asymmetry, lag {lag:g}" for lag in days[1:]),
        TREND,
    ]


def curves(correlogram: np.ndarray, days: np.ndarray) -> pd.DataFrame:
    """A correlogram in the rows of `correlogram.csv`."""
    signal, noise, ahead, behind = correlogram[:, :-1]
    parts = {
        "signal": (days[1:], signal[1:]),
        "noise": (days[1:], noise[1:]),
        "cross": (np.r_[-days[:0:-1], days], np.r_[behind[:0:-1], ahead]),
    }
    rows = [(name, *point) for name, part in parts.items() for point in zip(*part, strict=True)]
    return pd.DataFrame(rows, columns=CURVE_COLUMNS)
