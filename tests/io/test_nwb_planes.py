"""Which series of an NWB file are read, and how."""

import json
import subprocess
import sys

import h5py
import numpy as np
import pynwb
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from nwb_files import add_plane, add_series, add_table, nwb_file
from scipy.io import savemat

import corrnet
from corrnet.io.readers.nwb import NWB
from corrnet.io.recording import FieldDay, Source
from corrnet.settings import Reading

from lab import notes, numbered, read, rois_of, write_suite2p, write_table, write_trials


def opened(path, **options):
    return NWB.read(Source(path, FieldDay("m", "f"), Reading.check(options), typed=set(options)))


def first_responses(field):
    return field.responses.values[0, :, 0, 0].tolist()


def write_plain(path, n_rois=3, **series):
    with nwb_file(path) as file:
        add_series(file, add_table(file, n_rois), numbered(n_rois), **series)


def write_suite2p_export(path, sizes=(3, 2), rate=5.0, padding=0):
    """Planes after the first lack their last `padding` frames."""
    plane = np.repeat(np.arange(len(sizes)), sizes)
    traces = numbered(len(plane))
    traces[plane > 0, traces.shape[1] - padding :] = 0
    with nwb_file(path, "suite2p_proc") as file:
        rois = [{"voxel_mask": [(row, 7, z, 1.0)]} for row, z in enumerate(plane)]
        table = add_table(file, rois, iscell=np.c_[np.ones(len(plane)), np.full(len(plane), 0.8)])
        signals = {"Fluorescence": traces, "Neuropil": traces / 10, "Deconvolved": 0 * traces}
        for name, values in signals.items():
            for number in range(len(sizes)):
                rows = np.flatnonzero(plane == number)
                own = f"ophys/{name}/plane{number}"
                add_series(file, table, values[rows], own, rows, rate=rate)


def test_planes_of_one_container_are_joined_in_natural_order(tmp_path):
    write_suite2p_export(tmp_path / "a.nwb", [1] * 12)
    assert rois_of(read(tmp_path, "a.nwb", variable="Fluorescence")) == [list(range(12))]


def test_suite2p_export_gives_what_its_folder_gives(tmp_path):
    write_suite2p_export(tmp_path / "a.nwb")
    for plane, traces in enumerate(np.split(numbered(5), [3])):
        write_suite2p(tmp_path, traces, plane=plane, Fneu=traces / 10)
    write_trials(tmp_path)
    options = {"trials": "trials.csv", "first_frame": 0, "window": (0, 5), "neuropil": 0.5}
    field = read(tmp_path, "a.nwb", variable="Fluorescence", **options)
    assert_allclose(field.responses, read(tmp_path, "suite2p", **options).responses)
    traces = opened(tmp_path / "a.nwb", variable="Fluorescence")
    assert (traces.rois.planes, traces.rois.has_plane_numbers) == ({0: 3, 1: 2}, True)
    assert traces.rois.position.tolist() == [[row, 7] for row in range(5)]
    assert traces.planes[0].neuropil is None and traces.applied["signal"] == "F"
    assert "Neuropil/plane1" in traces.applied["neuropil_not_subtracted"]


@pytest.mark.parametrize("variable", ["Fluorescence", "Deconvolved"])
def test_zeros_that_pad_a_shorter_plane_are_no_frames(tmp_path, variable):
    write_suite2p_export(tmp_path / "a.nwb", padding=2)
    planes = opened(tmp_path / "a.nwb", variable=variable, neuropil_variable="Neuropil").planes
    assert [plane.values.read().shape for plane in planes] == [(3, 100), (2, 98)]
    blocks = [block for _, block in planes[1].neuropil.blocks()]
    assert_allclose(np.hstack(blocks), numbered(5)[3:, :98] / 10)


