"""Sums for the correlogram, and the trend and gain that are taken out before them."""

import numpy as np

from corrnet._kernels.compiling import summing

N_MOMENTS = 8  # SC and NC; then SC with SC, SC with NC and NC with NC, across halves and within


@summing
def remove_trend(values: np.ndarray, times: np.ndarray, counts: np.ndarray) -> None:
    """Subtract each neuron's line over `times` within stimuli, from (stimulus, trial, neuron)."""
    n_neurons = values.shape[2]
    mean_time = np.zeros((len(counts), n_neurons), np.float32)
    along, spread = np.zeros(n_neurons), np.zeros(n_neurons)
    for stimulus, count in enumerate(counts):
        n, time, squares = np.zeros(n_neurons), np.zeros(n_neurons), np.zeros(n_neurons)
        total, products = np.zeros(n_neurons), np.zeros(n_neurons)
        for trial in range(count):
            row, when = values[stimulus, trial], times[stimulus, trial]
            for neuron in range(n_neurons):
                known = row[neuron] == row[neuron]
                value, weight = row[neuron] if known else np.float32(0), 1.0 if known else 0.0
                n[neuron] += weight
                time[neuron] += weight * when
                squares[neuron] += weight * when * when
                total[neuron] += value
                products[neuron] += value * when
        for neuron in range(n_neurons):
            mean = time[neuron] / max(n[neuron], 1.0)
            mean_time[stimulus, neuron] = mean
            along[neuron] += products[neuron] - total[neuron] * mean
            spread[neuron] += squares[neuron] - time[neuron] * mean
    slopes = np.empty(n_neurons, np.float32)
    for neuron in range(n_neurons):
        slopes[neuron] = along[neuron] / spread[neuron] if spread[neuron] > 1e-9 else 0.0
    for stimulus, count in enumerate(counts):
        for trial in range(count):
            row, when = values[stimulus, trial], np.float32(times[stimulus, trial])
            for neuron in range(n_neurons):
                row[neuron] -= slopes[neuron] * (when - mean_time[stimulus, neuron])


@summing
def _mean_and_scale(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and 1 over its SD; 0 if it is flat. NaN is skipped."""
    sums = np.zeros((5, rows.shape[1]), np.float32)
    count, total, squares, mean, scale = sums[0], sums[1], sums[2], sums[3], sums[4]
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            known = rows[row, column] == rows[row, column]
            value = rows[row, column] if known else np.float32(0)
            count[column] += np.float32(known)
            total[column] += value
            squares[column] += value * value
    for column in range(rows.shape[1]):
        n = max(count[column], np.float32(1))
        mean[column] = total[column] / n
        variance = squares[column] / n - mean[column] * mean[column]
        scale[column] = 1 / np.sqrt(variance) if variance > 0 else 0.0
    return mean, scale


@summing
def remove_gain(tuning: np.ndarray, residuals: np.ndarray, sizes: np.ndarray) -> None:
    """Scale residuals (trial, neuron) to SD 1, and take each off its stimulus's population vector.

    `sizes` has the number of trials for each row of `tuning`.
    """
    level, scale = _mean_and_scale(tuning)[0], _mean_and_scale(residuals)[1]
    axis, first = np.empty(len(level), np.float32), 0
    for stimulus, size in enumerate(sizes):
        length = np.float32(0)
        for neuron in range(len(axis)):
            value = (tuning[stimulus, neuron] - level[neuron]) * scale[neuron]
            axis[neuron] = value if value == value else np.float32(0)
            length += axis[neuron] * axis[neuron]
        for trial in range(first, first + size):
            row, along = residuals[trial], np.float32(0)
            for neuron in range(len(axis)):
                row[neuron] *= scale[neuron]
                along += axis[neuron] * row[neuron] if row[neuron] == row[neuron] else np.float32(0)
            along = along / length if length else np.float32(0)
            for neuron in range(len(axis)):
                row[neuron] -= along * axis[neuron]
        first += size


@summing
def _centre(pairs: np.ndarray) -> None:
    """Subtract the mean. A pair that this half cannot measure gets the mean: no evidence."""
    count, total = 0, np.float64(0)
    for index in range(len(pairs)):
        count += pairs[index] == pairs[index]
        total += pairs[index] if pairs[index] == pairs[index] else np.float32(0)
    mean = np.float32(total / max(count, 1))
    for index in range(len(pairs)):
        pairs[index] = pairs[index] - mean if pairs[index] == pairs[index] else np.float32(0)


@summing
def add_halving(
    signal: np.ndarray,
    noise: np.ndarray,
    other_signal: np.ndarray,
    other_noise: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Add both halves' pair values to each pair's `N_MOMENTS`, after centring them in place."""
    for pairs in signal, noise, other_signal, other_noise:
        _centre(pairs)
    for row, (a, b) in enumerate(((signal, other_signal), (noise, other_noise))):
        for pair in range(len(a)):
            moments[row, pair] += a[pair] + b[pair]
        for pair in range(len(a)):
            moments[2 + 2 * row, pair] += np.float32(2) * a[pair] * b[pair]
        for pair in range(len(a)):
            moments[5 + 2 * row, pair] += a[pair] * a[pair] + b[pair] * b[pair]
    for pair in range(len(signal)):
        moments[3, pair] += signal[pair] * other_noise[pair] + other_signal[pair] * noise[pair]
    for pair in range(len(signal)):
        moments[6, pair] += signal[pair] * noise[pair] + other_signal[pair] * other_noise[pair]


@summing
def masked_sums(moments: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The sum of each row over the pairs in `mask`, in double precision."""
    sums = np.zeros(len(moments))
    for row in range(len(moments)):
        total = np.float64(0)
        for pair in range(len(mask)):
            total += moments[row, pair] if mask[pair] else np.float32(0)
        sums[row] = total
    return sums


@summing
def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first @ second.T` in double precision, without a copy."""
    sums = np.zeros((len(first), len(second)))
    for row, column in np.ndindex(sums.shape):
        total = 0.0
        for pair in range(first.shape[1]):
            total += first[row, pair] * second[column, pair]
        sums[row, column] = total
    return sums
