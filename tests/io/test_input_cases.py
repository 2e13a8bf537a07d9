"""Faults that users of such tools have met, each with its right result."""

import os
import pickle
from contextlib import nullcontext
from datetime import UTC, datetime

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import pynwb
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import corrnet
from corrnet.cli import main
from corrnet.io import stored
from corrnet.io.pickles import load_npy

import reference
from lab import (
    FRAMES,
    ONSETS,
    notes,
    numbered,
    read,
    rois_of,
    write_suite2p,
    write_table,
    write_trials,
)

SUITE2P = FRAMES | {"trials": "trials.csv"}
PLAIN = SUITE2P | {"axes": "neuron time"}


@pytest.fixture
def folder(tmp_path):
    write_trials(tmp_path)
    return tmp_path


def two_days(folder, iscell):
    for day in "ab":
        write_suite2p(folder / day, iscell=iscell)
    return ["a", "b"]


@pytest.mark.parametrize(
    ("base", "among", "roi"), [(1, "accepted", 3), (0, "accepted", 4), (0, "all", 2)]
)
def test_whose_index(folder, base, among, roi):
    write_table(folder / "match.csv", day1=[2], day2=[2])
    field = read(
        folder,
        two_days(folder, [0, 1, 0, 1, 1]),
        match="match.csv",
        match_base=base,
        match_among=among,
        **SUITE2P,
    )
    assert rois_of(field) == [[roi], [roi]]
    assert ("though rejected" in notes(field)) == (roi == 2)


@pytest.mark.parametrize(
    ("options", "message"), [({}, "Set `match_base`"), ({"match_base": 0}, "Set `match_among`")]
)
def test_a_plain_table_must_declare_its_convention(folder, options, message):
    write_table(folder / "match.csv", day1=[2], day2=[2])
    with pytest.raises(corrnet.InputError, match=message):
        read(folder, two_days(folder, [0, 1, 0, 1, 1]), match="match.csv", **options, **SUITE2P)


def test_cellregs_zero_is_missing_and_never_the_last_roi(folder):
    savemat(folder / "reg.mat", {"cell_registered_struct": {"cell_to_index_map": [[1, 0], [3, 2]]}})
    field = read(folder, two_days(folder, [1, 1, 1]), match="reg.mat", **SUITE2P)
    assert_array_equal(rois_of(field), [[0, 2], [np.nan, 1]])


def test_track2p_filters_on_probability_not_label(folder):
    paths = two_days(folder, [[1, 0.9], [1, 0.3], [0, 0.8], [1, 0.7]])
    (folder / "track2p").mkdir()
    np.save(folder / "track2p/track_ops", {"iscell_thr": 0.5})
    np.save(folder / "track2p/plane0_match_mat", np.array([[1, None]]))
    assert_array_equal(rois_of(read(folder, paths, match="track2p", **SUITE2P)), [[2], [np.nan]])
    np.save(folder / "track2p/plane0_match_mat", np.array([[3, None]]))
    with pytest.raises(corrnet.InputError, match=r"ROI 3.* has 3 to count of its 4 ROIs"):
        read(folder, paths, match="track2p", **SUITE2P)


def test_planes_are_in_numerical_order_and_combined_is_not_read(folder):
    for day in "ab":
        for index, plane in enumerate((2, 10)):
            write_suite2p(folder / day, numbered(4)[2 * index : 2 * index + 2], plane=plane)
        write_suite2p(folder / day, numbered(4), plane=99).rename(folder / day / "suite2p/combined")
    assert rois_of(read(folder, "a", **SUITE2P)) == [[0, 1, 2, 3]]
    for plane in (2, 10):
        np.save(folder / f"plane{plane}_suite2p_indices_nan", [[0.0, 1.0]])
    assert rois_of(read(folder, ["a", "b"], match=".", **SUITE2P)) == [[0, 2], [1, 3]]


def test_one_roi_twice(folder):
    (folder / "match.csv").write_text("0,0\n1,2\n2,2\n")
    with pytest.raises(corrnet.InputError, match="day 2: ROI 2 is in rows 2 and 3"):
        read(folder, two_days(folder, [1, 1, 1]), match="match.csv", match_base=0, **SUITE2P)


