"""Suite2p's results: where a person's decisions are kept, and what its settings say."""

import os
from collections import OrderedDict
from pathlib import PureWindowsPath

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

import corrnet
from corrnet import InputError
from corrnet.io.readers.suite2p import SUITE2P

from lab import FRAMES, notes, numbered, read, rois_of, write_suite2p, write_table, write_trials

CUT = FRAMES | {"trials": "trials.csv"}
PLANE = "suite2p/plane0"


@pytest.fixture
def folder(tmp_path):
    write_trials(tmp_path)
    return tmp_path


def labelled(labels, classifier=None):
    """`iscell`, in which the classifier accepted every ROI unless it is given."""
    classifier = np.ones(len(labels)) if classifier is None else np.array(classifier)
    return np.c_[labels, 0.1 + 0.7 * classifier + 0.01 * np.arange(len(labels)) % 0.03]


def stat_of(n_rois, merges=None):
    return np.array(
        [{"med": [10 * row, 1], "imerge": (merges or {}).get(row, [])} for row in range(n_rois)]
    )


def with_merges(traces, merges):
    return np.vstack([traces, *(traces[parts].mean(axis=0) for parts in merges.values())])


def write_mat(path, traces, iscell, **more):
    savemat(path, {"F": traces, "Fneu": 0 * traces, "iscell": iscell} | more)


def write_combined(folder, traces, iscell, **more):
    write_suite2p(folder, traces, iscell, 99, **more).rename(folder / "suite2p/combined")


def two_planes(folder, first=(1, 1, 1), second=(1, 1, 1)):
    write_suite2p(folder, numbered(3), labelled(first), stat=stat_of(3))
    write_suite2p(folder, numbered(6)[3:], labelled(second), 1, stat=stat_of(3))


def cells(folder, path="suite2p", **options):
    return read(folder, path, **CUT | options).neuron.values.tolist()


def first_responses(folder, path="suite2p", **options):
    return read(folder, path, **CUT | options).responses.values[0, :, 0, 0]


@pytest.mark.parametrize("saved", ["npy", "mat"])
@pytest.mark.parametrize(
    ("merges", "labels", "expected"),
    [
        ({5: [1, 3]}, [1, 1, 1, 1, 1, 1], [0, 2, 4, 5]),
        ({5: [1, 3]}, [1, 0, 1, 0, 1, 1], [0, 2, 4, 5]),
        ({5: [1, 3]}, [1, 1, 1, 1, 1, 0], [0, 1, 2, 3, 4]),
        ({5: [1, 3], 6: [0, 1, 3]}, [1] * 7, [2, 4, 6]),
    ],
)
def test_parts_are_left_out_while_their_merge_stands(folder, saved, merges, labels, expected):
    traces, stat = with_merges(numbered(5), merges), stat_of(len(labels), merges)
    write_suite2p(folder, traces, labelled(labels), stat=stat)
    write_mat(folder / "day.mat", traces, labelled(labels), stat=stat)
    assert cells(folder, "suite2p" if saved == "npy" else "day.mat") == expected


def test_a_merge_is_followed_when_an_roi_is_drawn_in_front(folder, rng):
    traces = np.vstack([rng.random(100), with_merges(rng.random((4, 100)), {4: [0, 2]})])
    write_suite2p(folder, traces, stat=stat_of(6, {5: [0, 2]}))
    assert cells(folder) == [0, 2, 4, 5]


@pytest.mark.parametrize(
    ("path", "expected"),
    [("suite2p", [0, 2, 3, 5]), ("suite2p/combined", [0, 2, 3, 5]), ("suite2p/plane1", [3, 5])],
)
@pytest.mark.parametrize("only_labels", [False, True])
def test_labels_from_the_combined_view(folder, path, expected, only_labels):
    two_planes(folder)
    write_combined(folder, numbered(6), labelled([1, 0, 1, 1, 0, 1]))
    for name in ("F", "Fneu") if only_labels else ():
        (folder / f"suite2p/combined/{name}.npy").unlink()
    assert rois_of(read(folder, path, **CUT)) == [expected]


