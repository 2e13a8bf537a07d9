"""Minian's results, as a NetCDF file and as a folder of Zarr stores."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from corrnet import InputError

from lab import FRAMES, notes, numbered, read, rois_of, write_table, write_trials

CUT = FRAMES | {"trials": "trials.csv"}
UNITS = [0, 2, 5, 8]


@pytest.fixture
def folder(tmp_path):
    write_trials(tmp_path)
    return tmp_path


def result(offset=0, **coords):
    footprints = np.zeros((4, 5, 6))
    footprints[range(4), range(4), 2] = 1
    arrays = {
        "C": (("unit_id", "frame"), numbered(4) + offset),
        "S": (("frame", "unit_id"), 2 * numbered(4).T),
        "A": (("unit_id", "height", "width"), footprints),
    }
    axes = {"unit_id": UNITS, "frame": range(100), "height": range(10, 15), "width": range(6)}
    return xr.Dataset(arrays, axes | coords)


def saved(folder, data, name="day.nc"):
    if name.endswith(".nc"):
        data.to_netcdf(folder / name, format="NETCDF3_CLASSIC" if "classic" in name else None)
    else:
        for key, array in data.items():
            array.to_dataset().to_zarr(folder / name / f"{key}.zarr", zarr_format=2)
    return name


@pytest.mark.parametrize("name", ["day.nc", "classic.nc", "minian"])
def test_discarded_and_merged_units(folder, name):
    path = saved(folder, result(unit_labels=("unit_id", [0, 8, -1, 8])), name)
    field = read(folder, path, **CUT)
    assert_allclose(field.responses[0, :, 0, 0], [12, 212])
    assert_allclose(field.position, [[10, 2], [12, 2]])
    assert "discarded in Minian" in notes(field) and "merged into" in notes(field)
    assert_allclose(read(folder, path, variable="S", **CUT).responses[0, :, 0, 0], [24, 424])


def test_one_store_takes_footprints_by_their_ids(folder):
    saved(folder, result()[["S"]].sel(unit_id=[8, 2]), "minian")
    saved(folder, result()[["A", "C"]], "minian")
    field = read(folder, "minian/S.zarr", **CUT)
    assert_allclose(field.responses[0, :, 0, 0], [624, 224])
    assert_allclose(field.position[:, 0], [13, 11])


@pytest.mark.parametrize("options", [{}, {"id_column": "unit_id"}])
def test_match_tables_hold_unit_ids_which_alone_match_nothing(folder, options):
    paths = [saved(folder, result(day), f"{day}.nc") for day in (1, 2)]
    write_table(folder / "match.csv", day1=[2, 0], day2=[2, 8])
    assert rois_of(read(folder, paths, match="match.csv", **options, **CUT)) == [[1, 0], [1, 3]]
    with pytest.raises(InputError, match="`match`"):
        read(folder, paths, **options, **CUT)


def test_dropped_frames_do_not_shift_later_trials(folder):
    path = saved(folder, result().drop_sel(frame=[0, 1, 2, 16, 17]))
    assert_allclose(read(folder, path, **CUT).responses[0, 0, 0], [12, 32, 52, 72])


def test_a_downsampled_movie_needs_its_times(folder):
    path = saved(folder, result().isel(frame=slice(None, None, 2)))
    with pytest.raises(InputError, match="`frame` runs 0, 2, 4"):
        read(folder, path, **CUT)
    write_table(folder / "trials.csv", stimulus=["a", "b"], start_seconds=[1, 5])
    for step in 1, 2:
        np.save(folder / "times", np.arange(0, 100, step) / 10)
        field = read(folder, path, trials="trials.csv", times="times.npy", window=(0, 0.4))
        assert_allclose(field.responses[0, 0, :, 0], [11, 51])


def test_frames_are_not_counted_with_the_times_of_kept_frames_only(folder):
    path = saved(folder, result().isel(frame=slice(None, None, 2)))
    np.save(folder / "times", np.arange(0, 100, 2) / 10)
    with pytest.raises(InputError, match="only the 50 frames that Minian kept"):
        read(folder, path, times="times.npy", **CUT)
    np.save(folder / "times", np.arange(100) / 10)
    field = read(folder, path, times="times.npy", **CUT)
    assert_allclose(field.responses[0, 0, 0, 0], np.mean([10, 10, 12, 12, 14]))


def test_the_column_of_times_and_the_first_frame_of_trials_can_be_named(folder):
    path = saved(folder, result())
    write_table(folder / "clocks.csv", camera=np.arange(100) / 5, scope=np.arange(100) / 10)
    write_table(folder / "trials.csv", stimulus=["a", "b"], start_seconds=[1, 5])
    options = {"times": "clocks.csv", "times_column": "scope", "trials_count_from": "session"}
    field = read(folder, path, trials="trials.csv", window=(0, 0.3), **options)
    assert_allclose(field.responses[0, 0, :, 0], [11, 51])


def joined(sessions):
    days = [result(10 * index).assign_coords(session=name) for index, name in enumerate(sessions)]
    mouse = xr.concat(days, "session")
    return xr.concat([mouse + 1000, mouse], xr.DataArray(["other", "m"], dims="animal"))


@pytest.mark.parametrize("sessions", [("day7", "day3"), ("session10", "session9")])
def test_animals_and_sessions_in_one_file(folder, sessions):
    path = saved(folder, joined(sessions))
    field = read(folder, [path] * 2, [3, 7], match="aligned", **CUT)
    assert_allclose(field.responses[:, 0, 0, 0], [22, 12])


def mappings(**sessions):
    """Minian's table of unit ids, with its sessions sorted as text."""
    return pd.DataFrame({("session", name): sessions[name] for name in sorted(sessions)})


