"""What was left out of each field and day, and why."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.pairs import count_pairs
from corrnet.stats._sessions import min_trials, pack
from corrnet.stats.blocks import each_stored_block
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import MEASURES

# What a field had lost before its analysis began.


def notes_of(data: xr.Dataset) -> Iterator[tuple]:
    """Rows of (day, what, reason, n, of, ids); the day is None if it concerns all of them."""
    notes = json.loads(data.attrs.get("notes", "[]"))
    yield from map(tuple, notes)
    listed = {day for day, what, *_ in notes if what == "trial"}
    for day, values in zip(data["day"].values.tolist(), data.responses.values, strict=True):
        present = np.isfinite(values).any(axis=0)
        # Empty places after a stimulus's last trial are only padding.
        held = np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
        stimuli, trials = np.nonzero(held & ~present)
        if len(trials) and day not in listed:
            ids = "; ".join(
                f"stimulus {stimulus} trial {trial}"
                for stimulus, trial in zip(data["stimulus"].values[stimuli], trials, strict=True)
            )
            yield day, "trial", "no response from any neuron", len(trials), int(held.sum()), ids


COLUMNS = ["mouse", "field", "day", "what", "reason", "n", "of", "ids"]


def exclusions(field: ControlledField, stored: xr.Dataset) -> pd.DataFrame:
    """A row for each day and reason: `n` left out `of` how many, and their ids.

    The day is empty for what concerns a whole file or field.
    """
    counts = sum(map(_pair_counts, field.each_block(), each_stored_block(stored)))
    rows = [
        (*field.identity, day, *row)
        for index, day in enumerate(field.days)
        for row in _of_day(field, stored, index, np.array(counts)[index].tolist())
        if row[2]
    ]
    rows += [
        (*field.identity, np.nan if day is None else float(day), *note)
        for day, *note in notes_of(field.data)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _pair_counts(block: ControlledField, stored: xr.Dataset) -> np.ndarray:
    """For each day, the pairs of active neurons, those allowed, and those with each measure."""
    counts = []
    for day, values in enumerate(block.responses):
        session = block.session(values, None)
        defined = (np.isfinite(pairs_of(stored, measure, day)).sum() for measure in MEASURES)
        counts.append(
            [count_pairs(len(session.neurons)), block.shared_pairs(session).sum(), *defined]
        )
    return np.array(counts)


def _of_day(
    field: ControlledField, stored: xr.Dataset, day: int, pair_counts: list[int]
) -> Iterator[tuple]:
    data, settings = field.data, field.settings
    values = data.responses.values[day]
    session = pack(values, settings)
    active = np.isin(np.arange(len(values)), session.neurons)

    def listed(what: str, reason: str, left_out: np.ndarray) -> tuple:
        ids = "; ".join(map(str, data[what].values[left_out]))
        return what, reason, int(left_out.sum()), len(left_out), ids

    yield listed("neuron", "not seen", ~session.seen)
    reason = f"under {settings.min_active_trials} active trials"
    yield listed("neuron", reason, session.seen & ~active)
    if settings.responsive_only or settings.regress or settings.confirmed_only:
        session = field.session(field.responses[day], None)
        kept = np.isin(np.arange(len(values)), session.neurons)
        reason = "not responsive, or not tuned before regression"
        yield listed("neuron", "not confirmed, " * settings.confirmed_only + reason, active & ~kept)
        active = kept
    if active.any():
        reason = f"under {min_trials(settings.resampling)} trials"
        yield listed("stimulus", reason, session.counts == 0)
    every_pair, possible, *with_measure = pair_counts
    whole = count_pairs(len(session.neurons))
    yield "pair", "in different blocks", whole - every_pair, whole, ""
    yield "pair", "too close, or of another class", every_pair - possible, every_pair, ""
    for measure, part, count in zip(MEASURES, ("tuning", "residuals"), with_measure, strict=True):
        defined = np.isfinite(stored[f"{measure}_diagonal"].values[day])
        yield listed("neuron", f"flat {part} in most resamples", active & ~defined)
        undefined = possible - count
        yield "pair", f"no {measure} correlation between active neurons", undefined, possible, ""
    yield "response", "infinite", int(np.isinf(values).sum()), values.size, ""
    missing = np.isnan(values[active])
    gaps = missing[:, ~missing.all(axis=0)]
    yield "response", "missing from a trial that other neurons have", int(gaps.sum()), gaps.size, ""
