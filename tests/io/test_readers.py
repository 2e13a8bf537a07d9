"""Tables as people save them, the commands, and files written by the real tools."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

import corrnet
from corrnet.cli import main
from corrnet.io.rows import files_of
from corrnet.io.sheet import read_rows
from corrnet.settings import Reading

import reference
from lab import FRAMES, numbered, read, rois_of, write_suite2p, write_table, write_trials

TIMED = {"trials": "trials.csv", "axes": "neuron time", "rate": 10, "window": (0, 0.2)}


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "a", numbered(3))
    np.save(tmp_path / "b", numbered(3))
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "stimulus,start_seconds,pupil\n45,1.5,0.25\n45,2.5,\n",
        "Session 1\n\nStimulus;Start (s);Pupil\n45,0;2,5;NA\n;;\n45;1,5;0,25\n",
        "\ufeffStimulus\tOnset Time (s)\tpupil\t\r\n45\t1.5\t2.5e-1\t\r\n45.0\t 2.50\tnan\t\r\n",
    ],
)
def test_trial_tables_as_people_save_them(folder, text):
    (folder / "trials.csv").write_bytes(text.encode())
    field = read(folder, "a.npy", covariates="pupil", **TIMED)
    assert field.responses.sel(stimulus="45")[0, 0].values.tolist() == [15.5, 25.5]
    assert_array_equal(field.pupil[0, 0], [0.25, np.nan])
    assert field.trial_time[0, 0].values.tolist() == [1.5, 2.5]


def test_a_workbook_counting_frames_from_one_with_a_window_in_seconds(folder):
    with pd.ExcelWriter(folder / "trials.xlsx") as book:
        pd.DataFrame({"note": ["x"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame({"Stimulus": "007", "Start frame": [16]}).to_excel(book, startrow=2)
    field = read(
        folder, "a.npy", **TIMED | {"trials": "trials.xlsx"}, first_frame=1, window_unit="seconds"
    )
    assert field.responses.sel(stimulus="007")[0, 0].item() == 15.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stimulus,start\na,1", "frames or seconds"),
        ("stimulus,start_frame\na,1", "Set `first_frame`"),
        ("stimulus,start_s\na,soon", "line 2: `start_s` is 'soon'"),
        ('stimulus,start_s\na,"1,234"', "thousands or decimals"),
        ("stimulus,start_s\na,1\n,2", "line 3 has no stimulus"),
        ("stimulus,start_s\na,1\nb,1", "count it twice"),
        ("stimulus,start_s\nLeft,1\nleft,2", "differ only in case"),
        ("stimulus,start_s\na,1000\na,2000", "outside its 100 frames"),
        ("tone,start_s\na,1", "set `stimulus`"),
    ],
)
def test_doubtful_trial_tables_name_the_cause(folder, text, message):
    (folder / "trials.csv").write_text(text)
    with pytest.raises(corrnet.InputError, match=message):
        read(folder, "a.npy", **TIMED)


@pytest.mark.parametrize(
    "text",
    [
        "3.0,1.0\n1,0\n",
        "day1,day3,note\n(#),(#),\n3,1,bright\n1,,\n",
        "session1,session2\n3,1\n1,\n",
        "# Exported: 2026-03-01\n# Source: rig\nday1,day3\n3,1\n1,\n",
        "Matches\n\nCell;Day 3;Day 1\nc1;1;3\nc2;NaN;1,0\n",
        ",day1,day3\n0,3.0,1.0\n1,1.0,\n",
        "cell\t1\t3\n7\t3\t1\n8\t1\t-1\n",
    ],
)
def test_match_tables_as_people_save_them(folder, text):
    write_trials(folder)
    (folder / "match.csv").write_text(text)
    options = FRAMES | {
        "trials": "trials.csv",
        "axes": "neuron time",
        "match": "match.csv",
        "match_base": 1,
    }
    assert_array_equal(
        rois_of(read(folder, ["a.npy", "b.npy"], [1, 3], **options)), [[2, 0], [0, np.nan]]
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_tables(tmp_path, suffix, rng):
    responses = corrnet.synthetic.responses(
        n_neurons=12, n_stimuli=3, n_trials=11, missing_trials=0
    )
    table = responses.to_dataframe("Response").dropna().reset_index().sample(frac=1, random_state=0)
    table = pd.concat([table.assign(mouse="m"), table.assign(mouse="other", Response=0)])
    getattr(table, f"to_{suffix}")(tmp_path / f"long.{suffix}", index=False)
    assert_allclose(read(tmp_path, f"long.{suffix}", [""]).responses, responses, rtol=1e-6)


def test_cut_arrays_in_any_order_with_time_and_days(tmp_path, rng):
    values = rng.random((6, 4, 2, 5, 3))
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["group/data"] = values
    options = {"axes": "time trial day neuron stimulus", "days": "7 2", "window_unit": "frames"}
    field = read(tmp_path, "x.h5", [""], window="2:5", baseline="0 to 2", **options)
    expected = (values[2:5].mean(axis=0) - values[:2].mean(axis=0)).transpose(1, 2, 3, 0)
    assert_allclose(field.responses, expected[::-1])


def test_init_then_check_reports_every_problem_at_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["init"])
    for arguments in (["init"], ["check", "--configfile", "config.yaml"]):
        with pytest.raises(SystemExit):
            main(arguments)
    errors = capsys.readouterr().err
    assert (
        "already has fields.csv" in errors and "line 2 names" in errors and "line 3 names" in errors
    )
    write_suite2p(tmp_path, numbered(2))
    write_table("fields.csv", mouse=["m", "n"], field="f", path=["suite2p", "gone"])
    with pytest.raises(SystemExit):
        main(["check"])
    errors = capsys.readouterr().err
    assert "'gone'" in errors and "Give a table as `trials`" in errors


def test_the_raw_hippocampus_gives_the_expected_responses_from_a_sheet_alone(real_data, tmp_path):
    raw, numbers = real_data / "hippocampus/raw", range(1, 9)
    expected = np.load(raw / "expected.npz")
    files = {
        "path": [raw / f"finalEventsMat_{n}.mat" for n in numbers],
        "trials": [raw / f"trials_{n}.csv" for n in numbers],
    }
    options = {"axes": "time neuron", "first_frame": 0, "match": raw / "cell_registration.mat"}
    write_table(
        tmp_path / "fields.csv", mouse="m", field="f", day=expected["day"], **files, **options
    )
    field = corrnet.read_study(tmp_path / "fields.csv")["m", "f"]
    assert_allclose(field.responses, expected["responses"], rtol=1e-6)
    assert_array_equal(field.stimulus, expected["stimulus"])


def test_the_visual_cortex_file_gives_its_correlations(real_data, tmp_path):
    [path] = (real_data / "visual-cortex").glob("*.mat")
    options = {
        "variable": "D.neuron*",
        "axes": "neuron trial time",
        "times": "t",
        "stimulus": "TE.direction",
    }
    field = read(tmp_path, [path], window=(0, 1), covariates="speed, pupil_zscore", **options)
    content = loadmat(path, simplify_cells=True)
    means = np.array(
        [np.stack(content["D"][f"neuron{k}"])[:, 16:32].mean(axis=1) for k in range(1, 57)]
    )
    direction = content["TE"]["direction"]
    session = np.stack([means[:, direction == each] for each in np.unique(direction)], axis=1)
    both = corrnet.correlations(field, resampling="none", center="median")
    assert_allclose(both.signal[0], reference.signal_correlation(session), atol=1e-5)
    assert_allclose(both.noise[0], reference.noise_correlation(session), atol=1e-5)
    assert field.speed.shape == (1, 8, 16)


def every_frame(folder, paths, n_frames=600, **options):
    """(day, cell, frame), read as one trial a frame."""
    write_trials(folder, np.arange(n_frames), ["a"])
    return read(folder, paths, trials="trials.csv", first_frame=0, window=(0, 1), **options)


@pytest.mark.parametrize(
    "name",
    [
        "",
        "plane0_match_mat.npy",
        "plane0_suite2p_indices.csv",
        "plane0_suite2p_indices.mat",
        "plane0_suite2p_indices.npy",
    ],
)
@pytest.mark.parametrize(("threshold", "n_complete"), [(0.5, 18), (0.74, 9)])
def test_track2p_gives_the_true_cells(real_data, tmp_path, name, threshold, n_complete):
    root = real_data / "formats"
    paths = [root / f"suite2p-1.1/day{day}" for day in range(3)]
    traces = every_frame(
        tmp_path, paths, match=str(root / f"track2p-threshold-{threshold}" / name)
    ).responses.values[:, :, 0]
    complete, truth = (
        traces[:, np.isfinite(traces).all(axis=(0, 2))],
        np.load(root / "suite2p-1.1/truth.npz")["calcium"],
    )
    with np.errstate(invalid="ignore"):
        cells = [
            np.nanargmax(np.corrcoef(ours, true)[:n_complete, n_complete:], axis=1)
            for ours, true in zip(complete, truth, strict=True)
        ]
    assert complete.shape[1] == n_complete
    assert_array_equal(cells, [cells[0]] * 3)


def test_suite2p_its_mat_file_and_nwb_agree(real_data, tmp_path):
    plane = real_data / "formats/suite2p-1.1/day0/suite2p/plane0"
    accepted = np.load(plane / "iscell.npy")[:, 0] > 0
    expected = (np.load(plane / "F.npy") - 0.7 * np.load(plane / "Fneu.npy"))[accepted]
    nwb = {"variable": "Fluorescence", "neuropil_variable": "Neuropil"}
    fields = [
        every_frame(tmp_path, [path], **options)
        for path, options in [
            (plane, {}),
            (plane / "Fall.mat", {}),
            (real_data / "formats/nwb/ophys.nwb", nwb),
        ]
    ]
    for field in fields:
        assert_allclose(field.responses[0, :, 0], expected, rtol=1e-4, atol=1e-3)
    assert_array_equal(fields[0].position, fields[1].position)
    with pytest.raises(corrnet.InputError, match="Set `neuropil`"):
        every_frame(tmp_path, [real_data / "formats/nwb/ophys.nwb"])


def test_old_suite2p_caiman_and_matlab(real_data, tmp_path):
    root = real_data / "formats"
    field = every_frame(tmp_path, [root / "suite2p-0.10"], 50, variable="spks")
    assert_allclose(
        field.responses[0, :, 0], np.load(root / "suite2p-0.10/plane0/spks.npy")[field.neuron, :50]
    )
    assert "position" in field and '"file"' not in field.attrs["notes"]
    for path in (root / "caiman").iterdir():
        with h5py.File(path) as file:
            expected = file["estimates/C"][:] + file["estimates/YrA"][:]
        assert_allclose(every_frame(tmp_path, [path]).responses[0, :, 0], expected)
    with pytest.raises(corrnet.InputError, match="'F_dff', which names no"):
        every_frame(tmp_path, [root / "caiman/caiman_unevaluated.hdf5"], variable="F_dff")
    [path] = (root / "matlab").iterdir()
    with h5py.File(path) as file:
        expected = file["extractAnalysisOutput/traces"][:].T
    expected, axes = (
        (expected, "neuron time") if len(expected) == 55 else (expected.T, "time neuron")
    )
    field = every_frame(tmp_path, [path], 50, variable="traces", axes=axes)
    assert_allclose(field.responses[0, :, 0], expected[:, :50])


def test_real_cellreg_and_roicat_results(real_data, tmp_path):
    def matched(sizes, match):
        for name, size in zip("ab", sizes, strict=True):
            np.save(tmp_path / name, numbered(size))
        return every_frame(tmp_path, ["a.npy", "b.npy"], 5, axes="neuron time", match=str(match))

    [path] = (real_data / "formats/cellreg").iterdir()
    with h5py.File(path) as file:
        entries = file["cell_registered_struct/cell_to_index_map"][:]
    assert_array_equal(rois_of(matched((49, 45), path)), np.where(entries, entries - 1, np.nan))
    [path] = (real_data / "formats/roicat").iterdir()
    field = matched((520, 433), path)
    for rois, labels in zip(
        np.array(rois_of(field)), json.loads(path.read_text())["labels_bySession"], strict=True
    ):
        seen = np.isfinite(rois)
        assert_array_equal(np.array(labels)[rois[seen].astype(int)], field.neuron[seen])
        assert seen.sum() == sum(label >= 0 for label in labels)
    with pytest.raises(corrnet.InputError, match="made from 520 ROIs"):
        matched((433, 520), path)


@pytest.mark.parametrize("options", [{"rate": 30, "window": (0, 1)}, {"window": (0, 0.5)}])
def test_a_window_that_may_be_in_seconds_is_not_taken_as_frames(folder, options):
    write_trials(folder)
    with pytest.raises(corrnet.InputError, match="Set `window_unit`"):
        read(folder, "a.npy", trials="trials.csv", axes="neuron time", first_frame=0, **options)


def test_timestamps_outrank_a_nominal_rate(folder):
    np.save(folder / "times", np.arange(100) / 9.6)
    write_table(folder / "trials.csv", stimulus="a", start_s=[10.0])
    assert read(folder, "a.npy", times="times.npy", **TIMED).responses[0, 0].item() == 96.5


def test_long_tables_with_dates_and_without_owners(tmp_path):
    rows, dates = (
        {"neuron": 1, "stimulus": "a", "trial": [1, 2], "response": 1},
        ["2026-03-01", "2026-03-04"],
    )
    for date in dates:
        write_table(tmp_path / f"{date}.csv", day=date, **rows)
    assert read(tmp_path, [f"{date}.csv" for date in dates], dates).day.values.tolist() == [1, 4]
    write_table(tmp_path / "fields.csv", mouse=["m", "n"], field="f", path=f"{dates[0]}.csv")
    with pytest.raises(corrnet.InputError, match=r"does not tell them apart.*`mouse`"):
        corrnet.read_study(tmp_path / "fields.csv")["m", "f"]


def test_match_columns_of_other_days_are_refused_and_no_row_is_taken_for_a_header(folder):
    write_trials(folder)
    options = FRAMES | {
        "trials": "trials.csv",
        "axes": "neuron time",
        "match": "match.csv",
        "match_base": 0,
    }
    (folder / "match.csv").write_text("2,2\n0,1\n1,0\n")
    assert rois_of(read(folder, ["a.npy", "b.npy"], [1, 3], **options)) == [[2, 0, 1], [2, 1, 0]]
    (folder / "match.csv").write_text("day3,day5\n0,1\n")
    with pytest.raises(corrnet.InputError, match="`match_column`"):
        read(folder, ["a.npy", "b.npy"], [1, 3], **options)


@pytest.mark.parametrize(
    ("days", "line"),
    [(["2026-03-01", "2026-03-03", "soon"], 4), (["1", "soon"], 3), (["2026-03-01", "3"], 3)],
)
def test_the_faulty_day_is_the_one_named(tmp_path, days, line):
    with pytest.raises(corrnet.InputError, match=f"line {line}: the day is '{days[-1]}'"):
        read(tmp_path, ["a.npy"] * len(days), days)


def test_cut_arrays_take_their_times_from_a_file_too(tmp_path, rng):
    np.save(tmp_path / "cut", values := rng.random((3, 2, 4, 5)))
    write_table(tmp_path / "times.csv", time=[-1, 0, 0.5, 1, 2])
    options = {"axes": "neuron stimulus trial time", "times": "times.csv", "window": (0, 1)}
    field = read(tmp_path, "cut.npy", **options)
    assert_allclose(field.responses[0], values[..., 1:3].mean(axis=-1))


@pytest.mark.parametrize("times", ["time", "/time"])
def test_an_array_of_times_is_not_taken_for_a_path(tmp_path, times):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["F"], file["time"] = numbered(2), np.arange(100.0)
    (tmp_path / "time").mkdir()
    write_trials(tmp_path)
    options = FRAMES | {"axes": "neuron time", "times": times, "trials": "trials.csv"}
    assert rois_of(read(tmp_path, "a.h5", **options)) == [[0, 1]]
    (row,) = read_rows(tmp_path / "fields.csv", Reading.check(options))
    assert [file.name for file in files_of(row)] == ["a.h5", "trials.csv"]


@pytest.mark.parametrize("simulated", [True, False])
@pytest.mark.parametrize("cut", [True, False])
def test_a_files_own_simulated_flag_is_obeyed(tmp_path, cut, simulated):
    np.savez(tmp_path / "a", F=numbered(2)[:, : 8 if cut else None], simulated=simulated)
    write_trials(tmp_path)
    options = {"axes": "neuron trial"} if cut else FRAMES | {"axes": "neuron time"}
    field = read(tmp_path, "a.npz", trials="trials.csv", **options)
    assert ("simulated" in field.attrs) == simulated


def test_rois_without_an_id_are_listed(tmp_path):
    write_table(tmp_path / "long.csv", day=1, neuron=[-1, 0, 1], stimulus="a", trial=1, response=2)
    field = read(tmp_path, "long.csv")
    assert field.neuron.values.tolist() == ["0", "1"]
    assert '"its id is empty or -1", 1, 3' in field.attrs["notes"]


def test_a_track2p_table_of_a_plane_that_is_not_read_says_so(tmp_path):
    planes = [write_suite2p(tmp_path / day, numbered(2), plane=1) for day in "ab"]
    write_trials(tmp_path)
    np.save(tmp_path / "plane0_suite2p_indices_nan", [[0.0, 1.0]])
    with pytest.raises(corrnet.InputError, match="is for plane 0, which is not among"):
        read(tmp_path, planes, trials="trials.csv", match=".", **FRAMES)


@pytest.mark.parametrize(
    ("day", "message"), [({}, "Give it a column `day`"), ({"day": 1}, "does not tell them apart")]
)
def test_one_days_table_is_not_read_as_two_days(tmp_path, day, message):
    write_table(tmp_path / "long.csv", **day, neuron=[0, 1], stimulus="a", trial=1, response=2)
    with pytest.raises(corrnet.InputError, match=message):
        read(tmp_path, ["long.csv"] * 2, [1, 3])
