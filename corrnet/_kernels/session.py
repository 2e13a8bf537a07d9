"""One day's responses, packed for fast resampling, and the samples drawn from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.vectors import (
    LANES,
    aligned,
    cast,
    count_vectors,
    full,
    load,
    sqrt,
    store,
    where,
)

# Kernels that turn a day's responses into the arrays of a `Session`.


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
def find_usable(responses: np.ndarray, min_active_trials: int) -> tuple[np.ndarray, ...]:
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
def pack_values(responses: np.ndarray, neurons: np.ndarray, present: np.ndarray) -> tuple:
    """The values, offsets, baselines and scales of some neurons' `present` trials."""
    (n_stimuli, n_trials), n_blocks = present.shape, count_vectors(len(neurons))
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


# Kernels that take tuning and residuals from some of a `Session`'s trials.


# A tuning curve is flat if it varies less than the rounding of float32 residuals can explain.
FLAT_TOLERANCE = 1e-6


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
def draw_tuning(
    values: np.ndarray,
    offsets: np.ndarray,
    trials: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    median: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The `tuning` and `centers` of a `Sample`."""
    n_stimuli, n_blocks = 0, values.shape[2]
    for stimulus in range(len(start)):
        n_stimuli += stop[stimulus] > start[stimulus]
    tuning = np.empty((n_stimuli, n_blocks, LANES), np.float32)
    centers = np.empty((len(start), n_blocks, LANES), np.float32)
    rows = aligned((trials.shape[1], n_blocks, LANES), np.float32)
    network, network_size, index = np.empty((0, 2), np.int32), 0, 0
    for stimulus in range(len(start)):
        chosen = trials[stimulus, start[stimulus] : stop[stimulus]]
        size = len(chosen)
        if size == 0:
            centers[stimulus] = 0
            continue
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
            store(centers, (stimulus, block), center)
            store(tuning, (index, block), load(offsets, (stimulus, block)) + center)
        index += 1
    _level_flat(tuning, centers)
    return tuning, centers


@kernel
def draw_residuals(
    values: np.ndarray, centers: np.ndarray, trials: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    """The `residuals` of a `Sample`."""
    residuals, row = aligned(((stop - start).sum(), values.shape[2], LANES), np.float32), 0
    for stimulus in range(len(start)):
        for trial in trials[stimulus, start[stimulus] : stop[stimulus]]:
            for block in range(values.shape[2]):
                value = load(values, (stimulus, trial, block)) - load(centers, (stimulus, block))
                store(residuals, (row, block), value)
            row += 1
    return residuals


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
            value = load(tuning, (stimulus, block))
            low, high = where(value < low, value, low), where(value > high, value, high)
        for stimulus in range(len(centers)):
            center = load(centers, (stimulus, block))
            size = where(center * center > size, center * center, size)
        varies = high - low > sqrt(size) * FLAT_TOLERANCE
        for stimulus in range(len(tuning)):
            value = load(tuning, (stimulus, block))
            store(tuning, (stimulus, block), where(varies, value, where(value > low, low, value)))


BATCH = 25  # halvings drawn in one call


class Sample:
    """The trials `trials[s, start[s]:stop[s]]` of each stimulus `s` of a session.

    Its arrays are (row, block, lane): neurons fill the lanes of one block after another, padded
    with zeros, and each has its own scale. `tuning` has a row for each stimulus that has trials.
    `centers` has one for every stimulus, without the session's `offsets`.
    """

    def __init__(
        self, session: "Session", trials: np.ndarray, start: np.ndarray, stop: np.ndarray
    ) -> None:
        self.session, self.trials, self.start, self.stop = session, trials, start, stop
        self.tuning, self.centers = draw_tuning(
            session.values, session.offsets, trials, start, stop, session.median
        )

    def residuals(self) -> np.ndarray:
        """Those from the tuning, with a row for each trial that NC uses."""
        session, chosen = self.session, self.session.noise_stimuli
        stop = self.stop if chosen is None else np.where(chosen, self.stop, self.start)
        rows = draw_residuals(session.values, self.centers, self.trials, self.start, stop)
        if session.zscored:
            _zscore(rows.reshape(len(rows), session.offsets[0].size), stop - self.start)
        return rows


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
    zscored : bool
        Whether a sample's residuals are z-scored within each stimulus.
    seen : bool
        For each neuron of the day's array, whether it has any response.
    present : bool (stimulus, trial)
        Which of the day's trials are among the `values`.
    times, order : (stimulus, trial)
        When each of the `values` was recorded, and their indices in the order of that time.
    """

    values: np.ndarray
    offsets: np.ndarray
    baselines: np.ndarray
    scales: np.ndarray
    counts: np.ndarray
    neurons: np.ndarray
    seen: np.ndarray
    present: np.ndarray
    times: np.ndarray
    order: np.ndarray
    median: bool
    noise_stimuli: np.ndarray | None = None
    zscored: bool = False

    @classmethod
    def pack(
        cls, responses: np.ndarray, *, center: str, min_trials: int, min_active_trials: int
    ) -> "Session":
        """Pack (neuron, stimulus, trial) responses; values that are not finite are missing."""
        responses = np.ascontiguousarray(responses, dtype=np.float64)
        seen, active, present = find_usable(responses, min_active_trials)
        present[present.sum(axis=1) < min_trials] = False
        neurons = np.flatnonzero(active)
        values, offsets, baselines, scales = pack_values(responses, neurons, present)
        counts = present.sum(axis=1)
        packed = values, offsets, baselines, scales, counts, neurons, seen, present
        repeats = np.argsort(~present, axis=1, kind="stable")
        return cls(*packed, repeats, np.indices(present.shape)[1], center == "median")

    def in_time(self, times: np.ndarray) -> "Session":
        """With the day's (stimulus, trial) `times`, in place of the numbers of the repeats."""
        times = np.take_along_axis(np.where(self.present, times, np.nan), self.times, axis=1)
        return replace(self, times=times, order=times.argsort(axis=1, kind="stable"))

    def holding(self, responses: np.ndarray) -> "Session":
        """The same neurons and trials, with other (neuron, stimulus, trial) responses."""
        responses = np.ascontiguousarray(responses, dtype=np.float64)
        values, offsets, baselines, scales = pack_values(responses, self.neurons, self.present)
        return replace(self, values=values, offsets=offsets, baselines=baselines, scales=scales)

    def thinned(self, counts: np.ndarray) -> "Session":
        """With only so many trials of each stimulus, which span the day.

        The first few would come earlier for a common stimulus than for a rare one, and a slow
        change would pose as tuning.
        """
        order = np.take_along_axis(
            self.order, spread_ranks(self.counts, counts, self.order.shape[1]), 1
        )
        return replace(self, counts=counts, order=order)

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
        return Sample(self, self.order, np.zeros_like(self.counts), self.counts)

    def quarters(self, n_halvings: int) -> np.ndarray:
        """The quarter, 0 to 3, of each trial of `order` in each halving; -1 beyond the `counts`.

        Wherever a day is compared with itself, these are its halves. The session is a ring that is
        cut in two, and each halving turns the cut. The first is early against late. Random halves
        would put neighbouring trials on opposite sides, and so share whatever is slow.
        """
        counts, ranks = self.counts[:, None], np.arange(self.order.shape[1])
        turns = np.arange(n_halvings)[:, None, None] / n_halvings / 2  # half a turn swaps them
        places = (ranks + (turns * counts).astype(int)) % counts.clip(1)
        return np.where(ranks < counts, 4 * places // counts.clip(1), -1).astype(np.int8)

    def halvings(self, n_halvings: int) -> Iterator[np.ndarray]:
        """Each halving's trials, with those of the first half in front; it has any odd one."""
        for quarters in self.quarters(n_halvings):
            ranks = (quarters % 5).argsort(axis=1, kind="stable")
            yield np.take_along_axis(self.order, ranks, axis=1)

    def halves(self, n_halvings: int) -> Iterator[tuple[Sample, Sample]]:
        """The two samples of each halving."""
        start, middle = np.zeros_like(self.counts), self.counts - self.counts // 2
        for trials in self.halvings(n_halvings):
            yield Sample(self, trials, start, middle), Sample(self, trials, middle, self.counts)

    def random_halves(
        self, n_resamples: int, rng: np.random.Generator
    ) -> Iterator[tuple[Sample, Sample]]:
        """Random halvings, the same for every neuron; an odd trial goes to the second half."""
        start, middle = np.zeros_like(self.counts), self.counts // 2
        absent = np.arange(self.values.shape[1]) >= self.counts[:, None]
        for done in range(0, n_resamples, BATCH):
            keys = rng.random((min(BATCH, n_resamples - done), *absent.shape))
            for trials in (keys + absent).argsort(axis=-1):
                yield Sample(self, trials, start, middle), Sample(self, trials, middle, self.counts)

    def bootstraps(self, n_resamples: int, rng: np.random.Generator) -> Iterator[Sample]:
        """Trials drawn with replacement within each stimulus, with a trial's copies in a row."""
        start, n_places = np.zeros_like(self.counts), self.values.shape[1]
        unused = n_places * (np.arange(n_places) >= self.counts[:, None])
        for _ in range(n_resamples):
            trials = (rng.random(self.values.shape[:2]) * self.counts[:, None]).astype(np.int64)
            yield Sample(self, np.sort(trials + unused), start, self.counts)


def spread_ranks(counts: np.ndarray, wanted: np.ndarray, width: int) -> np.ndarray:
    """Evenly spaced ranks of `wanted` trials of each stimulus, padded to `width`."""
    ranks = (np.arange(width) + 0.5) * (counts / wanted.clip(1))[:, None]
    return np.minimum(ranks.astype(np.int64), (counts - 1).clip(0)[:, None])


@kernel
def _zscore(residuals: np.ndarray, sizes: np.ndarray) -> None:
    """In place, within each run of `sizes` rows. A neuron that does not vary in one gives zeros."""
    start, width = 0, residuals.shape[1]
    for size in sizes:
        rows, start = residuals[start : start + size], start + size
        count, total, squares = np.zeros((3, width))
        for row in rows:
            for lane in range(width):
                known = np.isfinite(row[lane])
                value = np.float64(row[lane]) if known else 0.0
                count[lane] += known
                total[lane] += value
                squares[lane] += value * value
        mean = total / count
        variance = squares / count - mean**2
        scale = np.where(variance > 1e-12 * mean**2, 1 / np.sqrt(variance), 0)
        for row in rows:
            for lane in range(width):
                row[lane] = (row[lane] - mean[lane]) * scale[lane]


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
