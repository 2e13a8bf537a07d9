"""The match tables of Track2p, CellReg, ROICaT, Inscopix and Minian, on simulated traces."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from scipy.io import savemat

import corrnet
from corrnet.io.matching.cells import companions, usable_options
from corrnet.settings import Reading

from lab import FRAMES, notes, numbered, read, rois_of, write_suite2p, write_table, write_trials

TRIALS = FRAMES | {"trials": "trials.csv"}
ARRAYS = TRIALS | {"axes": "neuron time"}
ISCELL = [[1, 0.9], [0, 0.2], [1, 0.8], [1, 0.7], [1, 0.6]]
FILTERED = np.array([[0, 1], [1, None], [2, 0], [3, 3]], object)
INDICES = np.array([[0, 2], [2, np.nan], [3, 0], [4, 4]])
CURATED = [[0, 2, 4], [2, np.nan, 4]]  # without the second complete track
FILES = [
    "match_mat.npy",
    *(f"suite2p_indices{end}" for end in ("_nan.npy", ".npy", ".mat", ".csv")),
]


@pytest.fixture
def folder(tmp_path):
    write_trials(tmp_path)
    return tmp_path


def write_track2p(folder, days=("a", "b"), iscell=ISCELL, **settings):
    for day in days:
        write_suite2p(folder / day, iscell=iscell)
    (saved := folder / "track2p").mkdir()
    whole = np.array([[None if np.isnan(each) else int(each) for each in row] for row in INDICES])
    np.save(saved / "plane0_match_mat", FILTERED)
    np.save(saved / "plane0_suite2p_indices", whole)
    np.save(saved / "plane0_suite2p_indices_nan", INDICES)
    savemat(saved / "plane0_suite2p_indices.mat", {"data": INDICES})
    table = pd.DataFrame(whole, columns=days)
    table.to_csv(saved / "plane0_suite2p_indices.csv", index=False, sep=";", na_rep="NaN")
    paths = [f"D:\\imaging\\{day}" for day in days]
    defaults = {"iscell_thr": 0.5, "all_ds_path": paths, "all_pl_match_mat": [FILTERED]}
    np.save(saved / "track_ops", defaults | settings)
    return saved


def keep_only(saved, *names):
    for file in saved.glob("plane*"):
        if file.name not in names:
            file.unlink()


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_tracks_rejected_in_track2p_are_left_out_of_every_file(folder, name, alone):
    saved = write_track2p(folder, vector_curation_plane_0=np.array([1, 0, 1]))
    if alone:
        keep_only(saved, f"plane0_{name}")
    field = read(
        folder, ["a", "b"], match="track2p" if alone else f"track2p/plane0_{name}", **TRIALS
    )
    assert_array_equal(rois_of(field), CURATED)
    assert '"its track was rejected in Track2p", 1, 5, "3"' in notes(field)


@pytest.mark.parametrize("name", FILES)
def test_a_renamed_track2p_file_is_known_by_its_tracks(folder, name):
    saved = write_track2p(folder, vector_curation_plane_0=[1, 0, 1])
    (saved / f"plane0_{name}").rename(saved / "tracks")
    assert_array_equal(rois_of(read(folder, ["a", "b"], match="track2p/tracks", **TRIALS)), CURATED)


def test_a_copy_that_counts_from_one_keeps_the_curation(folder):
    saved = write_track2p(folder, vector_curation_plane_0=[1, 0, 1])
    savemat(saved / "mine.mat", {"tracks": INDICES + 1})
    options = {"match": "track2p/mine.mat", "match_base": 1, "match_among": "all"}
    assert_array_equal(rois_of(read(folder, ["a", "b"], **options, **TRIALS)), CURATED)


def test_curation_follows_tracks_that_were_sorted_and_refuses_another_runs(folder):
    saved = write_track2p(folder, vector_curation_plane_0=[1, 0, 1])
    (saved / "plane0_suite2p_indices.csv").write_text("a;b\n3;0\n4;4\n")
    options = TRIALS | {"match": "track2p/plane0_suite2p_indices.csv"}
    assert rois_of(read(folder, ["a", "b"], **options)) == [[4], [4]]
    keep_only(saved, "plane0_suite2p_indices.csv")
    with pytest.raises(corrnet.InputError, match=r"curation .* is of 3"):
        read(folder, ["a", "b"], **options)


def test_track2ps_aligned_export_obeys_the_curation(folder):
    saved = write_track2p(folder, vector_curation_plane_0=[1, 0, 1])
    paths = [write_suite2p(saved / "matched_suite2p" / day, numbered(3)) for day in "ab"]
    assert rois_of(read(folder, paths, match="aligned", **TRIALS)) == [[0, 2], [0, 2]]
    assert companions(paths[0]) == [saved / "track_ops.npy"]


def test_unreadable_track2p_settings_are_refused(folder):
    (write_track2p(folder) / "track_ops.npy").write_bytes(b"\x93NUMPY")
    with pytest.raises(corrnet.InputError, match=r"track_ops.npy.*curation"):
        read(folder, ["a", "b"], match="track2p", **TRIALS)


@pytest.mark.parametrize("days", [("1", "2"), ("001", "002"), ("20260301", "20260304")])
def test_track2ps_header_is_never_a_track(folder, days):
    (write_track2p(folder, days) / "track_ops.npy").unlink()
    field = read(folder, days, [4, 6], match="track2p/plane0_suite2p_indices.csv", **TRIALS)
    assert_array_equal(rois_of(field), INDICES.T)


def test_track2ps_table_saved_again_by_pandas(folder):
    table = write_track2p(folder) / "plane0_suite2p_indices.csv"
    pd.read_csv(table, sep=";").to_csv(table)
    assert_array_equal(rois_of(read(folder, ["a", "b"], match=str(table), **TRIALS)), INDICES.T)


def test_track2ps_sessions_are_found_by_their_folders(folder):
    write_track2p(folder, ("late", "early"))
    field = read(folder, ["early", "late"], match="track2p", **TRIALS)
    assert_array_equal(rois_of(field), INDICES.T[::-1])
    field = read(folder, "early", match="track2p", **TRIALS)
    assert rois_of(field) == [[2, 0, 4]]
    assert '"no day of the sheet uses it", 1, 2, "late"' in notes(field)
    write_suite2p(folder / "later", iscell=ISCELL)
    with pytest.raises(corrnet.InputError, match="match_column"):
        read(folder, ["early", "later"], match="track2p", **TRIALS)


def test_a_threshold_is_never_applied_to_labels(folder):
    saved = write_track2p(folder)
    for day in "ab":
        np.save(folder / day / "suite2p/plane0/iscell", np.ones(5))
    options = TRIALS | {"match": "track2p/plane0_match_mat.npy"}
    assert_array_equal(rois_of(read(folder, ["a", "b"], **options)), INDICES.T)
    keep_only(saved, "plane0_match_mat.npy")
    with pytest.raises(corrnet.InputError, match="holds no probabilities"):
        read(folder, ["a", "b"], **options)


def test_an_roi_rejected_after_track2p_matched_by_label_is_left_out(folder):
    counts = [[{"len_stat_allcell": 5, "len_stat_iscell": 4}]] * 2
    now = [[0, 0.9], *ISCELL[1:]]
    saved = write_track2p(folder, iscell=now, iscell_thr=None, all_ds_roi_counter=counts)
    field = read(folder, ["a", "b"], match="track2p/plane0_match_mat.npy", **TRIALS)
    assert_array_equal(rois_of(field), np.where(INDICES == 0, np.nan, INDICES).T)
    keep_only(saved, "plane0_match_mat.npy")
    with pytest.raises(corrnet.InputError, match=r"made from 4 ROIs.* 3 accepted"):
        read(folder, ["a", "b"], match="track2p", **TRIALS)


def test_an_roi_drawn_after_track2p_ran_is_refused(folder):
    counts = [[{"len_stat_allcell": 5, "len_stat_iscell": 4}]] * 2
    write_track2p(folder, iscell=[[1, 1], *ISCELL], all_ds_roi_counter=counts)
    with pytest.raises(corrnet.InputError, match=r"made from 5 ROIs.* 6 in all"):
        read(folder, ["a", "b"], match="track2p", **TRIALS)


def test_each_plane_has_its_own_curation_and_one_without_tracks_is_listed(folder):
    saved = write_track2p(folder, vector_curation_plane_1=[0, 1])
    for day in "ab":
        write_suite2p(folder / day, numbered(7)[5:], plane=1)
        write_suite2p(folder / day, numbered(8)[7:], plane=2)
    np.save(saved / "plane1_suite2p_indices_nan", [[0.0, 1], [1, 0]])
    field = read(folder, ["a", "b"], match="track2p", **TRIALS)
    assert_array_equal(rois_of(field), np.r_[INDICES, [[6, 5]]].T)
    assert '"its plane has no match table", 1, 8, "7"' in notes(field)


def write_cellreg(path, entries, sizes, version):
    centroids = np.empty((len(sizes), 1), object)
    centroids[:, 0] = [np.zeros((size, 2)) for size in sizes]
    if version == 5:
        struct = {"cell_to_index_map": entries, "centroid_locations_corrected": centroids}
        savemat(path, {"cell_registered_struct": struct})
        return
    with h5py.File(path, "w") as file:
        struct = file.create_group("cell_registered_struct")
        struct.attrs["MATLAB_class"] = np.bytes_("struct")
        struct["cell_to_index_map"] = np.array(entries, float).T
        struct["cell_to_index_map"].attrs["MATLAB_class"] = np.bytes_("double")
        arrays = [
            file.create_dataset(f"#refs#/{number}", data=each.T)
            for number, each in enumerate(centroids[:, 0])
        ]
        references = np.array([[each.ref for each in arrays]], h5py.ref_dtype)
        struct["centroid_locations_corrected"] = references


@pytest.mark.parametrize("version", [5, 7.3])
@pytest.mark.parametrize(
    ("sizes", "expected"),
    [((5, 5), [[0, 1], [3, 0]]), ((4, 4), [[0, 2], [4, 0]]), ((5, 4), [[0, 1], [4, 0]])],
)
def test_cellregs_counts_settle_which_rois_it_saw(folder, version, sizes, expected):
    for day in "ab":
        write_suite2p(folder / day, iscell=ISCELL)
    write_cellreg(folder / "reg.mat", [[1, 4], [2, 1]], sizes, version)
    assert rois_of(read(folder, ["a", "b"], [1, 4], match="reg.mat", **TRIALS)) == expected
    write_cellreg(folder / "other.mat", [[1, 4], [2, 1]], (sizes[0], 6), version)
    with pytest.raises(corrnet.InputError, match="made from 6 ROIs on day 2"):
        read(folder, ["a", "b"], match="other.mat", **TRIALS)


def test_the_real_cellreg_result_for_days_that_equal_its_first_cell(real_data, folder):
    [path] = (real_data / "formats/cellreg").iterdir()
    for name, size in ("a", 49), ("b", 45):
        np.save(folder / name, numbered(size))
    field = read(folder, ["a.npy", "b.npy"], [1, 4], match=str(path), **ARRAYS)
    assert [rois[:3] for rois in rois_of(field)] == [[0, 1, 2], [3, 0, 7]]
    np.save(folder / "b", numbered(50))
    with pytest.raises(corrnet.InputError, match="made from 45 ROIs"):
        read(folder, ["a.npy", "b.npy"], match=str(path), **ARRAYS)


def test_roicats_counts_settle_which_rois_it_saw(folder):
    for day in "ab":
        write_suite2p(folder / day, iscell=ISCELL)
    clusters = {"labels_bySession": [[-1, 0, 1, -1], [1, -1, -1, 0]]}
    (folder / "clusters.txt").write_text(json.dumps(clusters))
    assert rois_of(read(folder, ["a", "b"], match="clusters.txt", **TRIALS)) == [[2, 3], [4, 0]]


def test_only_options_that_agree_with_a_tool_are_usable(folder):
    write_cellreg(folder / "reg.mat", [[1, 4], [2, 1]], (5, 5), 5)
    filtered = write_track2p(folder) / "plane0_match_mat.npy"
    for match, name, agrees, contradicts in [
        (folder / "reg.mat", "match_base", 1, 0),
        (folder / "track2p", "match_among", "all", "accepted"),
        (filtered, "match_threshold", 0.5, 0.6),
    ]:
        assert name in usable_options(Reading(match=str(match), **{name: agrees}))
        assert name not in usable_options(Reading(match=str(match), **{name: contradicts}))
    assert usable_options(Reading(match="aligned", match_base=0)) == {"match"}
    assert filtered.with_name("track_ops.npy") in companions(filtered)


def test_inscopix_indices_are_rows_or_the_numbers_in_exported_names(folder):
    write_table(
        folder / "lr.csv",
        global_cell_index=[0, 0, 1, 1],
        local_cell_index=[1, 3, 3, 0],
        local_cellset_index=[0, 1, 0, 1],
        ncc_score=0.8,
    )
    for day in "ab":
        np.save(folder / day, numbered(4))
        accepted = pd.DataFrame(numbered(4)[[0, 1, 3], ::-1].T, columns=["C00", "C01", "C03"])
        accepted.to_csv(folder / f"{day}.csv", index=False)
    for paths, options in (
        (["a.npy", "b.npy"], ARRAYS),
        (["a.csv", "b.csv"], TRIALS | {"axes": "time neuron"}),
    ):
        assert rois_of(read(folder, paths, match="lr.csv", **options)) == [[1, 3], [3, 0]]


@pytest.mark.parametrize("index", [True, False])
def test_minians_mappings_name_unit_ids_under_sessions(folder, index):
    for day in "pre", "post":
        coords = {"unit_id": [0, 2, 3, 5, 8, 9], "frame": np.arange(100)}
        xr.Dataset({"C": (("unit_id", "frame"), numbered(6))}, coords).to_netcdf(
            folder / f"{day}.nc"
        )
    mappings = {
        ("session", "post"): [2.0, 5, np.nan],
        ("session", "pre"): [3.0, 2, 0],
        ("variable", "distance"): [1.0, 2, np.nan],
        ("group", "group"): [("post", "pre"), ("post", "pre"), ("pre",)],
    }
    pd.DataFrame(mappings).to_csv(folder / "mappings.csv", index=index)
    field = read(folder, ["pre.nc", "post.nc"], match="mappings.csv", variable="C", **TRIALS)
    assert_array_equal(rois_of(field), [[2, 1, 0], [1, 3, np.nan]])
