"""Decoding, turnover, changed pairs and drift rates, written plainly.

Responses are (day, neuron, stimulus, trial) with equal trials; a cell may be missing on a day.
"""

from itertools import product

import numpy as np
from scipy.stats import f_oneway
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold


def accuracy(responses):
    """The matrix of days, with one fit for each entry and fold."""
    responses = responses if (responses < 0).any() else np.sqrt(responses)
    n_days, _, n_stimuli, n_trials = responses.shape
    seen, correct = np.isfinite(responses[:, :, 0, 0]), np.zeros((n_days, n_days))
    for first, second in product(range(n_days), repeat=2):
        for train, test in KFold(5).split(range(n_trials)):
            variances = responses[first][..., train].var(axis=2).mean(axis=1)
            scale = np.sqrt(variances + np.median(variances[variances > 0]))
            x, y = (
                (responses[day][..., trials].reshape(len(scale), -1).T / scale)[
                    :, seen[first] & seen[second]
                ]
                for day, trials in ((first, train), (second, test))
            )
            model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5)
            model.fit(x, np.repeat(range(n_stimuli), len(train)))
            correct[first, second] += np.sum(
                model.predict(y) == np.repeat(range(n_stimuli), len(test))
            )
    return correct / (n_stimuli * n_trials)


def _halves(responses, day):
    both = responses[day : day + 2]
    both = both[:, np.isfinite(both).all(axis=(0, 2, 3))]
    return [half for own in both for half in np.split(own, 2, axis=2)]


def turnover(responses):
    """Over all successive days."""
    excess = n_tuned = 0
    for day in range(len(responses) - 1):
        halves = _halves(responses, day)
        a, b, c, d = (f_oneway(*half.swapaxes(0, 1), axis=1).pvalue < 0.05 for half in halves)
        for own, retest, other in (a, b, d), (b, a, c), (c, d, b), (d, c, a):
            excess += np.sum(own & ~other) - np.sum(own & ~retest)
            n_tuned += own.sum()
    return excess / n_tuned


def changed_pairs(responses):
    """For SC and NC, about mean tuning curves."""
    changed = []
    for day in range(len(responses) - 1):
        pairs = []
        for half in _halves(responses, day):
            n, repeats = len(half), np.arange(half.shape[2]) - (half.shape[2] - 1) / 2
            half = half - np.outer((half @ repeats).mean(axis=1), repeats)[:, None] / (
                repeats @ repeats
            )
            signal = np.corrcoef(*(part.mean(axis=2) for part in np.array_split(half, 2, 2)))[
                :n, n:
            ]
            noise = np.corrcoef((half - half.mean(axis=2, keepdims=True)).reshape(n, -1))
            pairs.append([each[np.triu_indices(n, 1)] for each in ((signal + signal.T) / 2, noise)])
        a, b, c, d = np.array(pairs)
        contrasts = np.abs([c + d - a - b, a - b - c + d])
        limits = np.quantile(contrasts, 0.95, axis=2, keepdims=True).min(axis=0)
        changed.append(np.subtract(*(contrasts > limits).astype(int)))
    return np.concatenate(changed, axis=1).mean(axis=1)


def drift_rates(responses, days, n_halvings=4):
    """Of tuning curves, population vectors and representational similarity."""
    n_stimuli, n_trials = responses.shape[2:]
    halves = np.array(
        [
            [
                half.mean(axis=3)
                for half in np.split(
                    np.roll(responses, turn * n_trials // (2 * n_halvings), 3), 2, 3
                )
            ]
            for turn in range(n_halvings)
        ]
    )
    rows = []
    for first, second in zip(*np.triu_indices(len(days), 1), strict=True):
        curves = halves[:, :, [first, second]]
        curves = curves[:, :, :, np.isfinite(curves).all(axis=(0, 1, 2, 4))]
        vectors = _unit_rows(curves.swapaxes(3, 4))
        similar = (vectors @ vectors.swapaxes(3, 4))[..., None, *np.triu_indices(n_stimuli, 1)]
        for each in _unit_rows(curves), vectors, _unit_rows(similar):
            r = np.einsum("harv,hbrv->ab", each[:, 0], each[:, 1]) / each[:, 0, 0, :, 0].size
            ceiling = np.sqrt(r[0, 0] * r[1, 1])
            rows.append((days[second] - days[first], (r[0, 1] + r[1, 0]) / 2 / ceiling, ceiling))
    measures = np.reshape(rows, (-1, 3, 3)).transpose(1, 2, 0)
    return [-np.polyfit(gap, kept, 1, w=np.sqrt(ceiling))[0] for gap, kept, ceiling in measures]


def _unit_rows(values):
    values = values - values.mean(axis=-1, keepdims=True)
    return values / np.linalg.norm(values, axis=-1, keepdims=True)