def test_labels_from_the_planes_outrank_an_untouched_combined_view(folder):
    two_planes(folder, second=[1, 0, 1])
    write_combined(folder, numbered(6), labelled([1] * 6))
    assert cells(folder) == [0, 1, 2, 3, 5]
    np.save(folder / "suite2p/combined/iscell", labelled([0, 1, 1, 1, 0, 1]))  # then went on there
    assert cells(folder) == [1, 2, 3, 5]
    np.save(folder / "suite2p/combined/iscell", labelled([0, 1, 1, 1, 1, 1]))
    with pytest.raises(InputError, match=r"combined.*both edited"):
        cells(folder)


@pytest.mark.parametrize("older", ["combined", "plane0"])
def test_two_classifiers_are_refused_whatever_the_files_times(folder, older):
    two_planes(folder)
    write_combined(folder, numbered(6), labelled([1] * 6))
    np.save(folder / PLANE / "iscell", labelled([0, 1, 1], [0, 1, 1]))
    os.utime(folder / f"suite2p/{older}/iscell.npy", (0, 0))
    with pytest.raises(InputError, match="either could be the later"):
        cells(folder)


def test_a_merge_in_the_combined_view(folder):
    two_planes(folder)
    merges = {6: [0, 1]}
    traces = with_merges(numbered(6), merges)
    write_combined(folder, traces, labelled([1] * 7), stat=stat_of(7, merges))
    field = read(folder, "suite2p", **CUT)
    assert_allclose(field.responses[0, :, 0, 0], [212, 312, 412, 512, 62])
    assert_allclose(field.position[-1], [5, 1])
    assert_allclose(first_responses(folder, PLANE), [212, 62])
    assert_allclose(first_responses(folder, "suite2p/plane1"), [312, 412, 512])


def test_a_merge_in_a_plane_and_a_label_in_the_combined_view(folder):
    merges = {3: [0, 1]}
    write_suite2p(folder, with_merges(numbered(3), merges), stat=stat_of(4, merges))
    write_suite2p(folder, numbered(6)[3:], plane=1)
    write_combined(folder, numbered(6), labelled([1, 1, 1, 1, 0, 1]))
    assert_allclose(first_responses(folder), [212, 62, 312, 512])


def test_the_combined_view_alone_loses_its_padding(folder):
    traces = numbered(4) + 1
    traces[2:, 84:] = 0
    write_combined(folder, traces, [1] * 4)
    field = read(folder, "suite2p/combined", max_lost=0.2, **CUT)
    assert np.isnan(field.responses.sel(stimulus="b")[0, :, 3]).all()
    assert "only zeros" in notes(field)


@pytest.mark.parametrize("path", [PLANE, f"{PLANE}/Fall.mat"])
@pytest.mark.parametrize("edited", ["npy", "mat"])
def test_whichever_of_iscell_and_fall_mat_was_edited(folder, path, edited):
    labels = {"npy": labelled([1, 1, 1]), "mat": labelled([1, 1, 1]), edited: labelled([0, 1, 1])}
    write_suite2p(folder, numbered(3), labels["npy"])
    write_mat(folder / PLANE / "Fall.mat", numbered(3), labels["mat"])
    assert cells(folder, path) == [1, 2]


def test_fall_mat_from_before_a_merge_or_a_drawing(folder):
    merges = {3: [0, 1]}
    write_suite2p(folder, with_merges(numbered(3), merges), stat=stat_of(4, merges))
    write_mat(folder / PLANE / "Fall.mat", numbered(3), np.ones((3, 2)))
    assert cells(folder, f"{PLANE}/Fall.mat") == [2, 3]
    write_mat(folder / PLANE / "Fall.mat", numbered(3)[1:], np.ones((2, 2)))
    with pytest.raises(InputError, match="in other rows"):
        cells(folder, f"{PLANE}/Fall.mat")


def test_a_renamed_file_keeps_its_labels_beside_a_strangers(folder):
    write_mat(folder / "m1.mat", numbered(3), labelled([1, 0, 1]))
    np.save(folder / "iscell", [[0, 0.9], [1, 0.9], [1, 0.9]])
    assert cells(folder, "m1.mat") == cells(folder, "m1.mat", axes="neuron time") == [0, 2]


