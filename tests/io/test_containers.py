"""The arrays of a file are the same whatever its name, version or layout."""

import struct
import sys
import zipfile

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from corrnet import InputError
from corrnet.io import stored
from corrnet.io.containers import arrays_in, holds_arrays, is_matlab, pick

VALUES = np.arange(1200.0).reshape(30, 40)


def save_73(path, variables):
    hdf5storage.savemat(str(path), variables, store_python_metadata=False, appendmat=False)


def save_hdf5(path, variables):
    with h5py.File(path, "w") as file:
        file.update(variables)


def save_npz(path, variables):
    with path.open("wb") as file:
        np.savez(file, **variables)


def save_netcdf(path, variables, version="NETCDF3_CLASSIC"):
    arrays = {name: (("a", "b"), each) for name, each in variables.items()}
    xr.Dataset(arrays).to_netcdf(path, format=version)


def cell(*items):
    return np.fromiter(items, object).reshape(1, -1)


def contents(path):
    return {name: each.read().tolist() for name, each in arrays_in(path).items()}


MATLAB = {
    "7": lambda path, variables: scipy.io.savemat(path, variables, do_compression=True),
    "7.3": save_73,
}
WRITERS = MATLAB | {
    "4": lambda path, variables: scipy.io.savemat(path, variables, format="4"),
    "6": scipy.io.savemat,
    "hdf5": save_hdf5,
    "npz": save_npz,
    "netcdf3": save_netcdf,
    "netcdf4": lambda path, variables: save_netcdf(path, variables, "NETCDF4"),
}


@pytest.mark.parametrize("name", ["day1", "day1.csv", "day1.npy"])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_container_is_known_under_any_name(tmp_path, kind, name):
    WRITERS[kind](tmp_path / "x.mat", {"traces": VALUES})
    path = (tmp_path / "x.mat").rename(tmp_path / name)
    assert contents(path) == {"traces": VALUES.tolist()}
    assert is_matlab(path) == kind[0].isdigit()


def test_tables_and_folders_are_no_containers(tmp_path):
    pd.DataFrame(VALUES).to_csv(tmp_path / "text.mat")
    pd.DataFrame(VALUES).to_excel(tmp_path / "book.xlsx")
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "table.h5")
    assert not any(map(holds_arrays, [tmp_path, *tmp_path.iterdir()]))


@pytest.mark.parametrize("version", MATLAB)
def test_a_struct_array_gives_a_vector_for_each_member(tmp_path, version):
    trials = np.empty((1, 3), [(name, object) for name in ("name", "start", "hit", "show", "dff")])
    for index, name in enumerate(["left", "Größe", "up"]):
        start = np.zeros((0, 0)) if index == 1 else 2.5 * index
        trials[0, index] = name, start, np.bool_(index), {"angle": 45.0 * index}, VALUES + index
    MATLAB[version](tmp_path / "x.mat", {"trials": trials})
    arrays = arrays_in(tmp_path / "x.mat")
    assert arrays["trials.name"].read().tolist() == ["left", "Größe", "up"]
    assert_array_equal(arrays["trials.start"].read(), [0, np.nan, 5])
    assert arrays["trials.hit"].read().astype(str).tolist() == ["0", "1", "1"]
    assert pick(arrays, "angle", tmp_path).read().tolist() == [0, 45, 90]
    assert_array_equal(arrays["trials.dff"].read(), [VALUES, VALUES + 1, VALUES + 2])


@pytest.mark.parametrize("version", MATLAB)
def test_cells_are_read_alike(tmp_path, version):
    variables = {
        "mouse": cell("mouse1"),
        "one": cell(VALUES),
        "mixed": cell(45.0, "blank", ""),
        "ragged": cell(VALUES, VALUES[:2]),
        "grid": cell(*(VALUES + number for number in range(6))).reshape(2, 3),
    }
    MATLAB[version](tmp_path / "x.mat", variables)
    assert contents(tmp_path / "x.mat") == {
        "mouse": ["mouse1"],
        "one": VALUES.tolist(),
        "mixed": ["45.0", "blank", ""],
        "ragged{1}": VALUES.tolist(),
        "ragged{2}": VALUES[:2].tolist(),
        "grid": (VALUES + np.arange(6).reshape(2, 3, 1, 1)).tolist(),
    }


