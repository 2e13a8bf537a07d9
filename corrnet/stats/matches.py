"""Whether the cells of two days are the same cells.

A cell's **noise fingerprint** is its row of the noise correlations, less each column's mean. Its
**match confidence** is the share of the other cells whose fingerprints on the next day resemble it
less than its supposed match's does. This does not rest on tuning, which is what drifts. A wrong
match has a confidence anywhere from 0 to 1, so half of the wrong ones lie below 0.5.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from statistics import NormalDist

import numpy as np

from corrnet._kernels.pearson import BAND
from corrnet._kernels.session import Session
from corrnet._threads import one_thread
from corrnet.stats._means import defined_mean

MIN_CELLS = 3
CONFIRMED = 0.8  # a match with a higher confidence; this is a convention
MATCH_Z = 2.33  # one-sided, p = 0.01
MOST_RIVALS = 2000  # in a larger field, a cell is compared with every so many others
IDENTIFIED_Z = (
    5  # halves that agree so well would not miss a right match, which has twice the trials
)
MISSED = 0.02  # the chance that a wrong table passes by luck, over all pairs of days


def active_cells(day: np.ndarray, min_active_trials: int) -> np.ndarray:
    """Which neurons of one day's (neuron, stimulus, trial) responses are active."""
    session = Session.pack(day, center="mean", min_trials=2, min_active_trials=min_active_trials)
    return np.isin(np.arange(len(day)), session.neurons)


def half_days(day: np.ndarray, *, alternating: bool = False) -> list[np.ndarray]:
    """A day's responses twice, with only each stimulus's early and late trials, or odd and even."""
    present = np.isfinite(day).any(axis=0)
    rank, size = present.cumsum(axis=1) - 1, present.sum(axis=1, keepdims=True) // 2
    side = rank % 2 if alternating else rank >= size
    return [np.where(present & (rank < 2 * size) & (side == half), day, np.nan) for half in (0, 1)]


@one_thread()
def confidences(
    responses: np.ndarray, min_active_trials: int, blocks: Sequence[np.ndarray]
) -> np.ndarray:
    """Each match's confidence (interval, neuron), among the cells of its block."""
    found = np.full((len(responses) - 1, responses.shape[1]), np.nan)
    for block in blocks:
        days = (_noise(day[block], min_active_trials) for day in responses)
        for interval, both in enumerate(pairwise(days)):
            cells = np.flatnonzero(np.isfinite(both[0].diagonal() + both[1].diagonal()))
            found[interval, block[cells]] = _shares(*(_fingerprints(own, cells) for own in both))
    return found


def confirmed_days(confidence: np.ndarray) -> np.ndarray:
    """Each cell's longest run of days (day, neuron) within which every match is confirmed."""
    breaks = np.vstack([np.ones(confidence.shape[1], bool), ~(confidence > CONFIRMED)])
    run, neurons = breaks.cumsum(axis=0), np.arange(confidence.shape[1])
    lengths = np.zeros((len(run) + 1, len(neurons)), int)
    np.add.at(lengths, (run, neurons), 1)
    return (run == lengths.argmax(axis=0)) & (lengths.max(axis=0) > 1)


def most_wrong(confidence: np.ndarray) -> float:
    """An upper bound, at 95%, on the share of these matches that are wrong.

    It is about twice the share below 0.5: the most wrong ones that could by luck give so few.
    """
    from scipy.special import bdtr  # slow to import

    if not (n := int(np.isfinite(confidence).sum())):
        return np.nan
    wrong = np.arange(low := int((confidence < 0.5).sum()), n + 1)
    return float(wrong[bdtr(low, wrong, 0.5) >= 0.05].max() / n)


def tuning_checks(responses: np.ndarray, min_active_trials: int) -> Iterator[tuple[float, bool]]:
    """Each interval's `match_check`, from the mean over all trials of the active cells.

    Neither the seed nor a control can change it, so it is known as soon as the field is read.
    """
    sessions = (
        Session.pack(day, center="mean", min_trials=2, min_active_trials=min_active_trials)
        for day in responses
    )
    tuning = (session.tuning_curves(session.whole()) for session in sessions)
    return (match_check(*both) for both in pairwise(tuning))