def test_days_in_the_structs_of_one_file(folder):
    days = {
        name: {"F": numbered(2), "Fneu": 0 * numbered(2), "iscell": labelled(labels)}
        for name, labels in {"early": [1, 0], "late": [0, 1]}.items()
    }
    savemat(folder / "all.mat", days)
    assert cells(folder, "all.mat", variable="late.F") == [1]
    with pytest.raises(InputError, match=r"early\.F, late\.F"):
        cells(folder, "all.mat")


def test_any_of_a_planes_files_is_curated(folder):
    plane = write_suite2p(folder, iscell=[1, 0, 1], spks=2 * numbered(3), stat=stat_of(3))
    assert_allclose(first_responses(folder, f"{PLANE}/spks.npy"), [24, 424])
    assert_allclose(first_responses(folder, f"{PLANE}/stat.npy"), [12, 212])
    assert cells(folder, f"{PLANE}/F.npy", axes="neuron time") == [0, 2]
    (plane / "iscell.npy").unlink()
    assert cells(folder, f"{PLANE}/F.npy", axes="neuron time") == [0, 1, 2]


def test_axes_that_contradict_suite2p(folder):
    write_suite2p(folder, numbered(2))
    write_table(folder / "sheet.csv", mouse=["m"], field="f", path="suite2p", axes="time neuron")
    with pytest.raises(InputError, match="saves its traces as `neuron time`"):
        corrnet.read_study(folder / "sheet.csv", **CUT)["m", "f"]


def test_the_second_channel_has_its_own_neuropil(folder):
    plane = write_suite2p(folder, numbered(1), F_chan2=numbered(1), Fneu_chan2=np.ones((1, 100)))
    assert_allclose(first_responses(folder, variable="F_chan2"), 12 - 0.7)
    (plane / "Fneu_chan2.npy").unlink()
    with pytest.raises(InputError, match="has no `Fneu_chan2`"):
        cells(folder, variable="F_chan2")


def test_spikes_that_were_never_inferred(folder):
    write_suite2p(folder, numbered(2), spks=np.zeros((2, 100)))
    with pytest.raises(InputError, match="without deconvolution"):
        cells(folder, variable="spks")


class Hostile:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_settings_beside_foreign_objects_are_read_and_nothing_runs(folder):
    ops = {"path": PureWindowsPath("E:/data"), "hook": Hostile(folder / "ran")}
    ops["extraction"] = OrderedDict(neuropil_coefficient=0.3)
    write_suite2p(folder, numbered(1), Fneu=np.ones((1, 100)), ops=ops)
    assert_allclose(first_responses(folder), 12 - 0.3)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("fault", ["damaged", "foreign", "missing"])
def test_an_unknown_share_of_neuropil_is_asked_for(folder, fault):
    plane = write_suite2p(folder, numbered(1), Fneu=np.ones((1, 100)))
    if fault == "damaged":
        (plane / "ops.npy").write_bytes(b"cut short")
    else:
        saved = {"neucoeff": PureWindowsPath()} if fault == "foreign" else {"settings_path": "x"}
        np.save(plane / ("ops" if fault == "foreign" else "db"), saved)
    with pytest.raises(InputError, match="`neuropil`"):
        cells(folder)
    assert_allclose(first_responses(folder, neuropil=0.5), 11.5)


def test_each_plane_has_its_own_share_and_place(folder):
    for plane, share in enumerate((0.2, 0.6)):
        ops = {"neucoeff": share, "dx": 500 * plane, "dy": 7}
        arrays = {"Fneu": np.ones((1, 100)), "ops": ops, "stat": stat_of(1)}
        write_suite2p(folder, numbered(2)[[plane]], plane=plane, **arrays)
    (folder / "suite2p/plane2").mkdir()
    field = read(folder, "suite2p", **CUT)
    assert_allclose(field.responses[0, :, 0, 0], [11.8, 111.4])
    assert_allclose(field.position, [[7, 1], [7, 501]])
    assert "plane2" in notes(field)


@pytest.mark.parametrize("file", ["ops", "db"])
def test_joined_days_when_a_plane_is_a_frame_short(folder, file):
    for plane, first in enumerate((100, 99)):
        traces = np.r_[np.arange(first), 1000 + np.arange(100)][None] + 0.5 * plane
        write_suite2p(folder, traces, plane=plane, **{file: {"frames_per_folder": [first, 100]}})
    field = read(folder, ["suite2p"] * 2, match="aligned", **CUT)
    assert_allclose(field.responses[:, :, 0, 0], [[12, 12.5], [1012, 1012.5]])


