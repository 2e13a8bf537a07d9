"""An NWB file's tables of ROIs and of intervals."""

import h5py
import numpy as np
import pynwb
import pytest
from numpy.testing import assert_allclose
from nwb_files import add_plane, add_series, add_table, nwb_file

import corrnet
from corrnet.io import stored
from corrnet.io.readers import nwb_tables
from corrnet.io.readers.nwb_tables import curation_of, read_intervals

from lab import notes, numbered, read, rois_of, write_table

GOOD = np.isin(np.arange(6), [1, 4])
NONE = np.zeros(6, bool)
TABLE = "processing/ophys/ImageSegmentation/rois"


def write(path, rois=6, rows=None, scale=1, **columns):
    with nwb_file(path) as file:
        table = add_table(file, rois, **columns)
        add_series(file, table, scale * numbered(len(table))[rows or slice(None)], rows=rows)


def words(yes, no):
    return np.where(GOOD, yes, no).tolist()


@pytest.mark.parametrize(
    "columns",
    [
        *({name: GOOD} for name in ("is_accepted", "keep", "valid_roi", "accepted", "IsCell")),
        {"is_cell": 1.0 * GOOD},
        {"iscell": np.c_[GOOD, np.full(6, 0.9)]},
        {"iscell": 1.0 * GOOD[:, None]},
        {"Accepted": 1 * GOOD, "Rejected": 1 * ~GOOD},
        {"Rejected": ~GOOD},
        {"cell_status": words("Accepted", "rejected")},
        {"accepted": words("True", "False")},
        {"exclusion_labels": [[] if good else ["motion_border", "small"] for good in GOOD]},
        {"exclusion_labels": words("", "duplicate")},
        {"keep": GOOD, "accepted": NONE, "rejected": NONE},
        {"keep": np.arange(6) < 2, "accepted": GOOD, "rejected": NONE},
        {"keep": np.isin(range(6), [0, 1, 4]), "accepted": NONE, "rejected": np.arange(6) == 0},
        {"iscell": ~NONE, "valid_roi": GOOD},
        {"Accepted": ~NONE, "Rejected": ~GOOD},
    ],
    ids=" ".join,
)
def test_rejected_rois_are_left_out_and_listed(tmp_path, columns):
    write(tmp_path / "a.nwb", **columns)
    field = read(tmp_path, "a.nwb", axes="time neuron")
    assert rois_of(field) == [[1, 4]] and "0; 2; 3; 5" in notes(field)


def test_verdicts_follow_the_rows_that_a_series_names(tmp_path):
    write(tmp_path / "a.nwb", rows=[4, 0, 1], keep=GOOD)
    assert rois_of(read(tmp_path, "a.nwb")) == [[4, 1]]


@pytest.mark.parametrize(
    "columns", [{"accepted": NONE, "rejected": NONE}, {"cell_status": ["undecided"] * 6}]
)
def test_rois_that_nobody_judged_are_kept(tmp_path, columns):
    write(tmp_path / "a.nwb", **columns)
    field = read(tmp_path, "a.nwb")
    assert rois_of(field) == [list(range(6))] and "neither accepted nor rejected" in notes(field)


@pytest.mark.parametrize("values", [words("accepted", "maybe"), np.linspace(0, 1, 6)])
def test_unknown_verdicts_are_refused(tmp_path, values):
    write(tmp_path / "a.nwb", iscell=values)
    with pytest.raises(corrnet.InputError, match="`iscell`, which says whether an ROI is a cell"):
        read(tmp_path, "a.nwb")


@pytest.mark.parametrize("name", ["Status", "is_valid", "excluded"])
def test_a_column_that_only_looks_like_a_verdict_is_refused(tmp_path, name):
    write(tmp_path / "a.nwb", **{name: GOOD})
    with pytest.raises(corrnet.InputError, match=f"`{name}` may say which ROIs are cells"):
        read(tmp_path, "a.nwb")


def test_only_a_second_column_is_a_probability(tmp_path):
    write(tmp_path / "one.nwb", iscell=1.0 * GOOD)
    write(tmp_path / "two.nwb", iscell=np.c_[GOOD, np.arange(6) / 8])
    with h5py.File(tmp_path / "one.nwb") as one, h5py.File(tmp_path / "two.nwb") as two:
        assert curation_of(one[TABLE]).probability is None
        assert_allclose(curation_of(two[TABLE]).probability, np.arange(6) / 8)