def match_check(today: np.ndarray, tomorrow: np.ndarray) -> tuple[float, bool]:
    """Whether a cell's tuning resembles its own on the next day more than it does the others'.

    From two (neuron, stimulus) tunings, returns the mean share of other cells that resemble a cell
    less than its match does (0.5 is chance), and whether that is doubtfully close to chance.
    """
    shares = _shares(today, tomorrow)
    return float(defined_mean(shares, axis=0)), bool(_z(shares) < MATCH_Z)


@one_thread()
def is_scrambled(responses: np.ndarray, min_active_trials: int) -> bool:
    """Whether halves of one day identify the cells while no two days do, by tuning or by noise."""
    days = responses[:, :: -(-responses.shape[1] // (MOST_RIVALS // 2))]  # enough to tell
    active = [active_cells(day, min_active_trials) for day in days]
    nearest = sorted(combinations(range(len(days)), 2), key=lambda both: both[1] - both[0])
    pairs = [(a, b, active[a] & active[b]) for a, b in nearest[: 10 * len(days)]]
    pairs = [each for each in pairs if each[2].sum() >= MIN_CELLS]
    if not pairs:
        return False
    limit = NormalDist().inv_cdf(1 - MISSED / (2 * len(pairs)))
    if any(_identifying(days[a, cells], days[b, cells]) > limit for a, b, cells in pairs):
        return False
    return any(
        all(_identifying(*half_days(days[day, cells])) > IDENTIFIED_Z for day in (a, b))
        for a, b, cells in pairs
    )


def _identifying(first: np.ndarray, second: np.ndarray) -> float:
    """How far above chance two sets of trials identify the cells, by tuning or else by noise."""
    first, second = (np.where(np.isfinite(each), each, np.nan) for each in (first, second))
    tuning = _z(_shares(*(defined_mean(each, axis=2) for each in (first, second))))
    both = [_noise(each, 0) for each in (first, second)]
    cells = np.flatnonzero(np.isfinite(both[0].diagonal() + both[1].diagonal()))
    noise = _z(_shares(*(_fingerprints(own, cells) for own in both)))
    return float(np.fmax(tuning, noise / np.sqrt(2)))  # each pair is in two cells' fingerprints


def _noise(day: np.ndarray, min_active_trials: int) -> np.ndarray:
    """A day's noise correlations; NaN for inactive cells.

    Residuals are divided by the root of their SD within each stimulus, so that neither the largest
    responses nor the rarest events decide.
    """
    day = np.where(np.isfinite(day), day, np.nan)
    residuals = day - defined_mean(day, axis=2)[..., None]
    spread = defined_mean(residuals**2, axis=2)[..., None] ** 0.25
    rows = np.nan_to_num(residuals / np.where(spread > 0, spread, np.inf)).reshape(len(day), -1)
    norms = np.linalg.norm(rows, axis=1) * (active_cells(day, min_active_trials or 1))
    rows = (rows / np.where(norms > 0, norms, np.nan)[:, None]).astype(np.float32)
    return rows @ rows.T


def _fingerprints(noise: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Those of some cells, among themselves. A cell's 1 with itself would give its row away."""
    own = noise[np.ix_(cells, cells)]
    np.fill_diagonal(own, np.nan)
    return own - defined_mean(own, axis=0)


def _shares(today: np.ndarray, tomorrow: np.ndarray) -> np.ndarray:
    """For each row, the share of tomorrow's other rows that resemble it less than its own does."""
    days, found = np.array([today, tomorrow]), np.full(len(today), np.nan)
    days = np.nan_to_num(days - defined_mean(days, axis=2)[..., None])
    norms = np.linalg.norm(days, axis=2)
    if len(rows := np.flatnonzero((norms > 0).all(axis=0))) < MIN_CELLS:
        return found
    n_parts = -(-len(rows) // MOST_RIVALS)
    for part in (rows[start::n_parts] for start in range(n_parts)):
        a, b = (days[:, part] / norms[:, part, None]).astype(np.float32)
        for top in range(0, len(part), BAND):
            similarity = a[top : top + BAND] @ b.T
            own = similarity.diagonal(top)[:, None]
            # A tie counts half, but not that of a match with itself.
            beaten = (similarity < own).sum(axis=1) + ((similarity == own).sum(axis=1) - 1) / 2
            found[part[top : top + BAND]] = beaten / (len(part) - 1)
    return found


def _z(shares: np.ndarray) -> float:
    """How many standard errors the mean share is above chance."""
    return float((defined_mean(shares, axis=0) - 0.5) * np.sqrt(12 * np.isfinite(shares).sum()))