@pytest.mark.parametrize("values", [VALUES * (VALUES % 7 == 0), VALUES % 7 == 0, 0 * VALUES])
@pytest.mark.parametrize("version", MATLAB)
def test_sparse_matrices_are_read_in_blocks(tmp_path, monkeypatch, version, values):
    matrix = sparse.csc_array(values)
    if version == "7":
        scipy.io.savemat(tmp_path / "x.mat", {"S": matrix})
    else:
        with h5py.File(tmp_path / "x.mat", "w", userblock_size=512) as file:
            group = file.create_group("S")
            group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(30))
            group["jc"] = matrix.indptr.astype("u8")
            if matrix.nnz:
                group["data"], group["ir"] = matrix.data * 1.0, matrix.indices.astype("u8")
    monkeypatch.setattr(stored, "BLOCK_BYTES", 500)
    [array] = arrays_in(tmp_path / "x.mat").values()
    assert_array_equal(array.read(), values)
    assert_array_equal(np.hstack([block for _, block in array.blocks()]), values)


def write_objects(path, version):
    matio = pytest.importorskip("matio")
    names = np.array([["left"], ["right"], ["left"]], np.dtypes.StringDType())
    table = pd.DataFrame(
        {
            "start": [1.5, 3, 4.5],
            "side": pd.array(["left", None, "up"], "string"),
            "kind": pd.Categorical(["go", "stop", None]),
            "delay": np.array([120, 60, 0], "m8[s]"),
        }
    )
    saved = np.array([["2024-05-06"]], "M8[ms]")
    variables = {"names": names, "trials": table, "info": {"log": table[["start"]], "on": saved}}
    matio.save_to_mat(path, variables | {"traces": VALUES}, version=f"v{version}")


@pytest.mark.parametrize("version", MATLAB)
def test_strings_tables_and_categoricals_are_vectors(tmp_path, version):
    write_objects(tmp_path / "x.mat", version)
    found = contents(tmp_path / "x.mat")
    assert found["names"] == [["left"], ["right"], ["left"]]
    assert found["trials.start"] == found["info.log.start"] == [1.5, 3, 4.5]
    assert found["trials.side"] == ["left", "", "up"]
    assert found["trials.kind"] == ["go", "stop", ""]
    assert found["trials.delay"] == [120, 60, 0]
    assert found["traces"] == VALUES.tolist()


@pytest.mark.parametrize("version", MATLAB)
def test_objects_spoil_nothing_without_their_library(tmp_path, monkeypatch, version):
    write_objects(tmp_path / "x.mat", version)
    monkeypatch.setitem(sys.modules, "matio", None)
    assert contents(tmp_path / "x.mat") == {"traces": VALUES.tolist()}
    with pytest.raises(InputError, match="mat-io"):
        pick(arrays_in(tmp_path / "x.mat"), "names", tmp_path / "x.mat")


def test_a_function_handle_is_passed_over(tmp_path):
    save_73(tmp_path / "x.mat", {"traces": VALUES, "fit": {"workspace": VALUES}})
    with h5py.File(tmp_path / "x.mat", "a") as file:
        file["fit"].attrs.update(MATLAB_class=np.bytes_("function_handle"), MATLAB_object_decode=1)
    assert list(arrays_in(tmp_path / "x.mat")) == ["traces"]


def test_a_matlab_variable_is_loaded_once_and_only_if_needed(tmp_path, monkeypatch):
    scipy.io.savemat(tmp_path / "x.mat", {"movie": VALUES, "F": VALUES, "info": {"rate": 5}})
    scipy.io.savemat(tmp_path / "trials.mat", {"start": [1, 2]})
    loaded, load = [], scipy.io.loadmat

    def counting(source, variable_names):
        loaded.extend(variable_names)
        return load(source, variable_names=variable_names)

    monkeypatch.setattr(scipy.io.matlab, "loadmat", counting)
    for ending in "", "F":
        arrays_in(tmp_path / "x.mat", ending)["F"].read()
        arrays_in(tmp_path / "trials.mat")
    assert loaded == ["info", "F", "start"]


def test_a_matlab_file_that_is_cut_short_is_refused(tmp_path):
    scipy.io.savemat(path := tmp_path / "x.mat", {"a": VALUES, "b": VALUES})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        arrays_in(path)