def test_joined_days_in_fall_mat(folder):
    traces, ops = np.c_[numbered(1), 1000 + numbered(1)], {"frames_per_folder": [100, 100]}
    write_mat(folder / "run.mat", traces, labelled([1]), ops=ops)
    assert_allclose(first_responses(folder, "run.mat", part=2), 1012)


def test_a_folder_of_several_runs(folder):
    write_suite2p(folder / "mouse/day1", numbered(2))
    assert cells(folder, "mouse") == [0, 1]
    write_suite2p(folder / "mouse/day2", numbered(2))
    with pytest.raises(InputError, match="2 Suite2p runs: day1/suite2p, day2/suite2p"):
        cells(folder, "mouse")


def test_a_planes_companions_include_the_combined_view(folder):
    two_planes(folder)
    write_combined(folder, numbered(6), [1] * 6)
    for path in folder, folder / PLANE, folder / PLANE / "spks.npy":
        assert set(SUITE2P.companions(path)) == set(folder.rglob("*.npy"))


@pytest.mark.parametrize("merges", [{}, {6: [1, 3]}])
def test_a_damaged_stat_is_refused_if_it_hides_a_merge(folder, merges):
    traces = with_merges(np.random.default_rng(0).normal(500, 20, (6, 100)), merges)
    (write_suite2p(folder, traces.astype("f4")) / "stat.npy").write_bytes(b"cut short")
    if merges:
        with pytest.raises(InputError, match="merge"):
            read(folder, "suite2p", **CUT)
    else:
        assert "stat.npy" in notes(read(folder, "suite2p", **CUT))


def test_frame_counts_that_do_not_add_up_are_listed(folder):
    write_suite2p(folder, numbered(2), ops={"frames_per_folder": [100, 100]})
    assert "frames_per_folder" in notes(read(folder, "suite2p", **CUT))


def write_joined(folder, **ops):
    """Two days of 100 frames; the second's first response is 1012."""
    write_suite2p(folder, np.c_[numbered(1), 1000 + numbered(1)], ops=ops)


@pytest.mark.parametrize(
    "ops",
    [
        {"nframes_per_folder": [40, 60, 100], "filelist": ["a/1.h5", "a/2.h5", "b/1.h5"]},
        {"nframes_per_folder": [100, 100], "file_list": [r"E:\a\1.sbx", r"E:\b\1.sbx"]},
        {
            "frames_per_folder": [200, 0],
            "filelist": [f"{day}/{page}.ome.tif" for day in "ab" for page in range(200)],
        },
    ],
    ids=["hdf5", "sbx", "bruker"],
)
def test_joined_days_go_by_the_folders_of_their_files(folder, ops):
    write_joined(folder, **ops)
    assert_allclose(first_responses(folder, part=2), 1012)
    field = read(folder, ["suite2p"] * 2, match="aligned", **CUT)
    assert_allclose(field.responses[:, 0, 0, 0], [12, 1012])


def test_a_day_for_each_joined_file(folder):
    write_joined(folder, nframes_per_folder=[100, 100])
    field = read(folder, ["suite2p"] * 2, match="aligned", **CUT)
    assert_allclose(field.responses[:, 0, 0, 0], [12, 1012])


@pytest.mark.parametrize(
    "ops", [{"nframes_per_folder": [40, 60, 100]}, {"frames_per_folder": [200, 0]}]
)
def test_days_that_the_run_does_not_tell_apart(folder, ops):
    write_joined(folder, **ops)
    with pytest.raises(InputError, match="does not tell where each day begins"):
        cells(folder, part=2)
    with pytest.raises(InputError, match="frames"):
        read(folder, ["suite2p"] * 2, match="aligned", **CUT)


def test_single_pages_are_not_listed_as_joined_movies(folder):
    write_suite2p(folder, numbered(1), ops={"frames_per_file": np.ones(100, int)})
    assert "movie files" not in notes(read(folder, "suite2p", **CUT))
