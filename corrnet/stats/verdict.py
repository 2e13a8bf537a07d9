"""What the cross-lag weights of several mice allow to be said."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from corrnet.settings import MIN_MICE
from corrnet.stats._means import defined_mean
from corrnet.stats.inference import t_test
from corrnet.stats.measures import DIRECTIONS

VERDICTS = ("undetermined", "none", "coupled", "directional")
EVIDENCE = ("cross_lag", "cross_lag_arrow", "signal_shift", "alignment_shift")
ARROW_MARGIN = 0.02  # for trends too small to measure


def verdict(mice: Sequence[xr.Dataset]) -> dict[str, str]:
    """What the `cross_lag` results of several mice say about each direction.

    `undetermined`: under three mice, or under half, are usable. `none`: the forward weight's 95%
    interval is not above zero. `coupled`: it is. `directional`: that of forward less backward is
    above 0.02 plus the mean shifts too. Only the last may be called prediction.
    """
    evidence = np.full((len(DIRECTIONS), len(mice), len(EVIDENCE)), np.nan)
    for index, mouse in enumerate(mice):
        if mouse.usable:
            forward, shifts = mouse.forward.values, (mouse.signal_shift, mouse.alignment_shift)
            columns = np.broadcast_arrays(forward, forward - mouse.backward.values, *shifts)
            evidence[:, index] = np.transpose(columns)
    return dict(zip(DIRECTIONS, map(verdict_of, evidence), strict=True))


def verdict_of(mice: np.ndarray) -> str:
    """What (mouse, `EVIDENCE`) allows to be said of one direction; unusable mice are NaN."""
    forward, arrow = mice.T[:2]
    if np.isfinite(forward).sum() < max(MIN_MICE, len(forward) / 2):
        return "undetermined"
    if not t_test(forward, MIN_MICE).ci_low > 0:
        return "none"
    return "directional" if t_test(arrow, MIN_MICE).ci_low > arrow_margin(mice) else "coupled"


def arrow_margin(mice: np.ndarray) -> float:
    """What forward less backward must exceed: all that the mice's common trends could fake."""
    return ARROW_MARGIN + np.abs(defined_mean(mice[:, 2:], axis=0)).sum()