@pytest.mark.parametrize("version", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_netcdf_is_unpacked(tmp_path, version):
    values = np.where(VALUES == 7, np.nan, VALUES / 2 + 10)
    packing = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 10, "_FillValue": -99}
    data = xr.Dataset({"F": (("neuron", "time"), values)})
    data.to_netcdf(tmp_path / "x.nc", format=version, encoding={"F": packing})
    [array] = arrays_in(tmp_path / "x.nc").values()
    assert_allclose(array.read(), values)
    assert array.axes == ("neuron", "time")


@pytest.mark.parametrize("chunks", [(30, 1), (1, 40), (30, 3), (4, 5), (7, 40)])
def test_blocks_are_small_and_hold_whole_chunks(tmp_path, monkeypatch, chunks):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("F", data=VALUES, chunks=chunks, compression="gzip")
    monkeypatch.setattr(stored, "BLOCK_BYTES", 400)
    array = arrays_in(tmp_path / "x.h5")["F"]
    starts, blocks = zip(*array.blocks(), strict=True)
    assert_array_equal(np.concatenate(blocks, int(array.reversed)), VALUES)
    assert_array_equal(array.read(), VALUES)
    assert not np.any(np.mod(starts, chunks[array.reversed]))
    assert max(block.size for block in blocks) < VALUES.size / 4


def write_hollow(path, shape):
    """A file that declares this shape for `responses`, and has none of its values."""
    if path.suffix == ".npz":
        np.savez(path, day=[1])
        with zipfile.ZipFile(path, "a") as archive, archive.open("responses.npy", "w") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
    elif path.suffix == ".mat":
        scipy.io.savemat(path, {"responses": np.zeros((3,) * len(shape))})
        small, large = (struct.pack(f"<{len(shape)}i", *s) for s in ((3,) * len(shape), shape))
        path.write_bytes(path.read_bytes().replace(small, large))
    else:
        with h5py.File(path, "w") as file:
            file.create_dataset("responses", shape, "f4", chunks=True)


@pytest.mark.parametrize("name", ["x.npz", "x.mat", "x.h5"])
def test_an_oversized_array_is_refused_from_its_shape(tmp_path, name):
    write_hollow(tmp_path / name, (2**20, 2**20))
    array = arrays_in(tmp_path / name)["responses"]
    for read in array.read, lambda: next(array.blocks()):
        with pytest.raises(InputError, match=f"{name}.*the limit is"):
            read()


def test_a_matlab_class_on_an_inner_array_reverses_its_axes(tmp_path):
    with h5py.File(tmp_path / "x.mat", "w") as file:
        file.create_dataset("day/F", data=VALUES.T).attrs["MATLAB_class"] = np.bytes_("double")
    assert contents(tmp_path / "x.mat") == {"day.F": VALUES.tolist()}


def test_a_file_of_only_objects_names_the_missing_library(tmp_path, monkeypatch):
    table = pd.DataFrame({"start": [1.5, 3]})
    pytest.importorskip("matio").save_to_mat(tmp_path / "x.mat", {"trials": table}, version="v7")
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(InputError, match="mat-io, which is not installed"):
        arrays_in(tmp_path / "x.mat")


def test_an_array_too_large_to_unpack_is_read_once_saved_as_advised(tmp_path, monkeypatch):
    monkeypatch.setattr("corrnet.io.stored.MAX_VALUES", VALUES.size - 1)
    np.savez(tmp_path / "x.npz", x=VALUES)
    with pytest.raises(InputError, match=r"numpy\.save"):
        list(arrays_in(tmp_path / "x.npz")["x"].blocks())
    np.save(tmp_path / "x.npy", VALUES)
    blocks = [block for _, block in arrays_in(tmp_path / "x.npy")["x"].blocks()]
    assert np.concatenate(blocks).tolist() == VALUES.tolist()


def test_a_lack_of_memory_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    def load(*_, **__):
        raise MemoryError

    np.save(tmp_path / "x.npy", VALUES)
    monkeypatch.setattr(np, "load", load)
    with pytest.raises(InputError, match="not enough memory"):
        arrays_in(tmp_path / "x.npy")
