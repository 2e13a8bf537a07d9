"""Time reading a simulated track from a table of frames, against plain pandas."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import corrnet

OPTIONS = {"axes": "time neuron", "stimulus_bins": 20, "stimulus_range": (0, 100)}


def plain(folder: Path) -> np.ndarray:
    """The mean of each lap and bin, with the laps given and nothing checked."""
    table, traces = pd.read_csv(folder / "frames.csv"), np.load(folder / "traces.npy")
    return pd.DataFrame(traces).groupby([table["position"] // 5, table["lap"]]).mean().to_numpy()


def ours(folder: Path) -> np.ndarray:
    """The same from the sheet."""
    return corrnet.read_study(folder / "fields.csv", **OPTIONS)["m", "f"].responses.values[0]


def main() -> None:
    """Print both times for a small and a large recording."""
    rng = np.random.default_rng(0)
    for n_neurons, n_frames in (100, 9000), (1000, 108_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            lap, position = np.divmod((np.arange(n_frames) + 0.5) / 3, 100)
            table = pd.DataFrame({"position": position, "lap": lap})
            table.to_csv(folder / "frames.csv", index=False)
            np.save(folder / "traces.npy", rng.random((n_frames, n_neurons), np.float32))
            sheet = "mouse,field,path,frames\nm,f,traces.npy,frames.csv\n"
            (folder / "fields.csv").write_text(sheet)
            np.testing.assert_allclose(ours(folder).reshape(n_neurons, -1).T, plain(folder), 1e-5)
            for read in plain, ours:
                timer = timeit.Timer(lambda read=read, folder=folder: read(folder))
                seconds = min(timer.repeat(3, 1))
                print(f"{n_neurons} neurons, {n_frames} frames, {read.__name__}: {seconds:.3f} s")


if __name__ == "__main__":
    main()
