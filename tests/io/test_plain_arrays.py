"""Plain traces, arrays cut into trials, and ready arrays."""

import json

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from test_containers import MATLAB, WRITERS, cell, save_hdf5, write_hollow

import corrnet
from corrnet import InputError
from corrnet.io import stored
from corrnet.study import DIMS

TRACES = 100.0 * np.arange(4)[:, None] + np.arange(60)  # 100 times the row, plus the frame
PLAIN = {"axes": "neuron time", "trials": "trials.csv", "first_frame": 0, "window": (0, 1)}
READY = np.random.default_rng(0).random((3, 4, 2, 5))
CUT = np.random.default_rng(1).random((4, 6, 8))
TIMED = {"axes": "neuron trial time", "window": (4, 8), "window_unit": "frames"}
NAMED = {name: WRITERS[name] for name in ("7", "7.3", "hdf5", "npz")}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials = {"stimulus": list("ab") * 3, "start_frame": 10 * np.arange(6)}
    pd.DataFrame(trials).to_csv("trials.csv", index=False)
    return tmp_path


def read(path, columns=None, **reading):
    rows = {"mouse": "m", "field": "f", "path": np.atleast_1d(path)} | (columns or {})
    pd.DataFrame(rows).to_csv("fields.csv", index=False)
    return corrnet.read_study("fields.csv", **reading)["m", "f"]


