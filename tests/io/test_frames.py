"""Tables with a row for each frame: movies, tracks, and covariates beside trials."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat, whosmat

import corrnet
from corrnet.analysis.check import check_study
from corrnet.plot.input_checks import write_tracks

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


def second_try(cut, line, *arguments, **options):
    """The field after adding a line that the first try's refusal shows, with any that it joins."""
    with pytest.raises(corrnet.InputError) as refusal:
        cut(*arguments, **options)
    advice = re.search(rf"`{re.escape(line)}`( and `.*?`)?", str(refusal.value))
    assert advice, refusal.value
    return cut(*arguments, **options | dict(re.findall(r"`(\w+): (.*?)`", advice[0])))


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
    field = second_try(
        cut, "repeat_column: trial_no", {"stimulus": stimulus, "Trial No": trial % 5}
    )
    assert_means(field, stimulus, trial)


def test_a_dropped_row_within_a_stimulus_needs_a_count_of_trials(cut):
    frame = np.arange(100)
    table = pd.DataFrame({"frame": frame, "stimulus": BLOCKS})
    assert_means(cut(table.drop([2, 9]), 100), BLOCKS, frame // 5, frame != 9)
    with pytest.raises(corrnet.InputError, match=r"line 9: .*one trial or two"):
        cut(table.drop([7, 36, 37]), 100)
    field = cut(table.assign(trial=frame // 10).drop([7, 36, 37]), 100)
    assert_means(field, BLOCKS, frame // 5, ~np.isin(frame, [7, 36, 37]))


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


def test_the_last_of_several_named_columns_is_binned(cut):
    lap = np.arange(200) // 50
    columns = {"x": np.tile(LAP, 4), "room": lap // 2}
    with pytest.raises(corrnet.InputError, match=r"`stimulus: \[room, x\]`"):
        cut(columns, stimulus=["x", "room"], **TRACK)
    names = [f"{room}/{place}" for room, place in zip(lap // 2, bins(columns["x"]), strict=True)]
    assert_means(cut(columns, stimulus=["room", "x"], **TRACK), names, lap)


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
        ({"position": np.tile(np.repeat([10, 90, 30, 70], 5), 5)}, TRACK, "Add a column `lap`"),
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


BINS = {"stimulus_bins": 10, "stimulus_range": (0, 100), "by_direction": True}
OUT = np.r_[np.linspace(0.5, 99.5, 100), np.full(20, 99.5)]
SHUTTLE = np.tile(np.r_[OUT, 100 - OUT], 8)
FRAME = np.arange(len(SHUTTLE))
CLIMBS = 44.5 + 240 * np.arange(8)  # the mean frame of each run up through 40 to 50 cm


@pytest.fixture
def count(tmp_path):
    """Reads traces that are the frame's number, so that a response tells its frames."""

    def count(table, n_frames=None, times=None, **options):
        table = pd.DataFrame(table)
        table.to_csv(tmp_path / "frames.csv", index=table.columns.nlevels > 1)
        np.save(tmp_path / "traces.npy", [np.arange(n_frames or len(SHUTTLE), dtype=float)])
        if times is not None:
            write_table(tmp_path / "times.csv", **times)
            options["times"] = "times.csv"
        return read(tmp_path, "traces.npy", axes="neuron time", frames="frames.csv", **options)

    return count


def frames_of(field, stimulus="up/5"):
    return field.responses.sel(stimulus=stimulus).dropna("trial").values[0, 0]


def pose(**parts):
    levels = [["network"], list(parts), ["x", "y", "likelihood"]]
    header = pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    values = [each for x, sure in parts.values() for each in (x, 0 * x, sure + 0 * x)]
    return pd.DataFrame(np.column_stack(values), columns=header)


@pytest.mark.parametrize("counter", ["frame_index", "frame"])
def test_a_cameras_counter_is_not_taken_for_the_microscopes(count, counter):
    seen, times = FRAME[30::2], {"time": 1.7e9 + FRAME / 20}
    camera = {
        counter: range(len(seen)),
        "unix_time": times["time"][seen],
        "position": SHUTTLE[seen],
    }
    with pytest.raises(corrnet.InputError) as refusal:
        count(camera, times=times, **BINS)
    assert "frame_column" not in str(refusal.value)
    field = second_try(count, "time_column: unix_time", camera, times=times, unit="s", **BINS)
    assert_allclose(frames_of(field), CLIMBS)


def test_given_times_outrank_equal_lengths(count):
    late = {"time_ms": 1500 + 50 * FRAME, "position": np.roll(SHUTTLE, -30)}
    times = {"Frame Number": FRAME, "Time Stamp (ms)": 50 * FRAME}
    assert_allclose(frames_of(count(late, times=times, **BINS)), CLIMBS)


def test_with_only_a_rate_times_that_disagree_with_the_order_are_asked_about(count):
    late = {"time_ms": 1500 + 50 * FRAME, "position": np.roll(SHUTTLE, -30)}
    field = second_try(count, "time_column: time_ms", late, rate=20, **BINS)
    assert_allclose(frames_of(field), CLIMBS)
    field = second_try(count, "frame_column: none", late | {"position": SHUTTLE}, rate=20, **BINS)
    assert_allclose(frames_of(field), CLIMBS)


@pytest.mark.parametrize(
    "more",
    [
        {"time": FRAME / 19.9},
        {"time": 1.7e9 + FRAME / 20},
        {"time": FRAME % 240 / 20},
        {"frame_index": FRAME, "Trial time": FRAME / 20},
    ],
)
def test_columns_that_do_not_contradict_the_order_need_no_option(count, more):
    assert_allclose(frames_of(count({"position": SHUTTLE} | more, rate=20, **BINS)), CLIMBS)


def test_a_counter_with_another_name_is_asked_about(count):
    table = pd.DataFrame({"imaging_frame": FRAME, "position": SHUTTLE}).drop(3)
    assert_allclose(
        frames_of(second_try(count, "frame_column: imaging_frame", table, **BINS)), CLIMBS
    )


def test_eztrack_states_where_it_started(count):
    table = {"Start_Frame": 150.0, "Frame": FRAME[:-150], "X": SHUTTLE[150:]}
    assert_allclose(frames_of(count(table, stimulus="X", **BINS)), CLIMBS[1:])
    table |= {"Frame": FRAME, "X": SHUTTLE}  # it began when the microscope did
    field = second_try(count, "frame_column: none", table, stimulus="X", **BINS)
    assert_allclose(frames_of(field), CLIMBS)


@pytest.mark.parametrize(
    ("rate", "message"),
    [(10, "rows lie outside.*0 to 191.9 seconds.*0 to 96"), (40, "frames have no row.*0 to 47.9")],
)
def test_a_log_twice_or_half_as_long_as_the_recording_is_refused(count, rate, message):
    with pytest.raises(corrnet.InputError, match=message):
        count({"time_s": FRAME / rate, "position": SHUTTLE}, 1900, rate=1900 / 96, **BINS)


@pytest.mark.parametrize("by_direction", [True, False])
def test_a_count_of_recordings_is_not_taken_for_laps(count, by_direction):
    position = SHUTTLE if by_direction else np.tile(np.r_[OUT, OUT], 8)
    options = BINS | {"by_direction": by_direction}
    table = {"trial": FRAME // 840, "position": position}
    field = second_try(count, "repeat_column: none", table, **options)
    right = CLIMBS if by_direction else 44.5 + 120 * np.arange(16)
    assert_allclose(frames_of(field, "up/5" if by_direction else "5"), right)


def test_positions_that_deeplabcut_is_unsure_of_are_missing(count):
    is_lost = np.isin(FRAME, np.r_[80:86, 1040:1046])
    table = pose(head=(np.where(is_lost, 12, SHUTTLE), np.where(is_lost, 0.01, 1)))
    field = second_try(count, "min_likelihood: 0.6", table, stimulus="x", **BINS)
    assert_allclose(frames_of(field, "up/2"), CLIMBS - 30)
    assert listed(field, "no `x`") == 12


def test_each_body_part_has_its_own_likelihood(count):
    table = pose(tail=(SHUTTLE - 8, 0.1), head=(SHUTTLE, 1))
    assert_allclose(frames_of(count(table, stimulus="head_x", **BINS)), CLIMBS)
    with pytest.raises(corrnet.InputError, match="`tail_likelihood` is under"):
        count(table, stimulus="tail_x", **BINS)


@pytest.mark.parametrize("between", [15, 35, 85])
@pytest.mark.parametrize("has_count", [True, False])
def test_a_frame_interpolated_across_the_teleport_is_left_out(count, between, has_count):
    position = np.tile(np.r_[OUT[:100], 99.9], 8)
    position[100:-1:202] = between
    table = {"position": position} | ({"lap": np.arange(808) // 101} if has_count else {})
    field = count(table, 808, stimulus_bins=10, stimulus_range=(0, 100))
    assert_allclose(frames_of(field, str(between // 10 + 1)), between - 0.5 + 101 * np.arange(8))


def test_resting_outside_the_bins_is_no_other_unit(count, rng):
    out = np.r_[np.linspace(3, 97, 48), np.full(220, 97)]
    position = np.tile(np.r_[out, 100 - out], 8) + rng.normal(0, 0.05, 4288)
    options = {"stimulus_bins": 8, "stimulus_range": (10, 90), "by_direction": True}
    field = count({"position": position}, 4288, **options)
    for name, middle in {"up/4": 21, "up/8": 41, "down/8": 274}.items():
        assert_allclose(frames_of(field, name), middle + 536 * np.arange(8))


def test_a_frame_before_a_pause_does_not_last_through_it(count, tmp_path):
    times = {"time": (10 * np.arange(12)[:, None] + np.arange(20) / 10).ravel()}
    log = {"time_s": np.arange(6000) / 50, "speed": np.where(np.arange(6000) % 500 < 110, 0, 20)}
    write_table(tmp_path / "t.csv", stimulus="a", start_s=10 * np.arange(12) + 1)
    field = count(log, 240, times, trials="t.csv", window=(0, 1), covariates="speed")
    assert_array_equal(field.speed[0, 0], np.zeros(12))
    assert listed(field, "in a pause") == 11 * 400


def test_a_movie_frame_of_minus_one_is_no_stimulus(count):
    field = count({"movie_frame": np.tile(np.r_[0:20, [-1] * 5], 4)}, 100)
    assert field.stimulus.values.tolist() == list(map(str, range(20)))
    assert_array_equal(frames_of(field, "3"), [3, 28, 53, 78])


@pytest.mark.parametrize(
    ("line", "table", "options"),
    [
        ("stimulus: pos", {"pos": SHUTTLE}, {}),
        ("stimulus: position", {"position": SHUTTLE, "condition": "a"}, {}),
        ("direction_column: none", {"position": SHUTTLE, "direction": FRAME % 360}, {}),
        ("speed_column: run_speed", {"position": SHUTTLE, "run_speed": 2}, {"min_speed": 1}),
        ("times_column: t", {"position": SHUTTLE}, {"times": {"n": FRAME, "t": FRAME / 20}}),
    ],
)
def test_a_doubtful_column_is_read_after_adding_the_line_shown(count, line, table, options):
    assert_allclose(frames_of(second_try(count, line, table, **BINS, **options)), CLIMBS)


def test_directions_from_a_named_column(count):
    table = {"position": SHUTTLE, "way": np.where(FRAME % 240 < 120, "out", "back")}
    assert_allclose(frames_of(count(table, direction_column="way", **BINS), "out/5"), CLIMBS)


@pytest.mark.parametrize(
    ("position", "options", "message"),
    [
        (SHUTTLE / 100, {}, "one unit"),
        (np.resize(np.r_[0:70, 70:30:-1, 30:100, 100:0:-1], 1920), {}, "against the direction"),
        (SHUTTLE, {"stimulus_range": (0, 1)}, "one unit"),
        (SHUTTLE, {"min_likelihood": 0.5}, "`min_likelihood` cannot be used"),
        (SHUTTLE, {"time_column": "clock"}, "its columns are"),
    ],
)
def test_what_was_stated_must_fit_the_track(count, position, options, message):
    with pytest.raises(corrnet.InputError, match=message):
        count({"position": position}, **BINS | options)


@pytest.mark.parametrize("start", [0, 120], ids=["session", "run"])
def test_a_log_of_a_joined_day_counts_from_where_it_fits(tmp_path, start):
    write_suite2p(tmp_path, np.arange(420.0)[None], ops={"frames_per_folder": np.array([120, 300])})
    frame = np.arange(300)
    write_table(tmp_path / "log.csv", time_s=(start + frame[::2]) / 5, stimulus=frame[::2] // 100)
    field = read(tmp_path, "suite2p", frames="log.csv", part=2, rate=5, neuropil=0)
    assert_allclose(field.responses[0, 0, :, 0], [169.5, 269.5, 369.5])


def test_check_shows_resting_in_the_end_bins(count, tmp_path):
    count({"position": SHUTTLE}, **BINS)
    reading = BINS | {"axes": "neuron time", "frames": "frames.csv", "rate": 20}
    found = check_study(tmp_path / "fields.csv", corrnet.Settings.check({"reading": reading}))
    assert write_tracks(found.onsets, tmp_path).exists()
    drawn = pd.read_csv(tmp_path / "track.csv")
    assert drawn.frames_used.tolist() == [320, *[160] * 8, 320]
    assert_allclose(drawn.median_speed[1:-1], 20)
    assert drawn.median_speed.iloc[[0, -1]].max() < 15


def test_the_recipe_for_a_track_gives_the_hippocampus_expected_responses(real_data, tmp_path):
    """The lab saved each bin's frames, so the position is rebuilt from those, with no laps."""
    raw, numbers = real_data / "hippocampus/raw", range(1, 9)
    expected = np.load(raw / "expected.npz")
    for n in numbers:
        [(_, (n_frames, _), _)] = whosmat(raw / f"finalEventsMat_{n}.mat")
        position = np.full(n_frames, np.nan)
        for name, start, stop in pd.read_csv(raw / f"trials_{n}.csv").itertuples(index=False):
            way, place = name.split("-")
            through = (np.arange(stop - start) + 0.5) / (stop - start)
            position[stop:] = 95 if way == "right" else 5  # it rests outside the bins
            position[start:stop] = 10 + 8 * (int(place) + through[:: 1 if way == "right" else -1])
        write_table(tmp_path / f"{n}.csv", frame=np.arange(n_frames), position=position)
    rows = {
        "day": expected["day"],
        "path": [raw / f"finalEventsMat_{n}.mat" for n in numbers],
        "frames": [f"{n}.csv" for n in numbers],
        "match": raw / "cell_registration.mat",
    }
    write_table(tmp_path / "fields.csv", mouse="m", field="f", **rows)
    recipe = {"stimulus_bins": 10, "stimulus_range": (10, 90), "by_direction": True}
    field = corrnet.read_study(tmp_path / "fields.csv", axes="time neuron", **recipe)["m", "f"]
    ways = {"left": "down", "right": "up"}
    names = [f"{ways[name[:-2]]}/{int(name[-1]) + 1}" for name in expected["stimulus"]]
    assert field.sizes["stimulus"] == len(names)
    assert_allclose(field.responses.sel(stimulus=names), expected["responses"], rtol=1e-6)