def test_large_ids_stay_exact(tmp_path):
    ids = 2**62 + np.arange(3)
    write(tmp_path / "a.nwb", 3, Cell_ID=ids)
    write(tmp_path / "b.nwb", 3, scale=2, Cell_ID=ids[::-1].astype(np.uint64))
    field = read(tmp_path, ["a.nwb", "b.nwb"], id_column="cell_id")
    assert field.neuron.values.tolist() == list(map(str, ids))
    assert rois_of(field) == [[0, 1, 2], [4, 2, 0]]


def test_a_match_table_can_hold_ids(tmp_path):
    write(tmp_path / "a.nwb", 3, roi_id=[2, 0, 1])
    write(tmp_path / "b.nwb", 3, scale=2, roi_id=[7, 8, 9])
    write_table(tmp_path / "match.csv", day1=[0, 2], day2=[9, 8])
    field = read(tmp_path, ["a.nwb", "b.nwb"], id_column="roi_id", match="match.csv")
    assert rois_of(field) == [[1, 0], [4, 2]]


@pytest.mark.parametrize("shape", [(9, 20, 13), (9, 6, 7, 5)])
@pytest.mark.parametrize("chunk", [None, 4, 9])
@pytest.mark.parametrize("dtype", [bool, "f4"])
def test_centres_of_image_masks(tmp_path, monkeypatch, rng, shape, chunk, dtype):
    monkeypatch.setattr(nwb_tables, "TILE_BYTES", 200)
    monkeypatch.setattr(stored, "BLOCK_BYTES", 200)
    masks = (rng.random(shape) * (rng.random(shape) < 0.1)).astype(dtype)
    masks[0] = 0
    with h5py.File(tmp_path / "masks.h5", "w") as file:
        file.create_dataset(
            "image_mask", data=masks, chunks=chunk and (chunk, 3, 4, 2)[: masks.ndim]
        )
        centres = nwb_tables.centres(file)
    assert np.isnan(centres[0]).all()
    assert_allclose(centres[1:], [np.argwhere(mask).mean(axis=0) for mask in masks[1:]])


@pytest.mark.parametrize(("name", "n_axes"), [("pixel_mask", 2), ("voxel_mask", 3)])
def test_centres_of_listed_pixels(tmp_path, monkeypatch, rng, name, n_axes):
    monkeypatch.setattr(stored, "BLOCK_BYTES", 100)
    pixels = [rng.integers(0, 500, (size, n_axes)) for size in (3, 30, 1, 7, 12)]
    write(tmp_path / "a.nwb", [{name: [(*each, 0.5) for each in own]} for own in pixels])
    assert_allclose(read(tmp_path, "a.nwb").position, [own.mean(axis=0) for own in pixels])


