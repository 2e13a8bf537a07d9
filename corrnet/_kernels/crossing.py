"""Kernels for SC and NC within a run of trials, and for crossing one half of a day with the other.

Responses are (stimulus, trial, neuron), and `chosen` (stimulus, trial) says which trials to use.
"""

import numpy as np

from corrnet._kernels.compiling import kernel, summing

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


@summing
def tuning_of(
    values: np.ndarray,
    levels: np.ndarray,
    times: np.ndarray,
    chosen: np.ndarray,
    slopes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Tuning curves (stimulus, neuron) about their means, and 1 over their lengths.

    `values` are about each stimulus's `levels`, and NaN where missing. A curve that is flat before
    the line over time is taken out stays flat, or any two such would have the line's own shape.
    """
    n_stimuli, n_trials, n_neurons = values.shape
    curves, sums = (
        np.zeros((2, n_stimuli, n_neurons), np.float32),
        np.zeros((6, n_neurons), np.float32),
    )
    counts, known, size, scales = sums[0], sums[1], sums[2], sums[3]
    for stimulus in range(n_stimuli):
        raw, curve, level = curves[0, stimulus], curves[1, stimulus], levels[stimulus]
        counts.fill(0)
        for trial in range(n_trials):
            if chosen[stimulus, trial]:
                row, time = values[stimulus, trial], times[stimulus, trial]
                for neuron in range(n_neurons):
                    is_known = row[neuron] == row[neuron]
                    counts[neuron] += np.float32(is_known)
                    raw[neuron] += row[neuron] if is_known else np.float32(0)
                    curve[neuron] += time if is_known else np.float32(0)
        for neuron in range(n_neurons):
            mean = raw[neuron] / counts[neuron]
            raw[neuron] = level[neuron] + mean
            curve[neuron] = raw[neuron] - slopes[neuron] * curve[neuron] / counts[neuron]
            known[neuron] += np.float32(counts[neuron] > 0)
            size[neuron] += mean * mean if counts[neuron] > 0 else np.float32(0)
    before, after = _centre(curves[0], known), _centre(curves[1], known)
    for neuron in range(n_neurons):
        is_tuned = min(before[neuron], after[neuron]) > FLAT_TUNING * size[neuron]
        scales[neuron] = 1 / np.sqrt(after[neuron]) if is_tuned else 0
    return curves[1], scales


@summing
def _centre(curves: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Subtract each column's mean, which a missing value then takes; give the sums of squares."""
    means, squares = np.zeros(len(known), np.float32), np.zeros(len(known), np.float32)
    for row in range(len(curves)):
        for column in range(len(known)):
            value = curves[row, column]
            means[column] += value if value == value else np.float32(0)
    for row in range(len(curves)):
        for column in range(len(known)):
            value = curves[row, column] - means[column] / known[column]
            curves[row, column] = value = value if value == value else np.float32(0)
            squares[column] += value * value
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
        axis, load, length = axes[stimulus], loads[stimulus], np.float32(0)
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
                load[neuron] += value * along
                squares[neuron] += value * value
            shared += along * along
        for neuron in range(n_neurons):
            shared -= axis[neuron] * axis[neuron] * squares[neuron]
        for neuron in range(n_neurons):
            load[neuron] -= axis[neuron] * (squares[neuron] + shared / np.float32(2))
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
