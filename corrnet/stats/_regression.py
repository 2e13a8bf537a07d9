"""Removing what covariates, or the trial before, explain of each neuron's responses."""

import numpy as np

from corrnet.stats._means import defined_mean


def regress_out(responses: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Subtract each neuron's least-squares fit to (covariate, stimulus, trial) values.

    Fit and subtraction are within each stimulus, so mean tuning stays as it is. A trial without its
    covariates becomes missing.
    """
    known = np.isfinite(covariates).all(axis=0)
    covariates = np.where(known, covariates, 0).astype(np.float64)
    present = np.isfinite(responses) & known
    values = np.where(present, responses, np.float64(0)).reshape(len(responses), -1)
    designs: dict[bytes, list[int]] = {}  # neurons with the same trials share a design
    for neuron, trials in enumerate(np.packbits(present.reshape(values.shape), axis=1)):
        designs.setdefault(trials.tobytes(), []).append(neuron)
    for neurons in designs.values():
        design = _centred(covariates, present[neurons[0]])
        rows = neurons if len(designs) > 1 else slice(None)
        weights = values[rows] @ design.T @ np.linalg.pinv(design @ design.T, 1e-10, hermitian=True)
        values[rows] -= weights.dot(design)
    values[~present.reshape(values.shape)] = np.nan
    return values.reshape(responses.shape)


def previous_responses(responses: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each neuron's response on the trial before, given one day's (stimulus, trial) `times`."""
    order = times.argsort(axis=None, kind="stable")[: np.isfinite(times).sum()]
    previous = np.full((len(responses), times.size), np.nan, np.float32)
    previous[:, order[1:]] = responses.reshape(previous.shape)[:, order[:-1]]
    return np.where(np.isfinite(previous), previous, np.nan).reshape(responses.shape)


def without_previous(responses: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Subtract what lingers of each neuron's `previous` response; nothing where that is unknown.

    The slope is fitted within stimuli. It is applied to the tuning too, which holds the tuning for
    the stimulus before wherever the order of stimuli repeats.
    """
    previous = np.where(np.isfinite(responses), previous, np.nan)
    within = np.nan_to_num(previous - defined_mean(previous, axis=2)[..., None])
    spread = np.einsum("nst,nst->n", within, within)
    noise = np.nan_to_num(responses - defined_mean(responses, axis=2)[..., None])
    slopes = np.einsum("nst,nst->n", within, noise) / np.where(spread, spread, np.inf)
    level = defined_mean(previous.reshape(len(previous), -1), axis=1)
    return responses - slopes[:, None, None] * np.nan_to_num(previous - level[:, None, None])


def _centred(covariates: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each covariate about its mean within each stimulus, with unit norm and zero where missing."""
    first = np.take_along_axis(covariates, present.argmax(axis=1)[None, :, None], axis=2)
    shifted = (covariates - first) * present  # a constant becomes exactly zero
    means = shifted.sum(axis=2, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)
    design = ((shifted - means) * present).reshape(len(covariates), -1)
    norms = np.linalg.norm(design, axis=1, keepdims=True)
    return design / np.where(norms, norms, 1)
