"""Nothing that a user gives is ignored."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import corrnet

from lab import FRAMES, numbered, read, write_suite2p, write_table, write_trials

PLAIN = FRAMES | {"trials": "trials.csv", "axes": "neuron time", "match": "aligned"}


@pytest.fixture
def folder(tmp_path, rng):
    write_trials(tmp_path, pupil=range(8))
    for name in "ab":
        np.save(tmp_path / name, numbered(3))
        np.savez(tmp_path / f"ready_{name}", responses=rng.random((2, 3, 2, 4)), day=[1, 3])
        write_suite2p(tmp_path / name, numbered(3), spks=numbered(3))
    return tmp_path


def study(folder, paths=("a.npy", "b.npy"), settings=PLAIN, **columns):
    write_table(folder / "s.csv", mouse="m", field="f", day=[1, 3], path=paths, **columns)
    return corrnet.read_study(folder / "s.csv", **settings)


@pytest.mark.parametrize(
    ("column", "cell", "meant"),
    [
        ("baselin", "-2 0", "baseline"),
        ("Baseline window", "-2 0", "baseline"),
        ("windwo", "0 3", "window"),
        ("Frame rate", "30", "rate"),
        ("rate (Hz)", "30", "rate"),
        ("axis", "time neuron", "axes"),
        ("FirstFrame", "1", "first_frame"),
        ("trial", "trials.csv", "trials"),
        ("gruop", "control", "group"),
    ],
)
def test_a_near_miss_of_an_option_is_refused(folder, column, cell, meant):
    with pytest.raises(corrnet.InputError, match=f"Did you mean `{meant}`"):
        study(folder, **{column: cell})


def test_a_labs_own_columns_are_kept(folder):
    own = {"batch": "A", "date": "2026-03-01", "time": "14:30", "stimulated": "yes"}
    own |= {"matched": "yes", "depth": "200", "notes": "fine", "stimulation": "left"}
    assert own.items() <= study(folder, **own).sheet.iloc[0].to_dict().items()


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("baseline", ["-2 0", ""]),
        ("baseline", ["-2 0", "-3 0"]),
        ("window", ["", "0 4"]),
        ("covariates", ["", "pupil"]),
        ("exclude_stimuli", ["b", ""]),
    ],
)
def test_days_that_are_cut_differently_are_refused(folder, column, cells):
    with pytest.raises(corrnet.InputError, match=f"`{column}` is .* on day 1, but .* on day 3"):
        study(folder, **{column: cells})["m", "f"]


@pytest.mark.parametrize(("column", "cells"), [("variable", ["spks", ""]), ("neuropil", [0.5, 0])])
def test_days_of_different_signals_are_refused(folder, column, cells):
    settings = {name: value for name, value in PLAIN.items() if name != "axes"}
    with pytest.raises(corrnet.InputError, match=f"`{column}` is"):
        study(folder, ["a", "b"], settings, **{column: cells})["m", "f"]


def test_windows_in_frames_must_last_equally_long(folder):
    settings = PLAIN | {"window_unit": "frames"}
    field = study(folder, settings=settings, rate=[10, 20], window=["0 2", "0 4"])["m", "f"]
    assert field.responses[:, 0, 0, 0].values.tolist() == [10.5, 11.5]
    with pytest.raises(corrnet.InputError, match="0 to 5 frames at 10 Hz on day 1"):
        study(folder, settings=settings, rate=[10, 20])["m", "f"]


def test_each_days_array_may_have_its_own_name(folder):
    savemat(folder / "both.mat", {"first": numbered(2), "second": -numbered(2)})
    field = study(folder, ["both.mat"] * 2, variable=["first", "second"])["m", "f"]
    assert field.responses[:, 0, 0, 0].values.tolist() == [12, -12]


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("time_course", "true"),
        ("days", "1 3"),
        ("match_base", 1),
        ("part", 1),
        ("time_column", "t"),
    ],
)
@pytest.mark.parametrize("in_the_sheet", [True, False])
def test_an_option_that_no_reader_uses_is_refused(folder, option, value, in_the_sheet):
    arguments = {option: value} if in_the_sheet else {"settings": PLAIN | {option: value}}
    with pytest.raises(corrnet.InputError, match=f"`{option}` is .* cannot use"):
        study(folder, **arguments)


def test_a_setting_for_all_rows_needs_only_one_that_can_use_it(folder):
    sheet = folder / "s.csv"
    write_table(sheet, mouse=["m", "n"], field="f", path=["ready_a.npz", "a"])
    both = corrnet.read_study(sheet, trials="trials.csv", **FRAMES)
    assert both["m", "f"].responses.shape == (2, 3, 2, 4)
    assert both["n", "f"].responses[0, 0, 0, 0] == 12
    write_table(sheet, mouse=["m", "n"], field="f", path=["ready_a.npz", "ready_b.npz"])
    with pytest.raises(corrnet.InputError, match=r"`baseline` is .* cannot use"):
        corrnet.read_study(sheet, baseline=(-1, 0))
    assert len(corrnet.read_study(sheet, window_unit="seconds", dff=False)) == 2  # the starter's


def test_rows_that_disagree_on_their_match_table_are_refused(folder):
    (folder / "match.csv").write_text("day1,day3\n1,2\n2,1\n")
    settings = PLAIN | {"match": "match.csv"}
    with pytest.raises(corrnet.InputError, match=r"`match_base` as \[0, 1\]"):
        study(folder, settings=settings, match_base=[0, 1])
    field = study(folder, settings=settings, match_base=["", 1])["m", "f"]
    assert field.responses[:, 0, 0, 0].values.tolist() == [12, 112]


def test_a_sheet_with_a_worksheet_for_each_mouse(folder):
    with pd.ExcelWriter(folder / "s.xlsx") as book:
        for mouse in "ab":
            row = {"mouse": mouse, "field": "f", "path": f"ready_{mouse}.npz"}
            pd.DataFrame([row]).to_excel(book, sheet_name=f"Mouse {mouse}", index=False)
        pd.DataFrame({"to do": ["order virus"]}).to_excel(book, sheet_name="Remarks")
    found = corrnet.read_study(folder / "s.xlsx")
    assert list(found.mice) == ["a", "b"]
    assert "Remarks" in found["a", "f"].attrs["notes"]


def test_what_was_applied_is_recorded_for_each_day(folder):
    write_suite2p(folder / "c", numbered(3), ops={"fs": 5.0, "neucoeff": 0.4})
    write_table(folder / "t.csv", Stimulus="a", onset_ms=[2000, 4000])
    field = read(folder, "c", trials="t.csv", window=(0, 1), first_frame=1)
    [applied] = json.loads(field.attrs["applied"])
    expected = {"rate": 5, "neuropil": 0.4, "stimulus": ["stimulus"], "unit": "milliseconds"}
    assert (expected | {"day": 1, "window": [0, 1]}).items() <= applied.items()
    assert "first_frame" not in applied