def test_planes_side_by_side_do_not_share_positions(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        for number, traces in enumerate(np.split(numbered(4), 2)):
            plane = add_plane(file, origin_coords=[600.0 * number, 0.0], grid_spacing=[2.0, 2.0])
            table = add_table(file, 2, f"strip{number}", plane=plane)
            add_series(file, table, traces, f"strip{number}/DfOverF/dff")
    assert read(tmp_path, "a.nwb").position.values.tolist() == [[0, 0], [1, 2], [300, 0], [301, 2]]


def test_trials_in_invalid_times_are_left_out(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        add_series(file, add_table(file, 1), numbered(1))
        file.add_invalid_time_interval(start_time=3.5, stop_time=6.5)
    field = read(tmp_path, "a.nwb")
    assert field.responses.values[0, 0].tolist() == [[2, 42, 62], [12, 52, 72]]
    assert "invalid_times" in notes(field)


def test_blank_trials_and_onset_by_its_own_name(tmp_path):
    with nwb_file(tmp_path / "a.nwb", stimuli=[np.nan, 0, 22.5, 0, 22.5]) as file:
        add_series(file, add_table(file, 1), numbered(1))
    field = read(tmp_path, "a.nwb", onset="start_time", unit="seconds")
    assert field.stimulus.values.tolist() == ["0", "22.5"]
    assert field.responses.values[0, 0].tolist() == [[12, 32], [22, 42]]


def test_intervals_keep_text_truth_and_tags(tmp_path):
    with nwb_file(path := tmp_path / "a.nwb", stimuli="") as file:
        series = add_series(file, add_table(file, 1), numbered(1))
        file.add_invalid_time_interval(start_time=18.0, stop_time=19.0)
        table = file.create_time_intervals("sweeps")
        table.add_column("Is Rewarded", "-")
        table.add_column("image", "-")
        table.add_column("lick", "-", index=True)
        for start, tags, lick in (0.0, ["é"], [0.5]), (2.0, [], []), (4.0, ["a", "b"], [4.5]):
            more = {"Is Rewarded": start > 0, "image": "007", "lick": lick, "timeseries": [series]}
            table.add_interval(start_time=start, stop_time=start + 1, tags=tags, **more)
    found = read_intervals(path, None)
    assert found.index.tolist() == [1, 2, 3] and found.attrs["unit"] == "seconds"
    assert found.tags.tolist() == ["é", "", "a/b"] and found.image.tolist() == ["007"] * 3
    assert found.is_rewarded.tolist() == [False, True, True]
    assert_allclose(found.lick.astype(float), [0.5, np.nan, 4.5])
    assert read(tmp_path, "a.nwb", stimulus="tags").stimulus.values.tolist() == ["a/b", "é"]


def test_other_intervals_are_listed_or_chosen(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        add_series(file, add_table(file, 1), numbered(1))
        file.add_epoch(start_time=1.0, stop_time=2.0, tags=["dark"])
    assert "epochs" in notes(read(tmp_path, "a.nwb"))
    field = read(tmp_path, "a.nwb", trials="epochs", stimulus="tags")
    assert field.responses.values.ravel().tolist() == [7]
    with pytest.raises(corrnet.InputError, match=r"no intervals named 'sweeps'.*epochs"):
        read(tmp_path, "a.nwb", trials="sweeps")


def write_visual_coding(path):
    """Gratings and scenes among the stimuli, beside `epochs`; running speed is twice the time."""
    with nwb_file(path, stimuli="") as file:
        add_series(file, add_table(file, 1), numbered(1))
        file.add_epoch(start_time=0.0, stop_time=19.0, tags=["gratings"])
        gratings = pynwb.epoch.TimeIntervals(name="gratings", description="-")
        gratings.add_column("orientation", "-")
        for start, angle in zip(2.0 * np.arange(4), [0, 90, 0, 90], strict=True):
            gratings.add_interval(start_time=start, stop_time=start + 1, orientation=angle)
        file.add_stimulus(gratings)
        each = [pynwb.image.GrayscaleImage(name=name, data=np.ones((2, 2))) for name in "ab"]
        order = pynwb.base.ImageReferences(name="order_of_images", data=each)
        images = pynwb.base.Images(name="all", images=each, order_of_images=order)
        file.add_stimulus_template(images)
        shown = {"data": np.array([0, 1, -1, 1, 0]).astype("u4"), "timestamps": 10.0 + np.arange(5)}
        file.add_stimulus(
            pynwb.image.IndexSeries(name="scenes", unit="N/A", indexed_images=images, **shown)
        )
        for module, scale in ("running", 2.0), ("eye", 7.0):
            series = pynwb.TimeSeries(
                "speed", np.arange(400) / 20, "-", conversion=scale, rate=20.0
            )
            file.create_processing_module(module, "-").add(series)


def test_presented_stimuli_can_be_the_trials(tmp_path):
    write_visual_coding(tmp_path / "a.nwb")
    with pytest.raises(corrnet.InputError, match=r"epochs.*gratings.*scenes.*Set `trials`"):
        read(tmp_path, "a.nwb", stimulus="tags")
    field = read(tmp_path, "a.nwb", trials="gratings", stimulus="orientation")
    assert field.responses.values[0, 0].tolist() == [[2, 22], [12, 32]]
    field = read(tmp_path, "a.nwb", trials="scenes", window=(0, 1))
    assert field.responses.values[0, 0].tolist() == [[52, 72], [57, 67]]


def test_a_files_own_series_is_a_covariate(tmp_path):
    write_visual_coding(tmp_path / "a.nwb")
    options = {"trials": "gratings", "stimulus": "orientation"}
    with pytest.raises(corrnet.InputError, match=r"eye/speed.*running/speed"):
        read(tmp_path, "a.nwb", covariates=["speed"], **options)
    with h5py.File(tmp_path / "a.nwb", "r+") as file:
        del file["processing/eye"]
    field = read(tmp_path, "a.nwb", covariates=["speed"], **options)
    assert_allclose(field["speed"][0], [[1, 9], [5, 13]], atol=0.25)


def test_a_monitors_frames_are_not_the_times(tmp_path):
    with nwb_file(tmp_path / "a.nwb") as file:
        add_series(file, add_table(file, 1), numbered(1))
        for name, first in ("start_frame", 5), ("end_frame", 10):
            file.trials.add_column(name, "-", data=first + 10 * np.arange(8))
    assert read(tmp_path, "a.nwb").responses[0, 0, 0, 0] == 2
    assert read(tmp_path, "a.nwb", onset="start_frame", first_frame=0).responses[0, 0, 0, 0] == 7