def test_early_suite2p_export_with_all_planes_in_one_series(tmp_path):
    traces = numbered(5)
    traces[3:, -1] = 0
    with nwb_file(tmp_path / "a.nwb", "suite2p_proc") as file:
        table = add_table(file, [{"voxel_mask": [(0, 0, row // 3, 1.0)]} for row in range(5)])
        add_series(file, table, traces.T, "ophys/Fluorescence/Fluorescence")
    found = opened(tmp_path / "a.nwb")
    assert found.rois.planes == {0: 3, 1: 2}
    assert_array_equal(found.planes[0].values.read(), traces[:, :-1])


def test_one_plane_is_read_and_the_other_listed(tmp_path):
    write_suite2p_export(tmp_path / "a.nwb")
    field = read(tmp_path, "a.nwb", variable="Fluorescence/plane1")
    assert rois_of(field) == [[3, 4]]
    assert "Fluorescence/plane0" in notes(field) and "Neuropil/plane1" not in notes(field)
    assert opened(tmp_path / "a.nwb", variable="Fluorescence/plane1").rois.planes == {1: 2}


@pytest.mark.parametrize("variable", ["plane0", "ophys", "*"])
def test_series_of_the_same_rois_are_never_joined(tmp_path, variable):
    write_suite2p_export(tmp_path / "a.nwb")
    with pytest.raises(corrnet.InputError, match="the same ROIs; set `variable`"):
        read(tmp_path, "a.nwb", variable=variable)


@pytest.mark.parametrize("variable", [None, "DfOverF", "DfOverF/dff"])
def test_planes_in_separate_modules_keep_their_own_clocks(tmp_path, variable):
    timing = {"rate": 5.0}, {"rate": 4.0}, {"timestamps": np.arange(100) / 5 - 1}
    with nwb_file(tmp_path / "a.nwb") as file:
        for number, traces in enumerate(np.split(numbered(60), [30, 50])):
            table = add_table(file, len(traces), f"VISp_{number}")
            add_series(file, table, traces, f"VISp_{number}/DfOverF/dff", **timing[number])
    expected = 100 * np.arange(60) + np.repeat([2, 1.5, 7], [30, 20, 10])
    assert_allclose(first_responses(read(tmp_path, "a.nwb", variable=variable)), expected)
    assert not opened(tmp_path / "a.nwb").rois.has_plane_numbers


def write_converted(path, suffixes):
    with nwb_file(path) as file:
        for suffix, traces in zip(suffixes, np.split(numbered(5), [3]), strict=True):
            table = add_table(file, len(traces), name=f"PlaneSegmentation{suffix}")
            for name, share in {"RoiResponseSeries": 1, "Neuropil": 0.1, "Deconvolved": 2}.items():
                add_series(file, table, share * traces, f"ophys/Fluorescence/{name}{suffix}")


@pytest.mark.parametrize("suffixes", [("Plane0", "Plane1"), ("Chan1Plane0", "Chan1Plane1")])
def test_neuroconv_names_and_each_plane_with_its_neuropil(tmp_path, suffixes):
    write_converted(tmp_path / "a.nwb", suffixes)
    field = read(tmp_path, "a.nwb", variable="RoiResponseSeries", neuropil_variable="Neuropil")
    assert_allclose(first_responses(field), 0.93 * (100 * np.arange(5) + 2))


def test_a_bare_number_is_no_plane(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        table = add_table(file, 4)
        for number, rows in enumerate([[0, 1], [2, 3]]):
            add_series(file, table, numbered(4)[rows], f"ophys/DfOverF/dff{number}", rows)
    with pytest.raises(corrnet.InputError, match=r"a name with a `\*`"):
        read(tmp_path, "a.nwb")
    assert rois_of(read(tmp_path, "a.nwb", variable="dff*")) == [[0, 1, 2, 3]]


def test_channels_are_not_taken_for_planes(tmp_path):
    write_converted(tmp_path / "a.nwb", ("Chan1Plane0", "Chan2Plane0"))
    with pytest.raises(corrnet.InputError, match="or else channels"):
        read(tmp_path, "a.nwb", variable="RoiResponseSeries")
    assert rois_of(read(tmp_path, "a.nwb", variable="RoiResponseSeriesChan1")) == [[0, 1, 2]]


@pytest.mark.parametrize("second", ["another analysis", "another colour"])
def test_the_same_cells_in_two_modules_are_joined_only_if_asked(tmp_path, second):
    with nwb_file(tmp_path / "a.nwb") as file:
        first = add_plane(file)
        planes = first, first if second == "another analysis" else add_plane(file, 600.0)
        for module, plane, traces in zip("ab", planes, np.split(numbered(4), 2), strict=True):
            table = add_table(file, 2, module, plane=plane)
            add_series(file, table, traces, f"{module}/DfOverF/dff")
    with pytest.raises(corrnet.InputError, match="analyses of the same cells"):
        read(tmp_path, "a.nwb")
    assert rois_of(read(tmp_path, "a.nwb", variable="b")) == [[2, 3]]
    assert rois_of(read(tmp_path, "a.nwb", variable="*/dff")) == [[0, 1, 2, 3]]


def test_sessions_in_one_file_are_not_taken_for_planes(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        for day in "day1", "day2":
            add_series(file, add_table(file, 2, day), numbered(2), f"{day}/DfOverF/dff")
    with pytest.raises(corrnet.InputError, match="of the same cells"):
        read(tmp_path, "a.nwb")


def test_neuropil_is_paired_by_roi_and_not_by_order(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        table = add_table(file, 4)
        add_series(file, table, numbered(4)[[2, 0]], "ophys/Fluorescence/cells", [2, 0])
        add_series(file, table, numbered(4)[::-1] / 2, "ophys/Fluorescence/halo", [3, 2, 1, 0])
        add_series(file, table, numbered(2), "ophys/Fluorescence/other", [1, 3])
    field = read(tmp_path, "a.nwb", variable="cells", neuropil_variable="halo", neuropil=1)
    assert first_responses(field) == [101, 1]
    for name in "other", "cells":
        with pytest.raises(corrnet.InputError, match="other ROIs"):
            read(tmp_path, "a.nwb", variable="cells", neuropil_variable=name)


def test_rois_without_a_trace_are_listed(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        add_series(file, add_table(file, 5), numbered(3), rows=[0, 2, 4])
    ((*_, reason, n, of, ids),) = json.loads(notes(read(tmp_path, "a.nwb")))
    assert "no series" in reason and (n, of, ids) == (2, 5, "1; 3")


def test_suite2p_default_rate_is_not_trusted(tmp_path):
    write_suite2p_export(tmp_path / "a.nwb", rate=10.0)
    with pytest.raises(corrnet.InputError, match="tool's default"):
        read(tmp_path, "a.nwb", variable="Fluorescence")
    assert first_responses(read(tmp_path, "a.nwb", variable="Fluorescence", rate=5))[0] == 2
    write_plain(tmp_path / "own.nwb", rate=10.0)
    assert first_responses(read(tmp_path, "own.nwb", max_lost=0.4))[0] == 4.5


def test_default_rate_is_not_trusted_after_conversion(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        table = add_table(file, 3, about="Segmentation data from Suite2p.")
        add_series(file, table, numbered(3), rate=10.0)
    with pytest.raises(corrnet.InputError, match="tool's default"):
        read(tmp_path, "a.nwb")


def test_caiman_export(tmp_path):
    times = {"timestamps": np.arange(100) / 30}
    with nwb_file(tmp_path / "a.nwb") as file:
        table = add_table(file, 4, about="CNMF_ROIs")
        name = "ophys/Fluorescence/"
        add_series(file, table, numbered(3), name + "RoiResponseSeries", range(3), **times)
        add_series(file, table, numbered(1), name + "Background_Fluorescence", [3], **times)
        residuals = pynwb.TimeSeries("residuals", np.full((100, 3), 0.5), "-", **times)
        file.processing["ophys"].add(residuals)
    with pytest.raises(corrnet.InputError, match="tool's default"):
        read(tmp_path, "a.nwb")
    field = read(tmp_path, "a.nwb", rate=5)
    assert first_responses(field) == [2.5, 102.5, 202.5] and "Background" in notes(field)
    denoised = read(tmp_path, "a.nwb", rate=5, variable="RoiResponseSeries")
    assert first_responses(denoised) == [2, 102, 202]


def test_days_must_have_the_same_signal(tmp_path):
    write_plain(tmp_path / "a.nwb", name="ophys/DfOverF/traces")
    write_plain(tmp_path / "b.nwb", name="ophys/Fluorescence/Deconvolved", conversion=2.0)
    with pytest.raises(corrnet.InputError, match="cut differently"):
        read(tmp_path, ["a.nwb", "b.nwb"], match="aligned")


def test_numbers_kept_as_series_are_no_traces(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        add_series(file, table := add_table(file, 3), numbered(3))
        add_series(file, table, np.ones(3), "ophys/Fluorescence/RMSE", timestamps=[0.0, 1, 2])
    assert rois_of(read(tmp_path, "a.nwb", variable="Fluorescence")) == [[0, 1, 2]]


def test_one_roi_with_conversion_and_offset(tmp_path):
    write_plain(tmp_path / "a.nwb", 1, data=np.arange(100, dtype="u1"), conversion=9.0, offset=-1.0)
    assert first_responses(read(tmp_path, "a.nwb")) == [17]


def test_axes_must_agree_and_decide_for_square_data(tmp_path):
    write_plain(tmp_path / "a.nwb")
    assert opened(tmp_path / "a.nwb", axes="time neuron").planes[0].values.shape == (3, 100)
    with pytest.raises(corrnet.InputError, match="unset `axes`"):
        opened(tmp_path / "a.nwb", axes="neuron time")
    write_plain(tmp_path / "b.nwb", 100, data=numbered(100))
    square = opened(tmp_path / "b.nwb", axes="neuron time").planes[0].values
    assert_array_equal(square.read(), numbered(100))


def test_files_are_known_by_their_content(tmp_path):
    write_plain(tmp_path / "a.nwb")
    (tmp_path / "a.nwb").rename(tmp_path / "a.h5")
    assert rois_of(read(tmp_path, "a.h5")) == [[0, 1, 2]]
    with h5py.File(tmp_path / "first.nwb", "w") as file:
        file["nwb_version"], file["processing/DfOverF/data"] = "NWB-1.0.5", numbered(3)
    write_trials(tmp_path)
    options = {"trials": "trials.csv", "first_frame": 0, "window": (0, 5), "axes": "neuron time"}
    assert rois_of(read(tmp_path, "first.nwb", variable="data", **options)) == [[0, 1, 2]]


def test_series_of_an_extension_needs_neither_it_nor_pynwb(tmp_path):
    write_plain(tmp_path / "a.nwb")
    with h5py.File(tmp_path / "a.nwb", "r+") as file:
        file["processing/ophys/Fluorescence/traces"].attrs.update(
            namespace="ndx-unknown", neurodata_type="EventDetection"
        )
    write_table(tmp_path / "fields.csv", mouse="m", field="f", path=["a.nwb"])
    program = (
        "import corrnet, sys; field = corrnet.read_study(sys.argv[1])['m', 'f'];"
        "print(field.sizes['neuron'], 'pynwb' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "fields.csv"])
    assert output.split() == [b"3", b"False"]


@pytest.mark.parametrize(
    ("member", "shape", "message"),
    [
        ("Fluorescence/traces/data", (10**10, 3), "limit"),
        ("Fluorescence/traces/data", (100, 4), "but 3 ROIs"),
        ("Fluorescence/traces/timestamps", (10**10,), "one for each"),
    ],
)
def test_impossible_shapes_are_refused_unread(tmp_path, member, shape, message):
    write_plain(tmp_path / "a.nwb", timestamps=np.arange(100) / 5)
    with h5py.File(tmp_path / "a.nwb", "r+") as file:
        del file["processing/ophys"][member]
        file["processing/ophys"].create_dataset(member, shape, "f4", chunks=True)
    with pytest.raises(corrnet.InputError, match=message):
        read(tmp_path, "a.nwb")


def test_times_can_name_a_recorded_clock(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        add_series(file, add_table(file, 3), numbered(3))
        times = np.arange(100) / 5 - 1
        file.add_acquisition(pynwb.TimeSeries("clock", np.ones(100), "-", timestamps=times))
    assert first_responses(read(tmp_path, "a.nwb", times="clock/timestamps"))[0] == 7


def test_suite2p_export_needs_only_the_share_of_neuropil(tmp_path):
    write_suite2p_export(tmp_path / "a.nwb")
    with pytest.raises(corrnet.InputError, match="`neuropil`"):
        read(tmp_path, "a.nwb")
    field = read(tmp_path, "a.nwb", neuropil=0.5)
    assert_allclose(first_responses(field), 0.95 * (100 * np.arange(5) + 2))


def test_positions_count_the_roi_table_or_are_refused(tmp_path):
    for day, name in enumerate(days := ["a.nwb", "b.nwb"]):
        with nwb_file(tmp_path / name) as file:
            add_series(file, add_table(file, 5), numbered(5)[[3, 1, 4]] + day, rows=[3, 1, 4])
    plain = {"match": "m.npy", "match_base": 0}
    np.save(tmp_path / "m.npy", [[1, 1], [4, 3]])
    assert rois_of(read(tmp_path, days, match_among="all", **plain)) == [[1, 4], [1, 3]]
    np.save(tmp_path / "m.npy", [[1, 1], [2, 0]])
    with pytest.raises(corrnet.InputError, match="rows of the ROI table"):
        read(tmp_path, days, match_among="all", **plain)
    savemat(tmp_path / "m.mat", {"cell_registered_struct": {"cell_to_index_map": [[2, 2], [1, 4]]}})
    field = read(tmp_path, days, match="m.mat")
    assert_allclose(field.responses[:, :, 0, 0], [[102, np.nan], [103, 303]])


def test_dense_masks_give_no_position(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        rois = [{"image_mask": 0.01 + np.diag(np.arange(8) == row)} for row in range(3)]
        add_series(file, add_table(file, rois), numbered(3))
    assert opened(tmp_path / "a.nwb").rois.position is None
