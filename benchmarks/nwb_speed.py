"""Reading simulated NWB files, against h5py's read of their arrays: python benchmarks/nwb_speed.py.

Each file is read from its sheet to its responses. In each, one kind of array is large.
"""

import timing  # isort: skip

import tempfile
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pynwb
from pynwb.core import VectorData

import corrnet

N_ROIS, SIDE, N_FRAMES, N_TRIALS = 400, 512, 100_000, 100
TABLE, SERIES = "processing/ophys/ImageSegmentation/rois", "processing/ophys/traces"


def packed(values: np.ndarray, chunks: tuple[int, ...] | bool) -> pynwb.H5DataIO:
    """An array to be written in compressed chunks."""
    return pynwb.H5DataIO(values, chunks=chunks, compression="gzip")


def image_masks() -> np.ndarray:
    """A square of 12 pixels for each ROI."""
    masks = np.zeros((N_ROIS, SIDE, SIDE), np.float32)
    for roi, mask in enumerate(masks):
        mask[roi : roi + 12, roi : roi + 12] = 1
    return masks


def write(path: Path, masks: object = None, traces: object = None) -> None:
    """Without `masks` each ROI is one pixel, and without `traces` the recording is short."""
    file = pynwb.NWBFile(
        session_description="simulated",
        identifier="benchmark",
        session_start_time=datetime(2026, 1, 1, tzinfo=UTC),
    )
    plane = file.create_imaging_plane(
        name="plane",
        optical_channel=pynwb.ophys.OpticalChannel(
            name="green", description="none", emission_lambda=500.0
        ),
        device=file.create_device(name="scope"),
        excitation_lambda=900.0,
        **dict.fromkeys(("description", "indicator", "location"), "none"),
    )
    module = file.create_processing_module(name="ophys", description="traces")
    module.add(segmentation := pynwb.ophys.ImageSegmentation())
    columns = [] if masks is None else [VectorData(name="image_mask", description="", data=masks)]
    table = pynwb.ophys.PlaneSegmentation(
        name="rois", description="none", imaging_plane=plane, columns=columns
    )
    segmentation.add_plane_segmentation(table)
    for roi in range(N_ROIS - len(table)):
        table.add_roi(pixel_mask=[(roi, 0, 1.0)])
    rois = table.create_roi_table_region(region=list(range(N_ROIS)), description="all")
    if traces is None:
        traces = np.random.default_rng(0).random((10 * N_TRIALS, N_ROIS), np.float32)
    module.add(
        pynwb.ophys.RoiResponseSeries(name="traces", data=traces, unit="none", rois=rois, rate=30.0)
    )
    file.add_trial_column("stimulus", "none")
    step = traces.shape[0] / 30 / N_TRIALS
    for trial in range(N_TRIALS):
        file.add_trial(start_time=trial * step, stop_time=(trial + 0.5) * step, stimulus=trial % 5)
    with pynwb.NWBHDF5IO(path, "w") as out:
        out.write(file)


def measure(work: str, path: Path) -> None:
    """Print the row of one file."""
    sheet = path.with_name("fields.csv")
    sheet.write_text(f"mouse,field,path\nm,f,{path.name}\n")

    def plain() -> list[np.ndarray]:
        with h5py.File(path) as file:
            masks = file[TABLE].get("image_mask") or file[TABLE]["pixel_mask"]
            return [masks[:], file[SERIES]["data"][:]]

    times = timing.seconds(lambda: corrnet.read_study(sheet)["m", "f"], plain, repeats=2)
    timing.show(work, *times, "0.5x")


if __name__ == "__main__":
    print(timing.HEADER)
    masks = image_masks()
    traces = np.random.default_rng(0).random((N_FRAMES, N_ROIS), np.float32)
    files = {
        "image masks in one piece": {"masks": masks},
        "image masks in compressed chunks": {"masks": packed(masks, True)},
        "image masks, all ROIs in each chunk": {"masks": packed(masks, (N_ROIS, 64, 64))},
        "traces in compressed chunks": {"traces": packed(traces, True)},
        "traces, all frames in each chunk": {"traces": packed(traces, (N_FRAMES, 16))},
    }
    with tempfile.TemporaryDirectory() as scratch:
        for work, arrays in files.items():
            write(Path(scratch, "x.nwb"), **arrays)
            measure(work, Path(scratch, "x.nwb"))