def test_unmatched_days_are_never_assumed_aligned(folder):
    with pytest.raises(corrnet.InputError, match="Set `match`"):
        read(folder, two_days(folder, [1, 1]), **SUITE2P)


@pytest.mark.parametrize("shift", [0, 1])
def test_wrong_matches_are_refused_before_analysis(folder, shift, capsys):
    for day, values in enumerate(corrnet.synthetic.responses(n_neurons=60, lost=0).values[:2]):
        np.save(folder / f"{day}", values)
    write_table(folder / "match.csv", day1=range(60), day2=np.roll(range(60), shift))
    options = {"axes": "neuron stimulus trial", "match": "match.csv", "match_base": 0}
    write_table(
        folder / "fields.csv", mouse="m", field="f", day=[1, 2], path=["0.npy", "1.npy"], **options
    )
    with pytest.raises(SystemExit) if shift else nullcontext():
        main(["check", str(folder / "fields.csv")])
    assert ("Most likely the matches are wrong" in capsys.readouterr().err) == bool(shift)


@pytest.mark.parametrize(
    "days",
    [
        ["day1", "day10", "day2"],
        ["1", "10,0", "2.0"],
        ["2026-03-30", "2026-04-08", "2026-03-31"],
        ["30/03/2026", "8/4/2026", "31/03/2026"],
        ["March 30, 2026", "8 Apr 2026", "20260331"],
    ],
)
def test_order_of_days(folder, days, capsys):
    for index, name in enumerate("abc"):
        np.save(folder / name, numbered(6)[2 * index : 2 * index + 2])
    field = read(folder, ["a.npy", "b.npy", "c.npy"], days, match="aligned", **PLAIN)
    assert field.day.values.tolist() == [1, 2, 10]
    assert rois_of(field) == [[0, 1], [4, 5], [2, 3]]
    (folder / "config.yaml").write_text(
        "reading: "
        "{match: aligned, trials: trials.csv, first_frame: 0, window: [0, 5], axes: neuron time}"
        "\nmin_active_trials: 2"
    )
    main(
        [
            "check",
            str(folder / "fields.csv"),
            "--configfile",
            str(folder / "config.yaml"),
            "--output",
            str(folder / "out"),
        ]
    )
    assert "unequal gaps of 1, 8 days" in capsys.readouterr().out
    assert (
        pd.read_csv(folder / "out/onset.csv").query("day == 1 and frames == 0")["mean"].item()
        == 50 + ONSETS.mean()
    )


def test_ambiguous_dates_are_refused(folder):
    with pytest.raises(corrnet.InputError, match=r"line 2: '01/02/2026' could be day or month"):
        read(folder, ["trials.csv"] * 2, ["01/02/2026", "03/02/2026"])


def test_dead_rois_are_judged_before_neuropil_subtraction(folder, rng):
    traces, neuropil = rng.random((2, 3, 100))
    traces[1] = 0
    write_suite2p(folder, traces, Fneu=neuropil, spks=np.where([[1], [1], [0]], traces, np.nan))
    field = read(folder, "suite2p", **SUITE2P)
    assert field.responses[0, 1].isnull().all() and '"dead' in notes(field)
    assert_allclose(
        field.responses[0, [0, 2], 0, 0], (traces - 0.7 * neuropil)[[0, 2], 10:15].mean(axis=1)
    )
    assert 'missing", 1, 3, "2"' in notes(read(folder, "suite2p", variable="spks", **SUITE2P))


def test_a_baseline_at_or_under_zero_gives_no_dff(folder):
    bump = np.isin(np.arange(100) % 10, range(5))
    write_suite2p(folder, np.array([[70], [60], [170]]) + 10.0 * bump, Fneu=np.full((3, 100), 100))
    field = read(folder, "suite2p", baseline=(-5, 0), dff=True, **SUITE2P)
    assert_allclose(field.responses[0, :, 0, 0], [np.nan, np.nan, 0.1])
    assert 'no dF/F", 2, 3' in notes(field)