def rois(field):
    return (field.responses.values[:, :, 0, 0] // 100).tolist()


def listed(field):
    return {(note[1], note[5]) for note in json.loads(field.attrs.get("notes", "[]"))}


@pytest.mark.parametrize("version", MATLAB)
def test_traces_beside_an_unrelated_cell(folder, version):
    MATLAB[version](folder / "x.mat", {"traces": TRACES, "name": cell("mouse1")})
    assert rois(read("x.mat", **PLAIN)) == [[0, 1, 2, 3]]


@pytest.mark.parametrize("kind", NAMED)
@pytest.mark.parametrize(
    "curation",
    [
        {"iscell": np.array([[1, 0.9], [0, 0.8], [1, 0.2], [0, 0.1]])},
        {"isCell": np.array([True, False, True, False])},
        {"Rejected": np.array([0, 1, 0, 1])},
        {"idx_components": np.array([2, 0])},
    ],
)
def test_curation_beside_traces_is_obeyed(folder, kind, curation):
    NAMED[kind](folder / "x.mat", {"dff": TRACES} | curation)
    assert rois(read("x.mat", **PLAIN)) == [[0, 2]]


def test_curation_is_that_of_the_same_struct_or_folder(folder):
    days = {f"day{day}": {"dff": TRACES, "iscell": np.arange(4) != day} for day in (1, 2)}
    scipy.io.savemat("x.mat", days)
    assert rois(read("x.mat", variable="day2.dff", **PLAIN)) == [[0, 1, 3]]
    np.save("dff.npy", TRACES)
    np.save("iscell.npy", np.c_[[0, 1, 1, 1], np.ones(4)])
    assert rois(read("dff.npy", **PLAIN)) == [[1, 2, 3]]


def test_curation_that_was_applied_before_saving_is_not_applied_again():
    np.savez("x.npz", dff=TRACES[[0, 2]], iscell=[1, 0, 1, 0])
    field = read("x.npz", **PLAIN)
    assert rois(field) == [[0, 2]]
    assert not listed(field)


@pytest.mark.parametrize("match", [None, "match.csv"])
def test_ids_match_cells_alone_or_through_a_table(match):
    np.savez("a.npz", dff=TRACES, ids=[10, 20, 30, 40])
    np.savez("b.npz", dff=TRACES + 1, ids=[40.0, 30, 20, 10])
    pd.DataFrame({"day1": [10, 20], "day2": [20, 40]}).to_csv("match.csv", index=False)
    field = read(["a.npz", "b.npz"], {"day": [1, 2]}, id_column="ids", match=match, **PLAIN)
    assert rois(field) == ([[0, 1], [2, 0]] if match else [[0, 1, 2, 3], [3, 2, 1, 0]])


def test_axes_are_asked_for_and_checked_against_the_files_own():
    xr.Dataset({"dff": (("time", "neuron"), TRACES.T)}).to_netcdf("x.nc")
    with pytest.raises(InputError, match="Set `axes`"):
        read("x.nc")
    with pytest.raises(InputError, match="names the array's axes time neuron"):
        read("x.nc", **PLAIN)


@pytest.mark.parametrize("name", ["x.npz", "x.mat", "x.h5"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [((10**6, 1000), PLAIN), ((1000, 1000, 10**4), {"axes": "neuron stimulus trial"})],
)
def test_oversized_arrays_are_refused_unread(folder, name, shape, options):
    write_hollow(folder / name, shape)
    with pytest.raises(InputError, match="the limit is"):
        read(name, **options)


def test_oversized_ready_arrays_are_refused_unread(folder):
    write_hollow(folder / "x.npz", shape := (1, 10**6, 10, 10))
    with netCDF4.Dataset("x.nc", "w") as file:
        for dim, size in zip(DIMS, shape, strict=True):
            file.createDimension(dim, size)
        file.createVariable("responses", "f4", DIMS, zlib=True)
    for name in "x.npz", "x.nc":
        with pytest.raises(InputError, match="1,000,000 neurons"):
            read(name)


def write_ready(name, day, **arrays):
    if name.endswith(".npz"):
        np.savez(name, day=day, **arrays)
    else:
        dims = {key: DIMS if np.ndim(each) == 4 else "neuron" for key, each in arrays.items()}
        variables = {key: (dims[key], each) for key, each in arrays.items()}
        xr.Dataset(variables, {"day": day}).to_netcdf(name)


@pytest.mark.parametrize("name", ["x.npz", "x.nc"])
class TestReady:
    def test_variable_is_honoured_and_the_rest_listed(self, name):
        write_ready(name, [1, 3, 5], responses=READY, spks=2 * READY, neuron=[7, 8, 9, 11])
        field = read(name, variable="spks")
        assert_array_equal(field.responses, 2 * READY)
        assert field.neuron.values.tolist() == [7, 8, 9, 11]
        assert listed(field) == {("array", "responses")}
        assert listed(read(name)) == {("array", "spks")}
        with pytest.raises(InputError, match="`variable` is 'events'"):
            read(name, variable="events")

    def test_its_only_responses_may_have_any_name(self, name):
        write_ready(name, [1, 3, 5], dff=READY)
        assert_array_equal(read(name).responses, READY)

    def test_rejected_cells_are_left_out(self, name):
        write_ready(name, [1, 3, 5], responses=READY, iscell=[1, 0, 1, 1])
        field = read(name)
        assert field.neuron.values.tolist() == [0, 2, 3]
        assert_array_equal(field.responses, READY[:, [0, 2, 3]])
        assert listed(field) == {("ROI", "1")}

    def test_a_file_for_each_day_is_matched_by_ids(self, name):
        write_ready(f"a{name}", [1], responses=READY[:1], neuron=[0, 1, 2, 3])
        write_ready(f"b{name}", [3], responses=READY[1:2, ::-1], neuron=[3, 2, 1, 0])
        assert_array_equal(read([f"b{name}", f"a{name}"], {"day": [3, 1]}).responses, READY[:2])
        with pytest.raises(InputError, match="holds the day 3"):
            read([f"b{name}", f"a{name}"], {"day": [1, 3]})

    def test_rows_that_share_it_take_their_days(self, name):
        write_ready(name, [1, 3, 5], responses=READY, neuron=[0, 1, 2, 3])
        field = read([name, name], {"day": [1, 5]})
        assert_array_equal(field.responses, READY[::2])
        assert ("day", "3") in listed(field)
        with pytest.raises(InputError, match="holds the days 1, 3, 5"):
            read(name, {"day": 3})


def test_single_days_saved_by_xarray():
    data = xr.DataArray(READY, {"day": [1, 3, 5], "neuron": range(4)}, DIMS, "dff")
    data.sel(day=1).to_netcdf("a.nc")
    data.sel(day=3, drop=True).to_netcdf("b.nc")
    assert_array_equal(read(["a.nc", "b.nc"], {"day": [1, 3]}).responses, READY[:2])


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_window_is_the_mean_of_the_samples_that_are_there(monkeypatch, order):
    values = CUT.copy()
    values[0, 0, 5] = values[1, 0, 4:6] = values[2, 0, 4:7] = values[:, 3] = np.nan
    np.save("x.npy", np.asarray(values, order=order))
    monkeypatch.setattr(stored, "BLOCK_BYTES", 600)
    field = read("x.npy", trials="trials.csv", baseline=(0, 2), **TIMED)
    expected = [CUT[0, 0, [4, 6, 7]].mean(), CUT[1, 0, 6:].mean(), np.nan, CUT[3, 0, 4:].mean()]
    assert_allclose(field.responses[0, :, 0, 0], expected - CUT[:, 0, :2].mean(axis=1))
    assert ("trial", "3") in listed(field)


@pytest.mark.parametrize("kind", NAMED)
def test_stimuli_from_two_arrays_with_padding_and_covariates(folder, kind):
    values, speed = CUT.copy(), CUT[0].copy()
    values[:, 4:] = np.nan
    trials = {"ori": [0, 90, 0, 90, np.nan, np.nan], "sf": [1, 1, 2, 2, np.nan, np.nan]}
    trials = {name: np.array(each) for name, each in trials.items()}
    NAMED[kind](folder / "x.mat", {"dff": values, "Speed": speed} | trials)
    field = read("x.mat", variable="dff", stimulus=["ori", "sf"], covariates="speed", **TIMED)
    assert field.stimulus.values.tolist() == ["0/1", "0/2", "90/1", "90/2"]
    assert_allclose(field.responses[0, :, :, 0], CUT[:, [0, 2, 1, 3], 4:].mean(axis=2))
    assert_allclose(field.speed[0, :, 0], speed[[0, 2, 1, 3], 4:].mean(axis=1))


def test_a_stimulus_axis_takes_each_days_own_names(folder):
    values = np.stack([READY[0], READY[1, :, ::-1]])
    scipy.io.savemat("x.mat", {"dff": values, "stimulus": [[0, 90], [90, 0]], "day": [1, 3]})
    field = read("x.mat", variable="dff", axes=" ".join(DIMS))
    assert field.stimulus.values.tolist() == ["0", "90"]
    assert_array_equal(field.responses, READY[:2])


def test_days_of_the_file_the_settings_and_the_sheet_agree(folder):
    save_hdf5(folder / "x.h5", {"dff": READY, "day": [1, 3, 5]})
    options = {"axes": " ".join(DIMS)}
    for columns, days in ({}, (1, 3, 7)), ({"days": "5 3 1"}, ()), ({"day": 3}, ()):
        with pytest.raises(InputError, match="1, 3, 5"):
            read("x.h5", columns, days=days, **options)
    assert read("x.h5", {"days": "2 4 6"}, **options).day.values.tolist() == [2, 4, 6]
    field = read(["x.h5"] * 2, {"day": [3, 5]}, match="aligned", **options)
    assert_array_equal(field.responses, READY[1:])


def test_trials_of_several_days_in_one_array_are_kept_apart():
    with h5py.File("x.h5", "w") as file:
        file.update(dff=CUT[0].reshape(6, 8), day=[1] * 4 + [3] * 4, stimulus=[0, 90] * 4)
    field = read("x.h5", axes="neuron trial", match="aligned")
    assert_array_equal(field.responses, CUT[0].reshape(6, 2, 2, 2).transpose(1, 0, 3, 2))


@pytest.mark.parametrize("columns", [{"rate": 30}, {"days": "1"}, {"time_course": "true"}])
def test_options_for_an_axis_that_is_absent_are_refused(columns):
    np.save("x.npy", READY[0])
    with pytest.raises(InputError, match=f"`{next(iter(columns))}`"):
        read("x.npy", columns, axes="neuron stimulus trial")
