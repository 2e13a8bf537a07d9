"""Kernels for SC and NC within a run of trials, and for crossing one half of a day with the other.

Responses are (stimulus, trial, neuron), and `chosen` (stimulus, trial) says which trials to use.
Neurons that are all zero pad them to whole vectors.
"""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel, summing
from corrnet._kernels.vectors import LANES, cast, full, load, sqrt, store, where

# A sum of squares that is a smaller share of what was subtracted to get it is rounding.
FLAT_TUNING, FLAT_NOISE = 1e-10, 1e-6


@kernel
def varies(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Whether each neuron has two different responses to some stimulus."""
    n_neurons = values.shape[2]
    found, last = np.zeros(n_neurons, np.bool_), np.empty(n_neurons, np.float32)
    for stimulus in range(len(values)):
        last.fill(np.nan)
        for trial in range(values.shape[1]):
            if chosen[stimulus, trial]:
                row = values[stimulus, trial]
                for neuron in range(n_neurons):
                    found[neuron] |= abs(row[neuron] - last[neuron]) > 0
                    last[neuron] = row[neuron] if row[neuron] == row[neuron] else last[neuron]
        if found.all():
            break
    return found


@summing
def residuals_of(values: np.ndarray, times: np.ndarray, chosen: np.ndarray) -> tuple:
    """What is left of the responses without each stimulus's mean and each neuron's line over time.

    Returns the residuals (trial, neuron), the slopes of the lines, and the rows whose products are
    what the residuals' products lack of the responses': one for each stimulus and one for the line.
    """
    n_stimuli, n_trials, n_neurons = values.shape
    residuals = np.empty((np.count_nonzero(chosen), n_neurons), np.float32)
    removed = np.zeros((n_stimuli + 1, n_neurons), np.float32)
    slopes, delays = np.zeros(n_neurons, np.float32), np.empty(len(residuals), np.float32)
    index, spread = 0, np.float32(0)
    for stimulus in range(n_stimuli):
        mean, size, middle = removed[stimulus], 0, 0.0
        for trial in range(n_trials):
            if chosen[stimulus, trial]:
                size, middle, row = (
                    size + 1,
                    middle + times[stimulus, trial],
                    values[stimulus, trial],
                )
                for neuron in range(n_neurons):
                    mean[neuron] += row[neuron]
        share = np.float32(1 / max(size, 1))
        for trial in range(n_trials):
            if chosen[stimulus, trial]:
                row, residual = values[stimulus, trial], residuals[index]
                delays[index] = delay = np.float32(times[stimulus, trial] - middle / size)
                for neuron in range(n_neurons):
                    residual[neuron] = row[neuron] - mean[neuron] * share
                    slopes[neuron] += residual[neuron] * delay
                index, spread = index + 1, spread + delay * delay
        for neuron in range(n_neurons):
            mean[neuron] *= np.sqrt(share)
    scale = np.float32(spread**-0.5 if spread > 1e-9 else 0)
    for neuron in range(n_neurons):
        removed[n_stimuli, neuron] = slopes[neuron] * scale
        slopes[neuron] *= scale * scale
    for index in range(len(residuals)):
        residual, delay = residuals[index], delays[index]
        for neuron in range(n_neurons):
            residual[neuron] -= slopes[neuron] * delay
    return residuals, slopes, removed


@kernel
def tuning_of(
    values: np.ndarray,
    levels: np.ndarray,
    times: np.ndarray,
    quarters: np.ndarray,
    slopes: np.ndarray,
) -> np.ndarray:
    """Tuning curves (3, stimulus, neuron) about their means, in quarters 0 and 1 and in both.

    The first two have unit length. `values` are about each stimulus's `levels`, and NaN where
    missing. A curve that is flat before the line over time is taken out stays flat, or any two
    such would have the line's own shape.
    """
    n_stimuli, n_trials, n_blocks = *quarters.shape, len(slopes) // LANES
    trials = values.reshape(n_stimuli, n_trials, n_blocks, LANES)
    centers, lines = levels.reshape(n_stimuli, n_blocks, LANES), slopes.reshape(n_blocks, LANES)
    raws = np.empty((3, n_stimuli, n_blocks, LANES), np.float32)
    curves, sizes = np.empty_like(raws), np.zeros((3, n_blocks, LANES), np.float32)
    for stimulus, block in np.ndindex(n_stimuli, n_blocks):
        a = _totals(trials, times, quarters, stimulus, block, 0)
        b = _totals(trials, times, quarters, stimulus, block, 1)
        for part, (count, total, time) in enumerate(
            (a, b, (a[0] + b[0], a[1] + b[1], a[2] + b[2]))
        ):
            mean = total / count
            raw = load(centers, (stimulus, block)) + mean
            store(raws, (part, stimulus, block), raw)
            store(curves, (part, stimulus, block), raw - load(lines, block) * time / count)
            store(
                sizes, (part, block), load(sizes, (part, block)) + where(count > 0, mean * mean, 0)
            )
    for part, block in np.ndindex(3, n_blocks):
        before, after = _centre(raws, part, block), _centre(curves, part, block)
        is_tuned = where(before < after, before, after) > load(sizes, (part, block)) * FLAT_TUNING
        scale = where(is_tuned, 1 / sqrt(after), 0)
        for stimulus in range(n_stimuli if part < 2 else 0):
            store(curves, (part, stimulus, block), load(curves, (part, stimulus, block)) * scale)
    return curves.reshape(3, n_stimuli, len(slopes))


@inlined
def _totals(
    trials: np.ndarray, times: np.ndarray, quarters: np.ndarray, stimulus: int, block: int, own: int
) -> tuple:
    """How many trials each neuron has in one quarter, their total, and that of their times."""
    count = total = time = full(0, np.float32)
    for trial in range(quarters.shape[1]):
        if load(quarters, (stimulus, trial)) == own:
            value = load(trials, (stimulus, trial, block))
            known = cast(value == value, np.float32)
            count, total = count + known, total + where(value == value, value, 0)
            time += known * load(times, (stimulus, trial))
    return count, total, time


@inlined
def _centre(curves: np.ndarray, part: int, block: int) -> Any:
    """Subtract each curve's mean, which a missing value then takes; give the sums of squares."""
    count = total = squares = full(0, np.float32)
    for stimulus in range(curves.shape[1]):
        value = load(curves, (part, stimulus, block))
        count, total = count + (value == value), total + where(value == value, value, 0)
    mean = total / count
    for stimulus in range(curves.shape[1]):
        value = load(curves, (part, stimulus, block))
        value = where(value == value, value - mean, 0)
        store(curves, (part, stimulus, block), value)
        squares += value * value
    return squares


@summing
def gain_of(
    residuals: np.ndarray, removed: np.ndarray, tuning: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """1 over the residuals' lengths, and `axes` and `loads` (stimulus, neuron) for a shared gain.

    With the residuals at unit length, the gain's part of NC is `axes.T @ loads` plus its transpose.
    That is what NC loses if each trial is projected off its stimulus's population vector, less
    what independent neurons would lose.
    """
    n_stimuli, n_neurons = tuning.shape
    axes, loads = np.zeros_like(tuning), np.zeros_like(tuning)
    sums = np.zeros((3, n_neurons), np.float32)
    scales, least, squares = sums[0], sums[1], sums[2]
    for index in range(len(residuals)):
        for neuron in range(n_neurons):
            scales[neuron] += residuals[index, neuron] * residuals[index, neuron]
    for index in range(len(removed)):
        for neuron in range(n_neurons):
            least[neuron] += removed[index, neuron] * removed[index, neuron]
    for neuron in range(n_neurons):
        is_flat = scales[neuron] <= FLAT_NOISE * least[neuron]
        scales[neuron] = 0 if is_flat else 1 / np.sqrt(scales[neuron])
    stop = 0
    for stimulus in range(n_stimuli):
        axis, loading, length = axes[stimulus], loads[stimulus], np.float32(0)
        for neuron in range(n_neurons):
            axis[neuron] = tuning[stimulus, neuron] * scales[neuron]
            length += axis[neuron] * axis[neuron]
        for neuron in range(n_neurons):
            axis[neuron] /= max(np.sqrt(length), np.float32(1e-12))
        start, stop, shared = stop, stop + int(np.count_nonzero(chosen[stimulus])), np.float32(0)
        squares.fill(0)
        for index in range(start, stop):
            row, along = residuals[index], np.float32(0)
            for neuron in range(n_neurons):
                along += axis[neuron] * scales[neuron] * row[neuron]
            for neuron in range(n_neurons):
                value = scales[neuron] * row[neuron]
                loading[neuron] += value * along
                squares[neuron] += value * value
            shared += along * along
        for neuron in range(n_neurons):
            shared -= axis[neuron] * axis[neuron] * squares[neuron]
        for neuron in range(n_neurons):
            loading[neuron] -= axis[neuron] * (squares[neuron] + shared / np.float32(2))
    return scales, axes, loads


@summing
def place_pairs(
    whole: np.ndarray,
    corrections: np.ndarray,
    overlaps: np.ndarray | None,
    scales: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    """Put each pair's SC, NC, and NC without the gain at its place in the rows of `out`.

    They come from the upper triangles of products: the responses', and the `corrections`, which are
    what was removed from them, the gain, and the tuning. With gaps, a pair's products are from the
    trials that both neurons have, which `overlaps` counts.
    """
    n_neurons, start, signal, noise, rest = len(scales), 0, out[0], out[1], out[2]
    for i in range(n_neurons - 1):
        own, later, raw = places[start:], scales[i + 1 :], whole[i, i + 1 :]
        removed, gain = corrections[0, i, i + 1 :], corrections[1, i, i + 1 :]
        tuning, scale, factor = corrections[2, i, i + 1 :], scales[i], np.float32(1)
        for j in range(len(later)):
            if overlaps is not None:
                k = i + 1 + j
                factor = np.sqrt(overlaps[i, i] * overlaps[k, k]) / max(overlaps[i, k], 1)
            place, value = own[j], (raw[j] - removed[j]) * (scale * later[j])
            signal[place], noise[place] = tuning[j], value * factor
            rest[place] = (value - gain[j]) * factor
        start += len(later)


@summing
def cross_days(table: np.ndarray, known: np.ndarray, reach: int) -> np.ndarray:
    """Sums over the pairs that two days share, (day, lag, measure, sum); a lag may be negative.

    The `table` is (day, half, measure, pair), with zero for a pair that is not `known` on that day.
    A measure's sums are, two at a time: its total in each half; its products with SC across halves
    and within them; and the same with itself. The last three are the products of its first half
    with each measure in the other day's second half.
    """
    sums = np.zeros((len(table), 2 * reach + 1, 3, 9))
    for start in range(0, known.shape[1], 2048):  # so many pairs stay in the cache
        part = slice(start, min(start + 2048, known.shape[1]))
        for day, measure in np.ndindex(len(table), 3):
            first, second = table[day, 0, measure, part], table[day, 1, measure, part]
            early, late = table[day, 0, 0, part], table[day, 1, 0, part]
            for other in range(max(day - reach, 0), min(day + reach + 1, len(table))):
                shared, signal = known[other, part], table[other, 1, 0, part]
                noise, rest = table[other, 1, 1, part], table[other, 1, 2, part]
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = np.float32(0)
                for pair in range(len(shared)):
                    a, b = first[pair] * shared[pair], second[pair] * shared[pair]
                    s0, s1 = s0 + a, s1 + b
                    s2 += a * late[pair] + b * early[pair]
                    s3 += a * early[pair] + b * late[pair]
                    s4, s5 = s4 + a * b + a * b, s5 + a * a + b * b
                    s6, s7, s8 = s6 + a * signal[pair], s7 + a * noise[pair], s8 + a * rest[pair]
                for index, value in enumerate((s0, s1, s2, s3, s4, s5, s6, s7, s8)):
                    sums[day, other - day, measure, index] += value
    return sums