def test_unequal_trials_are_not_cut(folder, rng):
    stimuli, traces = (
        rng.permutation(list("a" * 20 + "b" * 17 + "c" + "d" * 5)),
        rng.random((4, 43)),
    )
    traces[2, np.flatnonzero(stimuli == "a")[3]] = np.nan
    np.save(folder / "x", traces)
    write_trials(folder, np.arange(43), stimuli)
    field = read(folder, "x.npy", **PLAIN | {"window": (0, 1)})
    padded = np.stack(
        [
            np.pad(
                traces[:, stimuli == s],
                ((0, 0), (0, 20 - sum(stimuli == s))),
                constant_values=np.nan,
            )
            for s in "abcd"
        ],
        1,
    )
    assert_array_equal(field.responses[0], padded)
    with pytest.warns(RuntimeWarning):
        expected = reference.ragged_correlations(padded)[1]
    assert_allclose(corrnet.noise_correlation(field, resampling="none")[0], expected, atol=1e-5)


def test_frames_and_times_disagree(folder):
    np.savez(folder / "x", traces=numbered(2), clock=np.arange(103))
    with pytest.raises(corrnet.InputError, match="100 frames but 103 timestamps"):
        read(folder, "x.npz", times="clock", **PLAIN)


def test_a_window_past_the_end_is_dropped_and_listed(folder):
    np.save(folder / "x", numbered(2))
    write_trials(folder, [10, 95, 98], ["a"])
    field = read(folder, "x.npy", max_lost=0.4, **PLAIN)
    assert field.responses[0, 0, 0].values.tolist() == [12, 97]
    assert '1, 3, "4"' in notes(field)


def test_two_frame_rates(folder):
    write_suite2p(folder, numbered(2), ops={"fs": 10.0})
    write_table(folder / "trials.csv", stimulus="a", start_seconds=[1.0, 2.0])
    options = {"trials": "trials.csv", "window": (0, 0.1)}
    field = read(folder, "suite2p", rate=30, **options)
    assert field.responses[0, 0, 0].values.tolist() == [31, 61]
    assert "the file says 10 Hz; the given 30 Hz was used" in notes(field)
    with pytest.raises(corrnet.InputError, match="Set `rate`"):
        read(folder, "suite2p", **options)


def write_nwb(path, data, rows, ids=(10, 11, 12, 13, 14), **timing):
    file = pynwb.NWBFile("a test", "test", datetime(2026, 1, 1, tzinfo=UTC))
    channel = pynwb.ophys.OpticalChannel(name="green", description="", emission_lambda=500.0)
    plane = file.create_imaging_plane(
        name="plane",
        optical_channel=channel,
        description="x",
        device=file.create_device("scope"),
        excitation_lambda=900.0,
        indicator="x",
        location="x",
    )
    module = file.create_processing_module("ophys", "x")
    module.add(segmentation := pynwb.ophys.ImageSegmentation())
    table = segmentation.create_plane_segmentation(
        description="x", imaging_plane=plane, name="rois"
    )
    table.add_column("cell", "x")
    for index, cell in enumerate(ids):
        table.add_roi(pixel_mask=[(index, 2 * index, 1.0)], cell=cell)
    region = table.create_roi_table_region(region=list(rows), description="x")
    module.add(
        pynwb.ophys.RoiResponseSeries(name="dff", data=data, rois=region, unit="a", **timing)
    )
    file.add_trial_column("stimulus", "x")
    for start in (100.0, 100.2):
        file.add_trial(start_time=start, stop_time=start + 0.1, stimulus="a")
    with pynwb.NWBHDF5IO(path, "w") as out:
        out.write(file)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_transposed_nwb(folder):
    timing = {"rate": 10.0, "starting_time": 100.0}
    write_nwb(folder / "turned.nwb", numbered(5), range(5), **timing)
    write_nwb(folder / "square.nwb", numbered(5)[:, :5].T, range(5), **timing)
    for name in ("turned.nwb", "square.nwb"):
        assert_array_equal(read(folder, name).responses[0, :, 0], numbered(5)[:, [0, 2]])


def test_nwb_ids_units_timestamps_and_reordered_rois(folder):
    write_nwb(folder / "a.nwb", numbered(2).T, [3, 1], rate=10.0, starting_time=100.0)
    write_nwb(
        folder / "b.nwb",
        (numbered(2).T - 1) / 2,
        [1, 0],
        timestamps=99.9 + np.arange(100) / 10,
        conversion=2.0,
        offset=1.0,
    )
    field = read(folder, ["a.nwb", "b.nwb"], id_column="cell")
    assert field.neuron.values.tolist() == ["10", "11", "13"]
    assert_array_equal(field.responses[:, :, 0, 0], [[np.nan, 100, 0], [101, 1, np.nan]])
    assert field.position[2].values.tolist() == [3, 6]


