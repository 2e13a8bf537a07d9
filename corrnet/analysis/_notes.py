"""What a field had lost before its analysis began."""

import json
from collections.abc import Iterator

import numpy as np
import xarray as xr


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
