"""Small NWB files, written by pynwb."""

import warnings
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np
import pynwb


@contextmanager
def nwb_file(path, about="a session", stimuli="ab" * 4):
    """A file that is written when the block ends. Its trials take 1 s, and start every 2 s."""
    file = pynwb.NWBFile(about, "test", datetime(2026, 1, 1, tzinfo=UTC))
    if len(stimuli):
        file.add_trial_column("stimulus", "-")
    for number, stimulus in enumerate(stimuli):
        file.add_trial(start_time=2.0 * number, stop_time=2.0 * number + 1, stimulus=stimulus)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the unusual files that tests write on purpose
        yield file
        with pynwb.NWBHDF5IO(path, "w") as out:
            out.write(file)


def member(file, module, name, kind):
    if module not in file.processing:
        file.create_processing_module(module, "-")
    if name not in file.processing[module].data_interfaces:
        file.processing[module].add(kind(name=name))
    return file.processing[module][name]


def add_plane(file, emission=510.0, **more):
    name = f"imaging{len(file.imaging_planes)}"
    return file.create_imaging_plane(
        name=name,
        optical_channel=pynwb.ophys.OpticalChannel("light", "-", emission),
        device=file.create_device(name),
        excitation_lambda=920.0,
        **dict.fromkeys(("description", "indicator", "location"), "-") | more,
    )


def add_table(file, rois, module="ophys", name="rois", about="-", plane=None, **columns):
    """`rois` is their number, or the arguments of each. A column of lists is ragged."""
    table = member(
        file, module, "ImageSegmentation", pynwb.ophys.ImageSegmentation
    ).create_plane_segmentation(
        name=name, description=about, imaging_plane=plane or add_plane(file)
    )
    if isinstance(rois, int):
        rois = [{"pixel_mask": [(row, 2 * row, 1.0)]} for row in range(rois)]
    for roi in rois:
        table.add_roi(**roi)
    for column, values in columns.items():
        table.add_column(column, "-", data=values, index=isinstance(values[0], list))
    return table


def add_series(file, table, traces, name="ophys/Fluorescence/traces", rows=None, **more):
    """`traces` are (ROI, frame), at 5 Hz unless `more` says otherwise."""
    module, container, name = name.split("/")
    kind = pynwb.ophys.DfOverF if container == "DfOverF" else pynwb.ophys.Fluorescence
    rows = list(range(len(table)) if rows is None else rows)
    timing = {} if "timestamps" in more else {"rate": 5.0}
    return member(file, module, container, kind).create_roi_response_series(
        name=name,
        unit="a.u.",
        rois=table.create_roi_table_region(description="-", region=rows),
        **{"data": np.transpose(traces)} | timing | more,
    )
