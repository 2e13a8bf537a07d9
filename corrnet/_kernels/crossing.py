"""Kernels for SC and NC within a run of trials, and for crossing one half of a day with the other.

Responses are (stimulus, trial, neuron), and `chosen` (stimulus, trial) says which trials to use.
"""

import numpy as np

from corrnet._kernels.compiling import kernel, summing

# A sum of squares that is a smaller share of what was subtracted to get it is rounding.
FLAT_TUNING, FLAT_NOISE = 1e-10, 1e-6
# The measures whose products `add_halving` sums: SC is 0, NC is 1, and NC without the gain is 2.
MOMENTS = ((0, 0), (0, 1), (1, 1), (0, 2), (2, 2))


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
def finish_pairs(products: np.ndarray, scales: np.ndarray, pairs: np.ndarray) -> None:
    """Fill `pairs` with SC, NC, and NC without the gain, from the upper triangles of `products`.

    Those are of the responses, of what was removed from them, of the gain, and of the tuning.
    """
    n_neurons, start = len(scales), 0
    for i in range(n_neurons - 1):
        stop, later = start + n_neurons - i - 1, scales[i + 1 :]
        whole, removed = products[0, i, i + 1 :], products[1, i, i + 1 :]
        gain, tuning = products[2, i, i + 1 :], products[3, i, i + 1 :]
        signal, noise, rest = pairs[0, start:stop], pairs[1, start:stop], pairs[2, start:stop]
        for j in range(len(later)):
            signal[j] = tuning[j]
        for j in range(len(later)):
            noise[j] = (whole[j] - removed[j]) * (scales[i] * later[j])
        for j in range(len(later)):
            rest[j] = noise[j] - gain[j]
        start = stop


@summing
def add_halving(
    first: np.ndarray, second: np.ndarray, moments: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    """Add two halves' (measure, pair) to the `MOMENTS` across and within halves, (2, moment, pair).

    Both are also copied to the `places` of the first six rows of `out`.
    """
    for start in range(0, len(places), 1024):  # so many pairs stay in the cache
        part = slice(start, start + 1024)
        for index, (one, other) in enumerate(MOMENTS):
            a, b, c, d = (
                first[one, part],
                first[other, part],
                second[one, part],
                second[other, part],
            )
            across, within = moments[0, index, part], moments[1, index, part]
            for pair in range(len(a)):
                across[pair] += a[pair] * d[pair] + b[pair] * c[pair]
            for pair in range(len(a)):
                within[pair] += a[pair] * b[pair] + c[pair] * d[pair]
        own = places[part]
        for measure in range(3):
            a, c, early, late = (
                first[measure, part],
                second[measure, part],
                out[measure],
                out[3 + measure],
            )
            for pair in range(len(own)):
                early[own[pair]], late[own[pair]] = a[pair], c[pair]


@summing
def cross_days(table: np.ndarray, sums: np.ndarray) -> None:
    """Add the products of each day's rows with those of later days to `sums` (day, lag, 7, 7).

    A day of the `table` has each half's three measures and then a row of ones, over pairs and one
    spare place. No half is multiplied by the same half of another day.
    """
    n_pairs = table.shape[2] - 1
    for start in range(0, n_pairs, 512):
        part = slice(start, min(start + 512, n_pairs))
        for day, lag, half in np.ndindex(len(table), sums.shape[1], 2):
            if day + lag >= len(table):
                continue
            later, top, found = table[day + lag], 3 - 3 * half, sums[day, lag]
            a, b, c, ones = (
                later[top, part],
                later[top + 1, part],
                later[top + 2, part],
                later[6, part],
            )
            for row in 3 * half, 3 * half + 1, 3 * half + 2, 6:
                own = table[day, row, part]
                with_a = with_b = with_c = total = np.float32(0)
                for pair in range(len(own)):
                    with_a += own[pair] * a[pair]
                    with_b += own[pair] * b[pair]
                    with_c += own[pair] * c[pair]
                    total += own[pair] * ones[pair]
                found[row, top] += with_a
                found[row, top + 1] += with_b
                found[row, top + 2] += with_c
                found[row, 6] += total if row < 6 or half else 0
