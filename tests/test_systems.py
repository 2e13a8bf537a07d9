"""Limits of memory, and what differs between Linux, macOS and Windows."""

import os
import pickle
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import corrnet
from corrnet import _memory as memory
from corrnet.analysis.correlate import correlate_field
from corrnet.errors import InputError
from corrnet.io.containers import arrays_in
from corrnet.io.netcdf import open_netcdf, open_plain, write_netcdf
from corrnet.io.output import file_name, replacing, write_text
from corrnet.results.correlations import open_stored, stored_name
from corrnet.settings import Settings

ROOT = Path(__file__).parents[1]
MIB = 2**20
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such thing")


@posix_only
@pytest.mark.parametrize(
    ("group", "mount", "limits"),
    [
        ("0::/a/b", "/ cgroup2", {"a/b/memory.max": 64 * MIB, "a/memory.max": 99 * MIB}),
        ("0::/a/b", "/ cgroup2", {"a/b/memory.max": "max", "a/memory.max": 64 * MIB}),
        ("0::/", "/ cgroup2", {"memory.max": 64 * MIB, "other/memory.max": MIB}),
        ("5:cpu:/\n4:memory:/a/b\n0::/", "/ cgroup", {"a/memory.limit_in_bytes": 64 * MIB}),
        ("4:memory:/docker/x", "/docker/x cgroup", {"memory.limit_in_bytes": 64 * MIB}),
    ],
)
def test_a_control_group_or_its_parent_limits_memory(tmp_path, monkeypatch, group, mount, limits):
    root, kind = mount.split()
    (tmp_path / "cgroup").write_text(group)
    (tmp_path / "mountinfo").write_text(f"4 3 0:1 {root} {tmp_path} rw shared:9 - {kind} none rw")
    for name, value in limits.items():
        write_text(f"{value}\n", tmp_path / name)
    monkeypatch.setattr(memory, "PROCESS", tmp_path)
    assert memory.machine_memory() == 64 * MIB
    with pytest.raises(InputError, match=r"container or cluster job is limited to 0\.1 GiB"):
        memory.require_memory("It", 65 * MIB, "")


def test_without_control_groups_the_machine_limits_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "PROCESS", tmp_path)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: type("", (), {"total": MIB}))
    assert (memory.machine_memory(), memory.memory_bound()) == (MIB, "this machine has")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_ulimit_limits_memory(flag):
    code = "from corrnet._memory import *; print(machine_memory(), memory_bound())"
    command = ["sh", "-c", f'ulimit {flag} 524288; "$0" -c "$1"', sys.executable, code]
    assert subprocess.check_output(command, text=True) == f"{512 * MIB} `ulimit {flag}` allows\n"


def test_the_checkout_has_a_copy_of_the_default_profile():
    copy, original = (
        {path.name: path.read_bytes() for path in (ROOT / folder / "profiles/default").iterdir()}
        for folder in (".", "workflow")
    )
    assert copy == original
    assert not (ROOT / "profiles/default").is_symlink()


@posix_only
def test_replacing_gives_ordinary_permissions(tmp_path):
    tmp_path.chmod(0o2775)
    former = os.umask(0o002)
    try:
        (tmp_path / "plain").mkdir()
        with replacing(tmp_path / "out") as draft:
            draft.mkdir()
            scratch = draft.parent.stat().st_mode  # Windows passes this on
        write_text("", tmp_path / "out/a")
    finally:
        os.umask(former)
    assert scratch == (tmp_path / "out").stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert stat.S_IMODE((tmp_path / "out/a").stat().st_mode) == 0o664


def test_an_open_file_is_named_and_nothing_is_lost(tmp_path, monkeypatch):
    def denied(*paths):
        raise PermissionError(13, "Access is denied")

    table = tmp_path / "out/tests.csv"
    write_text("old", table)
    monkeypatch.setattr(Path, "replace", denied)
    monkeypatch.setattr(Path, "rename", denied)
    with pytest.raises(InputError, match=r"tests\.csv: cannot be written.*Excel"):
        write_text("new", table)
    with pytest.raises(InputError, match="a file in it is open"), replacing(table.parent) as draft:
        draft.mkdir()
    assert sorted(tmp_path.rglob("*")) == [table.parent, table]
    assert table.read_text() == "old"


