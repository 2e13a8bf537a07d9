"""One day's responses, packed for fast resampling, and the samples drawn from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corrnet.compiled import inlined, kernel
from corrnet.stats.vectors import LANES, aligned, cast, full, load, sqrt, store, where

# A tuning curve is flat if it varies less than the rounding of float32 residuals can explain.
FLAT_TOLERANCE = 1e-6
BATCH = 25  # halvings drawn in one call


class Sample(NamedTuple):
    """Tuning (stimulus, block, lane) and residuals (trial, block, lane) of some trials.

    Neurons fill the lanes of one block after another, padded with zeros; each has its own scale.
    """

    tuning: np.ndarray
    residuals: np.ndarray


@dataclass(frozen=True)
class Session:
    """The usable part of one day, with neurons innermost so that kernels work on many at once.

    Attributes
    ----------
    values : float32 (stimulus, trial, block, lane)
        Responses less `offsets`, with each stimulus's trials moved to the front.
    offsets : float64 (stimulus, block, lane)
        Kept apart so that neither a large baseline nor strong tuning costs float32 its digits.
    counts : int (stimulus,)
        Trials of each stimulus; 0 for one that is left out.
    neurons : int (neuron,)
        Index of each kept neuron in the day's array.
    baselines, scales : float64 (neuron,)
        A response is `baseline + (offset + value) / scale`.
    noise_stimuli : bool (stimulus,) or None
        The stimuli whose residuals a sample keeps, if not all.
    seen : bool
        For each neuron of the day's array, whether it has any response.
    """

    values: np.ndarray
    offsets: np.ndarray
    baselines: np.ndarray
    scales: np.ndarray
    counts: np.ndarray
    neurons: np.ndarray
    seen: np.ndarray
    median: bool
    noise_stimuli: np.ndarray | None = None

    @classmethod
    def pack(
        cls, responses: np.ndarray, *, center: str, min_trials: int, min_active_trials: int
    ) -> "Session":
        """Pack (neuron, stimulus, trial) responses; values that are not finite are missing."""
        responses = np.ascontiguousarray(responses, dtype=np.float64)
        seen, active, present = _survey(responses, min_active_trials)
        present[present.sum(axis=1) < min_trials] = False
        neurons = np.flatnonzero(active)
        values, offsets, baselines, scales = _pack(responses, neurons, present)
        counts = present.sum(axis=1)
        return cls(values, offsets, baselines, scales, counts, neurons, seen, center == "median")

    def sample(self, trials: np.ndarray, start: np.ndarray, stop: np.ndarray) -> Sample:
        """The sample made of `trials[s, start[s]:stop[s]]` for each stimulus `s`."""
        tuning, residuals = _sample(self.values, self.offsets, trials, start, stop, self.median)
        if self.noise_stimuli is not None:
            residuals = residuals[np.repeat(self.noise_stimuli, stop - start)]
        return Sample(tuning, residuals)

    def tuning_curves(self, sample: Sample) -> np.ndarray:
        """A sample's tuning in the responses' own unit, (neuron, stimulus) over all of both."""
        curves = np.full((len(self.seen), len(self.counts)), np.nan)
        scaled = sample.tuning.reshape(len(sample.tuning), self.offsets[0].size).T
        restored = scaled[: len(self.neurons)] / self.scales[:, None] + self.baselines[:, None]
        curves[np.ix_(self.neurons, self.counts > 0)] = restored
        return curves

    def tuned(self) -> np.ndarray:
        """For each neuron of the day's array, whether it is active and its tuning is not flat."""
        curves = self.tuning_curves(self.whole())
        return np.fmax.reduce(curves, axis=1) > np.fmin.reduce(curves, axis=1)

    def whole(self) -> Sample:
        """All trials."""
        trials = np.indices(self.values.shape[:2])[1]
        return self.sample(trials, np.zeros_like(self.counts), self.counts)

    def permutations(self, n_resamples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Random orders of each stimulus's trials, the same for every neuron."""
        absent = np.arange(self.values.shape[1]) >= self.counts[:, None]
        for start in range(0, n_resamples, BATCH):
            keys = rng.random((min(BATCH, n_resamples - start), *absent.shape))
            yield from (keys + absent).argsort(axis=-1)

    def halves(self, n_resamples: int, rng: np.random.Generator) -> Iterator[tuple[Sample, Sample]]:
        """Random halvings of each stimulus's trials; an odd trial goes to the second half."""
        start, middle = np.zeros_like(self.counts), self.counts // 2
        for trials in self.permutations(n_resamples, rng):
            yield self.sample(trials, start, middle), self.sample(trials, middle, self.counts)

    def bootstraps(self, n_resamples: int, rng: np.random.Generator) -> Iterator[Sample]:
        """Trials drawn with replacement within each stimulus."""
        start = np.zeros_like(self.counts)
        for _ in range(n_resamples):
            trials = (rng.random(self.values.shape[:2]) * self.counts[:, None]).astype(np.int64)
            yield self.sample(trials, start, self.counts)


def shuffle_trials(responses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Permute each neuron's trials within each stimulus: tuning stays, noise correlation goes.

    Missing trials stay where they are, so the shuffled data have the same design.
    """
    return _shuffle(np.array(responses, dtype=np.float64, order="C"), rng.random(responses.shape))


@kernel
def _shuffle(responses: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    slots = np.empty(responses.shape[2], np.int64)
    for neuron, stimulus in np.ndindex(responses.shape[:2]):
        trials, count = responses[neuron, stimulus], 0
        for trial in range(len(trials)):
            if np.isfinite(trials[trial]):
                slots[count] = trial
                count += 1
                other = slots[int(uniform[neuron, stimulus, trial] * count)]
                trials[trial], trials[other] = trials[other], trials[trial]
    return responses


@kernel
def _is_active(responses: np.ndarray, min_active_trials: int) -> bool:
    """Whether enough responses differ from the commonest one.

    If too few do, the commonest is among the first `min_active_trials`: only those are tried.
    """
    tried = 0
    for candidate in responses:
        if tried == min_active_trials:
            break
        if np.isfinite(candidate):
            tried += 1
            different = 0
            for value in responses:
                different += np.isfinite(value) and value != candidate
                if different == min_active_trials:
                    break
            if different < min_active_trials:
                return False
    return True


@kernel
def _survey(responses: np.ndarray, min_active_trials: int) -> tuple[np.ndarray, ...]:
    """Which neurons are seen, which are active, and which trials any active one has."""
    n_neurons, n_stimuli, n_trials = responses.shape
    seen, active = np.zeros(n_neurons, np.bool_), np.zeros(n_neurons, np.bool_)
    present = np.zeros(n_stimuli * n_trials, np.bool_)
    for neuron in range(n_neurons):
        trials = responses[neuron].ravel()
        for value in trials:
            if np.isfinite(value):
                seen[neuron] = True
                break
        if seen[neuron] and _is_active(trials, min_active_trials):
            active[neuron] = True
            for trial in range(len(trials)):
                present[trial] |= np.isfinite(trials[trial])
    return seen, active, present.reshape(n_stimuli, n_trials)


@inlined
def _typical(rows: np.ndarray) -> Any:
    """Each lane's median of its first three responses: an offset that one outlier cannot move."""
    a = b = c = full(np.nan, np.float64)
    for row in range(len(rows) - 1, -1, -1):
        value = load(rows, row)
        finite = value * 0 == 0
        a, b, c = where(finite, value, a), where(finite, a, b), where(finite, b, c)
    low, high = where(b < a, b, a), where(b > a, b, a)
    return where(c < low, low, where(c > high, high, where(c == c, c, a)))


@kernel
def _scale(responses: np.ndarray) -> float:
    """A power of two, which rounds nothing, that brings responses in any unit near 1."""
    first = np.nan
    for value in responses:
        if 0 < abs(value - first) < np.inf:
            return 2.0 ** -np.ceil(np.log2(abs(value - first)))
        first = first if np.isfinite(first) else value
    return 1.0


@kernel
def _pack(responses: np.ndarray, neurons: np.ndarray, present: np.ndarray) -> tuple:
    (n_stimuli, n_trials), n_blocks = present.shape, -(-len(neurons) // LANES)
    values = aligned((n_stimuli, n_trials, n_blocks, LANES), np.float32)
    offsets, rows = np.zeros((n_stimuli, n_blocks, LANES)), np.zeros((n_trials, LANES))
    baselines, scales = np.zeros((n_blocks, LANES)), np.ones((n_blocks, LANES))
    for column, neuron in enumerate(neurons):
        scales[divmod(column, LANES)] = _scale(responses[neuron].ravel())
    for block in range(n_blocks):
        baseline = full(np.nan, np.float64)
        for stimulus in range(n_stimuli):
            rows[:] = 0
            for lane in range(min(LANES, len(neurons) - block * LANES)):
                for trial in range(n_trials):
                    cell = load(neurons, block * LANES + lane), stimulus, trial
                    store(rows, (trial, lane), load(responses, cell))
            offset, scale, slot = _typical(rows), load(scales, block), 0
            baseline = where(baseline == baseline, baseline, offset)
            store(offsets, (stimulus, block), (offset - baseline) * scale)
            store(baselines, block, baseline)
            for trial in range(n_trials):
                if present[stimulus, trial]:
                    value = (load(rows, trial) - offset) * scale
                    store(values, (stimulus, slot, block), value + value * 0)  # infinite to NaN
                    slot += 1
    return values, offsets, baselines.ravel()[: len(neurons)], scales.ravel()[: len(neurons)]


@kernel
def _sorting_network(n_rows: int) -> np.ndarray:
    """Batcher's merge exchange: its comparisons ignore the data, so all lanes sort at once."""
    top, levels = 1, int(np.log2(n_rows)) + 2
    comparisons, step = np.empty((n_rows * levels * levels // 4, 2), np.int32), 0
    while 2 * top < n_rows:
        top *= 2
    bit = top
    while bit:
        span, wanted, distance = top, 0, bit
        while distance:
            for row in range(n_rows - distance):
                if row & bit == wanted:
                    comparisons[step, 0], comparisons[step, 1] = row, row + distance
                    step += 1
            span, wanted, distance = span // 2, bit, span - bit
        bit //= 2
    return comparisons[:step]


@kernel
def _sort(rows: np.ndarray, network: np.ndarray) -> None:
    for step in range(len(network)):
        lower, upper = network[step, 0], network[step, 1]
        for block in range(rows.shape[1]):
            a, b = load(rows, (lower, block)), load(rows, (upper, block))
            store(rows, (lower, block), where(a < b, a, b))
            store(rows, (upper, block), where(a > b, a, b))


@kernel
def _sample(
    values: np.ndarray,
    offsets: np.ndarray,
    trials: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    median: bool,
) -> tuple[np.ndarray, np.ndarray]:
    stimuli, sizes, n_blocks = np.flatnonzero(stop > start), stop - start, values.shape[2]
    tuning = np.empty((len(stimuli), n_blocks, LANES), np.float32)
    centers = np.empty_like(tuning)
    residuals = aligned((sizes.sum(), n_blocks, LANES), np.float32)
    rows = aligned((trials.shape[1], n_blocks, LANES), np.float32)
    network, network_size, first_row = _sorting_network(2), 2, 0
    for index, stimulus in enumerate(stimuli):
        size, chosen = sizes[stimulus], trials[stimulus, start[stimulus] : stop[stimulus]]
        if median:
            if size != network_size:
                network, network_size = _sorting_network(size), size
            for row in range(size):
                for block in range(n_blocks):
                    value = load(values, (stimulus, load(chosen, row), block))
                    store(rows, (row, block), where(value == value, value, np.inf))
            _sort(rows, network)
        for block in range(n_blocks):
            if median:
                center = _middle(rows, size, block)
            else:
                center = _mean(values, stimulus, chosen, block)
            store(centers, (index, block), center)
            store(tuning, (index, block), load(offsets, (stimulus, block)) + center)
        for row in range(size):
            for block in range(n_blocks):
                value = load(values, (stimulus, load(chosen, row), block))
                store(residuals, (first_row + row, block), value - load(centers, (index, block)))
        first_row += size
    _level_flat(tuning, centers)
    return tuning, residuals


@inlined
def _middle(rows: np.ndarray, size: int, block: int) -> Any:
    """The median of sorted rows, in which missing trials are infinite; NaN under two trials."""
    lower = upper = full(np.nan, np.float32)
    for count in range(2, size + 1):
        reached = load(rows, (count - 1, block)) < np.inf
        lower = where(reached, load(rows, ((count - 1) >> 1, block)), lower)
        upper = where(reached, load(rows, (count >> 1, block)), upper)
    return (lower + upper) * 0.5


@inlined
def _mean(values: np.ndarray, stimulus: int, chosen: np.ndarray, block: int) -> Any:
    count, total = full(0, np.int32), full(0, np.float64)
    for row in range(len(chosen)):
        value = load(values, (stimulus, load(chosen, row), block))
        count += value == value
        total += where(value == value, value, 0)
    return where(count > 1, cast(total / count, np.float32), np.nan)


@kernel
def _level_flat(tuning: np.ndarray, centers: np.ndarray) -> None:
    """Make curves that vary by rounding alone exactly flat."""
    for block in range(tuning.shape[1]):
        low, high, size = full(np.inf, np.float32), full(-np.inf, np.float32), full(0, np.float32)
        for stimulus in range(len(tuning)):
            value, center = load(tuning, (stimulus, block)), load(centers, (stimulus, block))
            low, high = where(value < low, value, low), where(value > high, value, high)
            size = where(center * center > size, center * center, size)
        varies = high - low > sqrt(size) * FLAT_TOLERANCE
        for stimulus in range(len(tuning)):
            value = load(tuning, (stimulus, block))
            store(tuning, (stimulus, block), where(varies, value, where(value > low, low, value)))
