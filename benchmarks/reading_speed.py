"""Reading 2 GB of traces, against a plain read: python benchmarks/reading_speed.py."""

import timing  # isort: skip

import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pynwb

import corrnet

SHAPE = 2000, 250_000  # ROIs and frames of float32
# Chunks of the compressed traces, which are a quarter as long. `True` is h5py's own choice.
CHUNKS = True, (1, 62_500), (2000, 8), (2000, 4096), (64, 64)
OPTIONS = {"trials": "trials.csv", "first_frame": 0, "window": (0, 60), "baseline": (-30, 0)}
PEAK = (
    "import corrnet, re, sys; corrnet.read_study(sys.argv[1], **eval(sys.argv[2]))['m', 'f'];"
    r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
)


def write_hdf5(path: Path, traces: np.ndarray) -> None:
    """ROIs first."""
    with h5py.File(path, "w") as file:
        file["traces"] = traces


def write_nwb(path: Path, traces: np.ndarray) -> None:
    """Time first."""
    file = pynwb.NWBFile("simulated", "benchmark", datetime(2026, 1, 1, tzinfo=UTC))
    plane = file.create_imaging_plane(
        name="plane",
        optical_channel=pynwb.ophys.OpticalChannel(
            name="green", description="", emission_lambda=500.0
        ),
        device=file.create_device("scope"),
        excitation_lambda=900.0,
        **dict.fromkeys(("description", "indicator", "location"), "none"),
    )
    module = file.create_processing_module("ophys", "traces")
    module.add(segmentation := pynwb.ophys.ImageSegmentation())
    table = segmentation.create_plane_segmentation(description="none", imaging_plane=plane)
    for roi in range(len(traces)):
        table.add_roi(pixel_mask=[(roi, 0, 1.0)])
    rois = table.create_roi_table_region(region=list(range(len(traces))), description="all")
    data = traces.reshape(SHAPE[::-1])
    module.add(pynwb.ophys.RoiResponseSeries(name="F", data=data, rois=rois, unit="a", rate=30.0))
    with pynwb.NWBHDF5IO(path, "w") as out:
        out.write(file)


def unpack(path: Path) -> np.ndarray:
    """The plain read of compressed traces."""
    with h5py.File(path) as file:
        return file["traces"][()]


def measure(path: Path, label: str, plain: Callable[[Path], object]) -> None:
    """Print the row of one file."""
    sheet = path.with_name("fields.csv")
    options = OPTIONS | ({} if path.suffix == ".nwb" else {"axes": "neuron time"})
    sheet.write_text(f"mouse,field,path\nm,f,{path.name}\n")
    times = timing.seconds(
        lambda: corrnet.read_study(sheet, **options)["m", "f"],
        lambda: plain(path),
        repeats=2,
    )
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, sheet, repr(options)])) / 2**20
    timing.show(f"{label}, peaking at {peak:.2f} GiB", *times, "0.5x")


if __name__ == "__main__":
    print(timing.HEADER)
    values = np.tile(np.random.default_rng(0).random((20, SHAPE[1]), np.float32), (100, 1))
    with tempfile.TemporaryDirectory() as scratch:
        trials = {"stimulus": np.arange(1360) % 34, "start_frame": 100 + 180 * np.arange(1360)}
        pd.DataFrame(trials).to_csv(Path(scratch, "trials.csv"), index=False)
        for name, write in {"x.npy": np.save, "x.h5": write_hdf5, "x.nwb": write_nwb}.items():
            write(Path(scratch, name), values)
            measure(Path(scratch, name), Path(name).suffix, partial(np.fromfile, dtype=np.uint8))
            Path(scratch, name).unlink()
        pd.DataFrame(trials)[:340].to_csv(Path(scratch, "trials.csv"), index=False)
        for chunks in CHUNKS:
            with h5py.File(Path(scratch, "x.h5"), "w") as file:
                short = values[:, : SHAPE[1] // 4]
                traces = file.create_dataset("traces", data=short, chunks=chunks, compression=1)
                label = f"0.5 GB of .h5, compressed in chunks of {traces.chunks}"
            measure(Path(scratch, "x.h5"), label, unpack)