def test_no_file_is_named_as_a_windows_device():
    names = ["CON", "_CON", "nul", "Com1", "LPT9", "aux.", "prn 1", "(PRN)", "control", "COM10"]
    files = [file_name(name) for name in names]
    assert len({each.lower() for each in files}) == len(names)
    stems = {each.partition(".")[0].upper() for each in files}
    assert not stems & {"CON", "NUL", "COM1", "LPT9", "AUX", "PRN"}
    assert files[-2:] == names[-2:]


@pytest.mark.parametrize("other", [("M", "f"), ("m", "F")])
def test_names_that_differ_only_in_case_are_refused(other):
    data = corrnet.synthetic.responses(n_neurons=10)
    with pytest.raises(InputError, match="one spelling"):
        corrnet.Study.from_responses({("m", "f"): data, other: data})


@pytest.fixture(scope="module")
def stored():
    field = corrnet.synthetic.study(n_mice=1, n_neurons=12).fields[0]
    return correlate_field(field, Settings(n_resamples=2)).assign_attrs(mouse="Jörg", field="")


def write_as_before(data, path):
    data.to_netcdf(path, engine="netcdf4")


@pytest.mark.parametrize("write", [write_netcdf, write_as_before])
@pytest.mark.parametrize("ids", [np.arange(12) * 3, list("äbcdefghijkl")])
def test_stored_correlations_are_the_same_in_each_library(tmp_path, stored, write, ids):
    data = stored.assign_coords(neuron=ids)
    write(data, tmp_path / "a.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "a.nc", engine="netcdf4"), data)
    (tmp_path / "Müller").mkdir()
    with open_plain((tmp_path / "a.nc").rename(tmp_path / "Müller/a.nc")) as found:
        part = {"day": [2, 0, 0], "pair": slice(None, None, -2), "neuron": [5, 1]}
        xr.testing.assert_identical(found.isel(part), data.isel(part))
        with pickle.loads(pickle.dumps(found)) as copied:
            xr.testing.assert_identical(copied, data)
        assert list(found) == list(data)
        write_netcdf(found, tmp_path / "Müller/b.nc")
    with open_netcdf(tmp_path / "Müller/b.nc") as again:
        xr.testing.assert_identical(again, data)


@posix_only
def test_results_stored_under_a_device_name_still_open(tmp_path, stored):
    (tmp_path / "CON").mkdir()
    write_as_before(stored, tmp_path / "CON/aux.nc")
    with open_stored(tmp_path / stored_name("CON", "aux")) as found:
        xr.testing.assert_identical(found, stored)


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF4_CLASSIC", "NETCDF3_CLASSIC", "NETCDF3_64BIT"])
def test_a_field_is_read_from_each_form_of_netcdf(tmp_path, form):
    data = corrnet.synthetic.responses(n_neurons=10).assign_coords(neuron=list("äbcdefghij"))
    data.to_dataset(name="responses").to_netcdf(
        tmp_path / "a.nc", format=form, engine="netcdf4", unlimited_dims=["day"]
    )
    (tmp_path / "fields.csv").write_text("mouse,field,path\nm,f,a.nc\n")
    found = corrnet.read_study(tmp_path / "fields.csv")["m", "f"]["responses"]
    np.testing.assert_array_equal(found, data)
    arrays = arrays_in(tmp_path / "a.nc")
    np.testing.assert_array_equal(arrays["responses"].read(), data)
    assert list(found["neuron"].values) == list("äbcdefghij")


def test_cdf5_is_refused_with_the_way_to_convert_it(tmp_path):
    data = xr.Dataset({"a": ("x", [1.0])})
    data.to_netcdf(tmp_path / "a.nc", format="NETCDF3_64BIT_DATA", engine="netcdf4")
    with pytest.raises(InputError, match=r"CDF-5.*nccopy"):
        arrays_in(tmp_path / "a.nc")
