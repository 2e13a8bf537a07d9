"""CaImAn's results, and the lists in which it keeps a person's decisions."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.io import savemat

from corrnet import InputError

from lab import FRAMES, notes, numbered, read, rois_of, write_table, write_trials

CUT = FRAMES | {"trials": "trials.csv"}
ESTIMATES = {"C": numbered(4), "YrA": np.ones((4, 100)), "S": numbered(4)}


@pytest.fixture
def folder(tmp_path):
    write_trials(tmp_path)
    return tmp_path


def saved(folder, name="day.hdf5", **estimates):
    with h5py.File(folder / name, "w") as file:
        for key, values in (ESTIMATES | {"idx_components": "NoneType"} | estimates).items():
            file[f"estimates/{key}"] = values
    return name


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ({"idx_components": [1], "accepted_list": [0, 2], "rejected_list": [1]}, [0, 2]),
        ({"idx_components": [0, 1, 2], "accepted_list": [], "rejected_list": [1.0]}, [0, 2]),
        ({"idx_components": [0, 3], "accepted_list": [], "rejected_list": []}, [0, 3]),
        ({"idx_components_bad": [2]}, [0, 1, 3]),
        ({"idx_components": [2, 3, 0], "idx_components_bad": [0, 1]}, [0, 2, 3]),
        ({"idx_components": [0, 1, 2], "idx_components_bad": [3, 1]}, [0, 2]),
        ({"accepted_list": [0, 2, 5, 6], "rejected_list": [1, 3, 4]}, [0, 1, 2, 3]),
    ],
)
def test_accepted_components(folder, lists, expected):
    assert rois_of(read(folder, saved(folder, **lists), **CUT)) == [expected]


@pytest.mark.parametrize(
    ("estimates", "variable", "message"),
    [
        ({"idx_components": [0, 1], "idx_components_bad": [1, 2]}, None, "ROI 1 is in both"),
        ({"idx_components": [0, 4]}, None, "names row 4"),
        ({"accepted_list": [0, 5]}, None, "before `select_components`"),
        ({"F_dff": numbered(2), "idx_components": [0, 1]}, "F_dff", "`F_dff` has 2 ROIs"),
        ({"F_dff": numbered(6)}, "F_dff", "`F_dff` has 6 ROIs"),
        ({"YrA": np.ones((1, 100))}, None, r"`YrA` is \(1, 100\)"),
        ({"YrA": "NoneType"}, None, "`YrA` was not saved"),
    ],
)
def test_arrays_that_disagree(folder, estimates, variable, message):
    with pytest.raises(InputError, match=message):
        read(folder, saved(folder, **estimates), variable=variable, **CUT)


@pytest.mark.parametrize(("variable", "first"), [(None, 13), ("S", 12), ("estimates/C", 12)])
def test_after_select_components(folder, variable, first):
    rest = {f"discarded_components/{name}": numbered(2) for name in ESTIMATES}
    field = read(folder, saved(folder, "day.dat", **rest), variable=variable, **CUT)
    assert_allclose(field.responses[0, :, 0, 0], first + 100 * np.arange(4))
    assert "discarded in CaImAn" in notes(field)


def test_a_match_table_counts_the_accepted_in_their_order(folder):
    paths = [
        saved(folder, f"{day}.hdf5", C=numbered(4) + day, idx_components=[2, 3, 0])
        for day in (1, 2)
    ]
    write_table(folder / "match.csv", day1=[0, 2], day2=[1, 2])
    field = read(folder, paths, match="match.csv", match_base=0, match_among="accepted", **CUT)
    assert rois_of(field) == [[2, 0], [3, 0]]


@pytest.mark.parametrize("name", ["flat.mat", "struct.mat", "flat.npz"])
def test_estimates_saved_in_other_files(folder, name):
    estimates = ESTIMATES | {"idx_components": [1, 3], "dims": [2, 3], "A": np.eye(6, 4)}
    if name == "flat.npz":
        np.savez(folder / name, **estimates)
    else:
        estimates["A"] = sparse.csc_array(estimates["A"])
        savemat(folder / name, estimates if name == "flat.mat" else {"estimates": estimates})
    field = read(folder, name, **CUT)
    assert_allclose(field.responses[0, :, 0, 0], [113, 313])
    assert_allclose(field.position, [[1, 0], [1, 1]])
