"""Small files as labs' tools write them."""

import numpy as np
import pandas as pd

import corrnet

FRAMES = {"first_frame": 0, "window": (0, 5)}
N_FRAMES, ONSETS = 100, np.arange(10, 90, 10)


def write_table(path, /, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)


def write_trials(folder, onsets=ONSETS, stimuli=("a", "b"), name="trials.csv", **more):
    write_table(folder / name, stimulus=np.resize(stimuli, len(onsets)), start_frame=onsets, **more)


def numbered(n_rois):
    """Traces that tell their ROI: each is 100 times its row, plus the frame."""
    return 100.0 * np.arange(n_rois)[:, None] + np.arange(N_FRAMES)


def write_suite2p(folder, traces=None, iscell=None, plane=0, **arrays):
    traces = numbered(len(iscell)) if traces is None else traces
    iscell = np.ones(len(traces)) if iscell is None else np.array(iscell, float)
    (folder := folder / f"suite2p/plane{plane}").mkdir(parents=True)
    defaults = {
        "F": traces,
        "Fneu": 0 * traces,
        "iscell": iscell if iscell.ndim == 2 else np.c_[iscell, iscell],
    }
    for name, values in (defaults | arrays).items():
        np.save(folder / name, values)
    return folder


def read(folder, paths, days=None, /, **reading):
    """The only field of a sheet with a row for each path."""
    paths = [paths] if isinstance(paths, str) else paths
    days = days or range(1, len(paths) + 1)
    write_table(
        folder / "fields.csv", mouse="m", field="f", day=days, path=[str(path) for path in paths]
    )
    return corrnet.read_study(folder / "fields.csv", **reading)["m", "f"]


def rois_of(field):
    """Which ROI of `numbered` traces each cell is, (day, cell)."""
    return (field.responses.values[:, :, 0, 0] // 100).tolist()


def notes(field):
    return field.attrs["notes"]