def test_mappings_go_by_the_names_of_joined_sessions(folder):
    path = saved(folder, joined(("session1", "session10", "session2")))
    mappings(session1=[0, 2], session2=[2, 5], session10=[8, 0]).to_csv(folder / "map.csv")
    field = read(folder, [path] * 3, match="map.csv", **CUT)
    assert_allclose(field.responses[:, :, 0, 0], [[12, 112], [132, 232], [322, 22]])
    mappings(session1=[0], session2=[2], session3=[8]).to_csv(folder / "map.csv")
    with pytest.raises(InputError, match="match_column"):
        read(folder, [path] * 3, match="map.csv", **CUT)


def test_joined_sessions_are_not_taken_to_be_aligned(folder):
    with pytest.raises(InputError, match="Set `match`"):
        read(folder, [saved(folder, joined(("s1", "s2")))] * 2, **CUT)


def test_pickled_mappings_are_refused_with_a_line_that_converts_them(folder):
    path = saved(folder, joined(("s1", "s2")))
    mappings(s1=[0, 2], s2=[5, 8]).to_pickle(folder / "mappings.pkl")
    with pytest.raises(InputError, match="is a pickle") as refusal:
        read(folder, [path] * 2, match="mappings.pkl", **CUT)
    old, new = re.search(r"read_pickle\('(.*)'\)\.to_csv\('(.*)'\)", str(refusal.value)).groups()
    pd.read_pickle(old).to_csv(new)
    assert rois_of(read(folder, [path] * 2, match=new, **CUT)) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("label", [np.iinfo(np.int64).min, 0])
def test_what_pads_a_joined_session_is_neither_merged_nor_a_frame(folder, label):
    data = xr.concat(
        [result().isel(unit_id=[0, 1], frame=range(90)), result()], "session", join="outer"
    )
    labelled = ("session", "unit_id"), [[0, 2, label, label], UNITS]
    path = saved(folder, data.assign_coords(session=["s1", "s2"], unit_labels=labelled))
    np.save(folder / "times", np.arange(90) / 10)
    field = read(folder, path, part=1, times="times.npy", **CUT)
    assert_allclose(field.responses[0, :, 0, 0], [12, 112])
    assert '"has no trace in this session", 2, 4' in notes(field) and "merged" not in notes(field)


def test_sessions_go_by_their_dates_and_never_by_their_time_of_day(folder):
    path = saved(folder, joined(("01_13_2026", "12_30_2025")))
    for days in [1, 15], ["2025-12-30", "2026-01-13"]:
        field = read(folder, [path] * 2, days, match="aligned", **CUT)
        assert_allclose(field.responses[:, 0, 0, 0], [22, 12])
    path = saved(folder, joined(("H14_M05", "H9_M30")), "hours.nc")
    with pytest.raises(InputError, match="`part`"):
        read(folder, [path] * 2, match="aligned", **CUT)


def test_sessions_without_an_order_are_chosen_by_part(folder):
    path = saved(folder, joined(("naive", "expert")))
    with pytest.raises(InputError, match="`session` is naive, expert"):
        read(folder, [path] * 2, match="aligned", **CUT)
    field = read(folder, path, part=2, **CUT)
    assert field.responses[0, 0, 0, 0] == 22 and "naive" in notes(field)


def test_a_pickled_store_is_not_opened(folder):
    path = saved(folder, result(), "minian")
    file = folder / "minian/C.zarr/unit_id/.zarray"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"compressor": {"id": "pickle"}}))
    with pytest.raises(InputError, match="stored as a pickle"):
        read(folder, path, **CUT)