def test_matlab_versions_are_identical(folder, rng):
    cut, table = (
        rng.random((3, 4, 5)),
        np.array([[1, 2, 3, 1], [2, 3, 0, 0], [3, 0, 1, 2], [0, 1, 2, 3]], float),
    )
    names = np.array(["w", "x", "y", "z"], object)
    fields = []
    for version, save in {"7": savemat, "73": hdf5storage.savemat}.items():
        options = {"store_python_metadata": False} if version == "73" else {}
        for day in range(4):
            save(
                str(folder / f"{version}-{day}.mat"),
                {"data": {"cut": cut + day, "names": names}},
                **options,
            )
        save(str(folder / f"match{version}.mat"), {"map": table}, **options)
        paths = [f"{version}-{day}.mat" for day in range(4)]
        fields.append(
            read(
                folder,
                paths,
                axes="neuron stimulus trial",
                stimulus="names",
                match=f"match{version}.mat",
                match_base=1,
            )
        )
    assert h5py.is_hdf5(folder / "73-0.mat") and fields[0].equals(fields[1])
    assert_array_equal(fields[1].responses[1, 1].sel(stimulus="y"), cut[2, 2] + 1)


class Hostile:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_pickled_metadata_cannot_run_code_and_traces_load_without_it(folder):
    plane = write_suite2p(folder, numbered(2), ops={"fs": Hostile(folder / "ran")})
    (plane / "stat.npy").write_bytes(pickle.dumps(Hostile(folder / "ran")))
    field = read(folder, "suite2p", **SUITE2P)
    assert rois_of(field) == [[0, 1]] and "ops.npy" in notes(field)
    load_npy(plane / "ops.npy")
    assert not (folder / "ran").exists()


def test_labels_stay_text_to_the_report(folder, rng):
    stimuli = ["007", "None", "NA", "4 kHz", "=A1"]
    np.save(folder / "x", rng.random((6, 100)))
    write_trials(folder, np.arange(40), stimuli)
    field = read(folder, "x.npy", **PLAIN | {"window": (0, 1)})
    assert set(field.stimulus.values) == set(stimuli)
    analysis = corrnet.analyze(
        corrnet.Study.from_responses({("m", "f"): field}), robustness=False, n_resamples=4
    )
    (folder / "out/figures").mkdir(parents=True)
    (folder / "out/figures/mine.svg").write_text("kept")
    corrnet.write_report(analysis, folder / "out")
    assert (folder / "out/figures/mine.svg").read_text() == "kept"
    drawn = pd.read_csv(folder / "out/figures/example.csv", dtype=str, keep_default_na=False)
    assert {"007", "None", "NA", "4 kHz", "'=A1"} <= set(drawn["stimulus"])


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("axes", ["neuron time", "time neuron"])
def test_reading_in_blocks_changes_nothing(folder, monkeypatch, order, axes):
    np.save(folder / "x", np.asarray(numbered(7) if axes[0] == "n" else numbered(7).T, order=order))
    monkeypatch.setattr(stored, "BLOCK_BYTES", 180)
    field = read(folder, "x.npy", **PLAIN | {"axes": axes})
    assert_allclose(field.responses[0, :, 0], numbered(7)[:, ONSETS[::2] + 2])


@pytest.mark.parametrize("dtype", ["<f4", ">i2"])
@pytest.mark.parametrize("layout", [{}, {"chunks": (2, 30), "compression": "gzip"}])
def test_hdf5_is_read_alike_mapped_or_in_chunks(folder, monkeypatch, dtype, layout):
    with h5py.File(folder / "x.h5", "w", userblock_size=512) as file:  # as MATLAB writes it
        file.create_dataset("traces", data=numbered(7).astype(dtype), **layout)
    monkeypatch.setattr(stored, "BLOCK_BYTES", 180)
    assert_allclose(
        read(folder, "x.h5", **PLAIN).responses[0, :, 0], numbered(7)[:, ONSETS[::2] + 2]
    )
