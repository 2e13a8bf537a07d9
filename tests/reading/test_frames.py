"""Tables with a row for each frame: movies, tracks, and covariates beside trials."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import corrnet

from lab import read, write_suite2p, write_table

TRACK = {"stimulus_bins": 5, "stimulus_range": (0, 100)}
LAP = np.arange(1.0, 100, 2)
BLOCKS = np.tile(np.repeat(["", "a", "", "b"], 5), 5)


@pytest.fixture
def cut(tmp_path):
    def cut(columns, n_frames=None, **options):
        table = pd.DataFrame(columns)
        table.to_csv(tmp_path / "frames.csv", index=False)
        np.save(tmp_path / "traces.npy", traces(n_frames or len(table)))
        return read(tmp_path, "traces.npy", axes="neuron time", frames="frames.csv", **options)

    return cut


def traces(n_frames):
    return np.random.default_rng(0).normal(size=(3, n_frames))


def assert_means(field, stimulus, repeat, used=True):
    """The field equals a loop over stimuli and repeats."""
    stimulus, values = np.asarray(stimulus).astype(str), traces(len(stimulus))
    used = used & (stimulus != "")
    assert set(field.stimulus.values) == set(stimulus[used])
    for name in field.stimulus.values:
        own = used & (stimulus == name)
        means = [values[:, own & (repeat == k)].mean(axis=1) for k in np.unique(repeat[own])]
        found = field.responses.sel(stimulus=name).dropna("trial").values[0]
        assert_allclose(found, np.transpose(means), atol=1e-6)


def bins(position):
    return np.nan_to_num(position // 20).astype(int) + 1


def listed(field, words):
    return sum(note[3] for note in json.loads(field.attrs["notes"]) if words in note[2])


def test_blank_frames_part_trials_even_as_empty_lines(cut):
    stimulus = np.r_[BLOCKS, [""] * 7]
    for columns in {"stimulus": stimulus}, {"frame": np.arange(107) + 1, "stimulus": stimulus}:
        field = cut(columns)
        assert_means(field, stimulus, np.arange(107) // 5)
        assert listed(field, "has no") == 57


@pytest.mark.parametrize("n_rows", [99, 101])
def test_one_row_more_or_fewer_is_listed(cut, n_rows):
    field = cut({"stimulus": np.resize(BLOCKS, n_rows), "speed": 1}, 100)
    assert_means(field, BLOCKS, np.arange(100) // 5, np.arange(100) < n_rows)
    assert listed(field, "frames.csv") == 1


def test_a_stimulus_twice_in_a_row_needs_a_count_of_trials(cut):
    stimulus, trial = np.repeat(list("abaababbab"), 10), np.arange(100) // 10
    with pytest.raises(corrnet.InputError, match="several trials in a row"):
        cut({"stimulus": stimulus})
    assert_means(cut({"stimulus": stimulus, "Trial No": trial % 5}), stimulus, trial)


def test_a_dropped_row_does_not_split_a_trial(cut):
    table = pd.DataFrame({"frame": np.arange(100), "stimulus": BLOCKS}).drop([7, 36, 37])
    assert_means(cut(table, 100), BLOCKS, np.arange(100) // 5, np.isin(np.arange(100), table.frame))


def test_a_lap_count_that_rests_at_zero(cut):
    position = np.tile(np.r_[LAP, [99] * 10], 4)
    lap = np.repeat([1, 0, 2, 0, 3, 0, 4, 0], [50, 10] * 4)
    assert_means(cut({"position": position, "lap": lap}, **TRACK), bins(position), lap, lap > 0)


def test_positions_outside_the_bins_are_listed_and_make_no_lap(cut):
    position = np.tile(LAP, 4)
    position[[20, 21, 22, 130]] = -100
    field = cut({"position": position}, stimulus_bins=[0, 20, 40, 60, 80])
    assert_means(field, bins(position), np.arange(200) // 50, (position > 0) & (position < 80))
    assert listed(field, "outside the bins") == 44


def test_a_window_and_baseline_count_from_each_onset(cut):
    field = cut({"stimulus": BLOCKS, "x": 0}, window=(1, 3), baseline=(-2, 0))
    values = traces(100)
    expected = values[:, 16:18].mean(axis=1) - values[:, 13:15].mean(axis=1)
    assert_allclose(field.responses[0, :, 1, 0], expected, atol=1e-6)


def test_two_movies_in_bins(cut):
    frame = np.tile(np.r_[np.arange(60), [np.nan] * 4, np.arange(20), np.arange(20)], 3)
    movie = np.tile(np.repeat(["long", "", "short"], [60, 4, 40]), 3)
    field = cut({"stimulus": movie, "movie_frame": frame}, stimulus_bins=[0, 10, 20, 40, 60])
    names = np.char.add(np.char.add(movie, "/"), np.digitize(frame, [0, 10, 20, 40]).astype(str))
    assert_means(field, names, np.cumsum(frame == 0), movie != "")


@pytest.mark.parametrize("way", [1, -1])
def test_a_circular_track_with_jitter_gaps_and_rests(cut, rng, way):
    speed = np.resize(np.repeat([1.5, 0, 1.5], 23), 900)
    distance = 0.5 + np.cumsum(speed) + rng.normal(0, 1.5, 900).clip(-1.9, 1.9)
    position = (way * distance) % 100
    position[200:230] = position[::37] = np.nan
    columns = {"position": position, "Speed (cm/s)": way * speed}
    assert_means(cut(columns, **TRACK), bins(position), distance // 100, np.isfinite(position))
    field = cut(columns, **TRACK, min_speed=1, covariates=["Speed (cm/s)"])
    assert_means(field, bins(position), distance // 100, np.isfinite(position) & (speed > 0))
    assert listed(field, "min_speed") == np.sum(np.isfinite(position) & (speed == 0))
    assert listed(field, "a bin has no frame") > 0
    assert_allclose(np.nanmean(field["Speed (cm/s)"]), way * 1.5)


@pytest.mark.parametrize("count", [None, 1, 2], ids=["inferred", "passes", "round trips"])
def test_a_linear_track_by_direction(cut, count):
    position, lap = np.tile(np.r_[LAP, 99.5, LAP[::-1], 0.5], 4), np.arange(408) // 51
    columns = {"position": position} | ({"lap": lap // count} if count else {})
    field = cut(columns, **TRACK, by_direction=True)
    names = np.char.add(np.where(lap % 2, "down/", "up/"), bins(position).astype(str))
    counts = np.isfinite(field.responses[0, 0]).sum("trial")
    assert (counts == 4).all()
    middle = [name for name in field.stimulus.values if name[-1] in "234"]
    assert_means(field.sel(stimulus=middle), names, lap, np.isin(names, middle))


def test_turning_back_midway_is_left_out_and_a_glitch_is_no_lap(cut):
    up = np.r_[LAP[:30], LAP[28:14:-1], LAP[16:]]
    position = np.tile(np.r_[up, LAP[::-1]], 3)
    position[70] = 0
    field = cut({"position": position}, **TRACK, by_direction=True)
    assert (np.isfinite(field.responses[0, 0]).sum("trial") == 3).all()
    assert 3 * 11 <= listed(field, "against the direction") <= 3 * 14


def test_speed_comes_from_the_position_if_no_column_has_it(cut):
    position = np.tile(np.r_[LAP[:25], [49] * 40, LAP[25:]], 4)
    field = cut({"position": position}, **TRACK, min_speed=5, rate=10)
    assert 4 * 38 <= listed(field, "min_speed") <= 4 * 40


@pytest.mark.parametrize(
    ("log_rate", "column", "scale"), [(200, "Time (ms)", 1000), (5, "time", 1)]
)
def test_a_log_on_its_own_clock(cut, log_rate, column, scale):
    seconds = np.arange(-log_rate, 21 * log_rate) / log_rate
    stimulus = np.array(["a", "b"])[(seconds // 1 % 2).astype(int)]
    is_logged = (seconds < 6) | (seconds >= 8)
    columns = {column: seconds * scale, "stimulus": stimulus, "pupil": seconds}
    field = cut(pd.DataFrame(columns)[is_logged], 200, rate=10, covariates="pupil")
    second = np.arange(200) // 10
    assert_means(field, np.array(["a", "b"])[second % 2], second, second // 2 != 3)
    assert_allclose(field.pupil[0, 0, 1], 2.5 - 0.5 / log_rate)
    assert listed(field, "no row") == 20


def test_a_covariate_beside_trials_is_its_mean_over_the_window(cut, tmp_path):
    write_table(tmp_path / "trials.csv", stimulus=list("abab"), start_s=[1, 3, 5, 7], pupil=2)
    speed = np.where(np.arange(100) // 10 == 7, np.nan, np.arange(100))
    options = {"trials": "trials.csv", "rate": 10, "window": (0, 0.5), "baseline": (-1, 0)}
    field = cut({"speed": speed}, covariates=["pupil", "speed"], **options)
    assert_array_equal(field.speed[0], [[12, 52], [32, np.nan]])
    assert (field.pupil == 2).all() and listed(field, "no `speed`") == 1
    with pytest.raises(corrnet.InputError, match="`min_speed` cannot be used"):
        cut({"speed": speed}, covariates="speed", min_speed=1, **options)


@pytest.mark.parametrize("rows", [slice(None), slice(100, None)], ids=["whole run", "own day"])
def test_one_part_of_a_joined_run(tmp_path, rows):
    values = np.c_[np.ones((3, 100)), traces(100)]
    write_suite2p(tmp_path, values, ops={"frames_per_folder": np.array([100, 100])})
    savemat(tmp_path / "log.mat", {"stimulus": np.r_[[9] * 100, np.arange(100) // 5 % 2][rows]})
    field = read(tmp_path, "suite2p", frames="log.mat", part=2, neuropil=0)
    assert_means(field, np.arange(100) // 5 % 2, np.arange(100) // 5)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"stimulus": ["a", "b"] * 45}, {}, "90 rows.*100 frames"),
        ({"position": np.tile(LAP, 2) + 0.5}, {}, "Set `stimulus_bins`"),
        ({"position": np.tile(LAP, 2)}, {"stimulus_bins": 5}, "from 1 to 99.*same on every day"),
        ({"position": np.tile(LAP, 2) * 10}, TRACK, "one unit"),
        ({"position": np.arange(100) * 37 % 100}, TRACK, "Add a column `lap`"),
        ({"frame": np.arange(100) % 50, "stimulus": BLOCKS}, {}, "`movie_frame`"),
        ({"frame": np.arange(5, 55), "stimulus": BLOCKS[:50]}, {}, "Set `first_frame`"),
        ({"time": np.arange(50) * 200, "stimulus": BLOCKS[:50]}, {"rate": 10}, "`time_ms`"),
        ({"stimulus": BLOCKS, "speed": 0}, {"min_speed": 1}, "no frame is left"),
        ({"time": np.arange(100)[::-1], "stimulus": BLOCKS}, {}, "Sort them"),
        ({"speed": np.ones(100)}, {}, "found no header"),
    ],
)
def test_what_is_unclear_is_refused(cut, columns, options, message):
    with pytest.raises(corrnet.InputError, match=message):
        cut(columns, 100, **options)


def test_days_must_have_the_same_bins(cut, tmp_path):
    cut({"position": np.tile(LAP, 2)}, **TRACK)
    np.save(tmp_path / "later.npy", traces(100) ** 2)
    rows = {"day": [1, 2], "path": ["traces.npy", "later.npy"], "stimulus_bins": [5, "0 50 100"]}
    rows |= {"stimulus_range": ["0 100", ""], "frames": "frames.csv", "match": "aligned"}
    write_table(tmp_path / "fields.csv", mouse="m", field="f", **rows)
    with pytest.raises(corrnet.InputError, match="cut differently"):
        corrnet.read_study(tmp_path / "fields.csv", axes="neuron time")["m", "f"]


def test_the_hippocampus_as_frames_gives_the_expected_responses(real_data, tmp_path):
    raw, numbers = real_data / "hippocampus/raw", range(1, 9)
    expected = np.load(raw / "expected.npz")
    for n in numbers:
        trials = pd.read_csv(raw / f"trials_{n}.csv")
        stimulus = np.full(trials.stop_frame.max(), "", object)
        for name, start, stop in trials.itertuples(index=False):
            stimulus[start:stop] = name
        write_table(tmp_path / f"{n}.csv", frame=np.arange(len(stimulus)), stimulus=stimulus)
    rows = {
        "day": expected["day"],
        "path": [raw / f"finalEventsMat_{n}.mat" for n in numbers],
        "frames": [f"{n}.csv" for n in numbers],
        "match": raw / "cell_registration.mat",
    }
    write_table(tmp_path / "fields.csv", mouse="m", field="f", **rows)
    field = corrnet.read_study(tmp_path / "fields.csv", axes="time neuron")["m", "f"]
    assert_allclose(field.responses, expected["responses"], rtol=1e-6)
    assert_array_equal(field.stimulus, expected["stimulus"])
