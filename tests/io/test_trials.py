"""Each trial is cut from its own frames, or is listed."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.io import savemat

import corrnet
from corrnet.io.labels import labels
from corrnet.io.recording import FieldDay, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.trials.clock import Clock
from corrnet.io.trials.cutting import cut
from corrnet.io.trials.window_means import window_means
from corrnet.settings import Reading

from lab import FRAMES, ONSETS, notes, numbered, read, write_suite2p, write_table, write_trials

TIMED = {"trials": "t.csv", "axes": "neuron time", "rate": 10, "window": (0, 0.2)}
JOINED = {"first_frame": 0, "window": (0, 1)}


@pytest.fixture
def folder(tmp_path):
    for name in "ab":
        np.save(tmp_path / name, numbered(2))
    return tmp_path


def first_cell(field):
    return field.responses.values[:, 0].squeeze().tolist()


def joined_run(folder, onsets, parts=(40, 60), settings=JOINED, column="start_frame", **columns):
    write_suite2p(folder, numbered(2), ops={"fs": 5.0, "frames_per_folder": np.array(parts)})
    for day, own in enumerate(onsets):
        write_table(folder / f"t{day}.csv", stimulus="a", **{column: own})
    days = range(len(onsets))
    trials = [f"t{day}.csv" for day in days]
    write_table(
        folder / "s.csv", mouse="m", field="f", day=days, path="suite2p", trials=trials, **columns
    )
    return corrnet.read_study(folder / "s.csv", **settings)["m", "f"]


@pytest.mark.parametrize("second", [[5, 30], [45, 70]], ids=["its own first frame", "the run's"])
def test_days_joined_in_one_run_however_their_trials_count(folder, second):
    assert first_cell(joined_run(folder, [[5, 30], second])) == [[5, 30], [45, 70]]


def test_joined_days_with_trials_in_seconds(folder):
    field = joined_run(folder, [[1, 6], [1, 6]], settings={"window": (0, 0.2)}, column="start_s")
    assert first_cell(field) == [[5, 30], [45, 70]]


def test_a_baseline_never_reaches_into_the_day_before(folder):
    settings = JOINED | {"baseline": (-3, 0), "max_lost": 0.4}
    field = joined_run(folder, [[5, 9, 30], [1, 9, 30]], settings=settings)
    assert np.isfinite(field.responses[:, 0, 0]).sum("trial").values.tolist() == [3, 2]
    assert "outside the recording" in notes(field)


@pytest.mark.parametrize(("origin", "right"), [("run", [45, 50]), ("session", [85, 90])])
def test_joined_days_that_could_count_either_way_are_asked_about(folder, origin, right):
    with pytest.raises(corrnet.InputError, match=f"`trials_count_from: {origin}`"):
        joined_run(folder / "first", [[5, 30], [45, 50]], part=[1, 2])
    field = joined_run(folder, [[5, 30], [45, 50]], trials_count_from=origin)
    assert first_cell(field) == [[5, 30], right]


def test_a_short_first_day_does_not_shift_the_second(folder):
    """Counted from the day's own first frame, only the last of these would lie outside."""
    onsets = [[1, 3], range(5, 100, 5)]
    with pytest.raises(corrnet.InputError, match="could count from there"):
        joined_run(folder / "first", onsets, (5, 95))
    field = joined_run(folder, onsets, (5, 95), trials_count_from="run")
    assert first_cell(field)[1] == list(onsets[1])


def test_a_wrong_rate_is_an_error_that_gives_both_spans(folder):
    write_table(folder / "t.csv", stimulus="a", start_s=np.arange(0, 48, 4))
    options = TIMED | {"window": (0, 1)}
    with pytest.raises(corrnet.InputError, match=r"3 of 12.*0 to 44 s.*0 to 33.333.*not 3 Hz"):
        read(folder, "a.npy", **options | {"rate": 3})
    assert len(first_cell(read(folder, "a.npy", **options | {"rate": 3}, max_lost=0.25))) == 9
    assert first_cell(read(folder, "a.npy", **options | {"rate": 2}))[-1] == 88.5


def test_traces_on_a_clock_since_1970_say_what_to_add(folder):
    np.save(folder / "times", 1700000000.5 + np.arange(100) / 10)
    write_table(folder / "t.csv", stimulus="a", start_s=ONSETS / 10 + 0.1)
    with pytest.raises(corrnet.InputError, match=r"different clocks.*add 1700000000.5 seconds"):
        read(folder, "a.npy", times="times.npy", **TIMED)
    write_table(folder / "t.csv", stimulus="a", start_s=ONSETS / 10 + 0.1 + 1700000000.5)
    assert first_cell(read(folder, "a.npy", times="times.npy", **TIMED)) == list(ONSETS + 1.5)


def test_onsets_that_start_again_are_refused_unless_sorted_by_stimulus(folder):
    onsets = np.r_[1:5, 1.5:5]
    write_table(folder / "t.csv", stimulus=["a", "b"] * 4, start_s=onsets)
    with pytest.raises(corrnet.InputError, match="line 6: `start_s` starts again"):
        read(folder, "a.npy", **TIMED)
    write_table(folder / "t.csv", stimulus=np.repeat(["a", "b"], 4), start_s=onsets)
    assert_allclose(np.ravel(first_cell(read(folder, "a.npy", **TIMED))), 10 * onsets + 0.5)


def test_unusual_names_are_suggested_and_an_onset_ends_at_its_own_stop(folder):
    write_table(folder / "t.csv", condition="a", stim_on=[1, 3], stim_off=[1.2, 3.2], stop=[2, 4])
    options = TIMED | {"window": None}
    with pytest.raises(corrnet.InputError, match="`stimulus: condition`"):
        read(folder, "a.npy", **options)
    with pytest.raises(corrnet.InputError, match=r"as in `onset: stim_on`, with .*`unit: seconds`"):
        read(folder, "a.npy", stimulus="condition", **options)
    field = read(folder, "a.npy", stimulus="condition", onset="stim_on", unit="seconds", **options)
    assert first_cell(field) == [10.5, 30.5]


def test_a_files_own_series_is_averaged_over_the_response_window(folder):
    write_table(folder / "t.csv", stimulus="a", start_s=[1, 4])
    times = np.arange(-500, 2000) / 100
    plane = Plane(StoredArray.of(numbered(1)), rate=10)
    traces = Traces([plane], Rois({0: 1}), series={"Running speed": (times, 2 * times)})
    options = Reading(trials=str(folder / "t.csv"), window=(0, 1), covariates=["running_speed"])
    day = cut(traces, Source(folder / "a.npy", FieldDay("m", "f", 1), options))
    assert_allclose(day.by_trial["running_speed"], [2.99, 8.99])


def test_part_chooses_among_more_folders_than_days(folder):
    field = joined_run(folder, [[5, 9], [5, 9]], (20, 30, 50), part=[3, 1])
    assert first_cell(field) == [[55, 59], [5, 9]]


def test_two_days_are_never_cut_from_the_same_frames(folder):
    with pytest.raises(corrnet.InputError, match="same frames"):
        joined_run(folder, [[5, 15], [6, 16]], (20, 30, 50))
    write_table(folder / "t.csv", stimulus="a", start_s=[1, 2])
    with pytest.raises(corrnet.InputError, match="same frames"):
        read(folder, ["a.npy"] * 2, match="aligned", **TIMED)


def test_windows_across_joined_files_are_listed(folder):
    write_suite2p(folder, numbered(2), ops={"frames_per_file": np.full(10, 10)})
    write_trials(folder, [13, 25, 33], ["a"])
    field = read(folder, "suite2p", trials="trials.csv", baseline=(-5, 0), **FRAMES)
    [note] = [note for note in json.loads(notes(field)) if "movie files" in note[2]]
    assert note[3:] == [2, 3, "2; 4"]


@pytest.mark.parametrize("axes", ["neuron time", "time neuron"])
def test_a_nan_frame_does_not_lose_its_trial(folder, axes):
    traces = numbered(2)
    traces[:, [10, 20, 21, 22]] = np.nan
    np.save(folder / "a", np.ascontiguousarray(traces if axes[0] == "n" else traces.T))
    write_trials(folder, [10, 20, 30], ["a"])
    field = read(folder, "a.npy", trials="trials.csv", axes=axes, **FRAMES)
    assert_allclose(first_cell(field), [12.5, np.nan, 32])
    listed = {note[2][:4]: note[5] for note in json.loads(notes(field))}
    assert listed == {"kept": "2", "most": "3"}


@given(st.integers(0, 2**32), st.booleans())
def test_window_means_equal_a_loop(seed, transposed):
    rng = np.random.default_rng(seed)
    traces = np.where(rng.random((3, 40)) < 0.3, np.nan, rng.normal(size=(3, 40)))
    starts = rng.integers(0, 30, 6)
    stops = starts + rng.integers(1, 10, 6)
    stored = StoredArray.of(traces.T.copy()).T if transposed else StoredArray.of(traces)
    means, _ = window_means(stored, starts, stops)
    for (roi, window), mean in np.ndenumerate(means):
        frames = traces[roi, starts[window] : stops[window]]
        seen = frames[~np.isnan(frames)]
        assert_allclose(mean, seen.mean() if 2 * len(seen) >= len(frames) else np.nan)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Onset (ms)": [1000, 2500]}, {}),
        ({"start_time_ms": [1000, 2500]}, {}),
        ({"start": [1000, 2500]}, {"unit": "ms"}),
        ({"start_frame": [0, 1], "start_seconds": [1, 2.5]}, {"unit": "seconds"}),
    ],
)
def test_units_of_trials(folder, columns, options):
    write_table(folder / "t.csv", stimulus="a", **columns)
    assert first_cell(read(folder, "a.npy", **TIMED, **options)) == [10.5, 25.5]


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("stamps.csv", None),
        ("stamps.parquet", None),
        ("stamps.mat", None),
        ("plain.npy", 10),
        ("plain.txt", 10),
    ],
)
def test_timestamps_in_milliseconds(folder, name, rate):
    stamps = pd.DataFrame({"Frame Number": range(100), "Time Stamp (ms)": 100 * np.arange(100)})
    stamps.to_csv(folder / "stamps.csv", index=False)
    stamps.to_parquet(folder / "stamps.parquet")
    savemat(folder / "stamps.mat", {"frame": np.arange(100), "time_ms": 100 * np.arange(100)})
    np.save(folder / "plain", 100 * np.arange(100))
    np.savetxt(folder / "plain.txt", 100 * np.arange(100))
    write_table(folder / "t.csv", stimulus="a", start_s=[1, 2.5])
    assert first_cell(read(folder, "a.npy", **TIMED | {"rate": rate}, times=name)) == [10.5, 25.5]
    if rate:
        with pytest.raises(corrnet.InputError, match="could be milliseconds"):
            read(folder, "a.npy", **TIMED | {"rate": None}, times=name)


@pytest.mark.parametrize("name", ["t.mat", "t.parquet", "t.xlsx", "t.npz"])
def test_trials_in_any_table_format(folder, name):
    table = pd.DataFrame({"stimulus": [4.0, 8, 4, 8], "start_s": [1.0, 2, 3, 4]})
    savemat(folder / "t.mat", {"Session": table.to_dict("list")})
    np.savez(folder / "t", **table)
    table.to_parquet(folder / "t.parquet")
    table.to_excel(folder / "t.xlsx")
    field = read(folder, "a.npy", **TIMED | {"trials": name})
    assert field.stimulus.values.tolist() == ["4", "8"]
    assert first_cell(field) == [[10.5, 30.5], [20.5, 40.5]]


def test_one_log_for_all_days(folder):
    write_table(folder / "t.csv", day=[2, 2, 5, 5, 9], stimulus="a", start_s=[1, 2, 3, 4, 5])
    field = read(folder, ["a.npy", "b.npy"], [2, 5], match="aligned", **TIMED)
    assert first_cell(field) == [[10.5, 20.5], [30.5, 40.5]]
    assert '"row"' in notes(field)


def test_a_stimulus_of_two_columns(folder):
    write_table(
        folder / "t.csv", ori=[0, 60] * 4, sf=np.repeat([0.04, 0.16], 4), start_s=ONSETS / 10
    )
    for stimulus in ["ori", "sf"], "ori, sf":
        field = read(folder, "a.npy", stimulus=stimulus, **TIMED)
        assert field.stimulus.values.tolist() == ["0/0.04", "0/0.16", "60/0.04", "60/0.16"]
        assert field.responses.sel(stimulus="60/0.16")[0, 0].values.tolist() == [60.5, 80.5]


@pytest.mark.parametrize("option", [{"stimuli": ["plus", "8.0"]}, {"exclude_stimuli": "Lick"}])
def test_a_log_with_other_events(folder, option):
    events = {"stimulus": ["lick", "lick", "plus", "lick", "8"], "start_s": [1, 1, 2, np.nan, 3]}
    write_table(folder / "t.csv", **events)
    field = read(folder, "a.npy", **TIMED, **option)
    assert first_cell(field) == [30.5, 20.5]
    assert '3, 5, "lick"' in notes(field)


def test_a_misspelt_choice_of_stimuli_is_refused(folder):
    write_table(folder / "t.csv", stimulus=["blank", "a"], start_s=[1, 2])
    with pytest.raises(corrnet.InputError, match=r"`exclude_stimuli` names \['blnak'\]"):
        read(folder, "a.npy", exclude_stimuli="blnak", **TIMED)


def test_stimuli_are_chosen_in_arrays_and_long_tables_too(folder, rng):
    values = rng.random((1, 2, 3, 4))
    np.savez(folder / "ready", responses=values, day=[1], stimulus=[0.0, 22.5, 45.0])
    np.save(folder / "cut", values[0])
    write_table(folder / "s.csv", mouse="m", field="f", path=["ready.npz"])
    ready = corrnet.read_study(folder / "s.csv", exclude_stimuli=["22.50"])["m", "f"]
    ready.responses.to_dataframe("response").to_csv(folder / "long.csv")
    assert_allclose(ready.responses, values[:, :, [0, 2]])
    chosen = read(folder, "cut.npy", axes="neuron stimulus trial", stimuli=[0, 2])
    assert_allclose(chosen.responses, values[:, :, [0, 2]])
    assert_allclose(read(folder, "long.csv", stimuli=45).responses, values[:, :, [2]])


@pytest.mark.parametrize("blank", ["", "NaN", "n/a", "#DIV/0!"])
def test_a_missing_label_is_listed_and_is_no_stimulus(folder, blank):
    write_table(folder / "t.csv", stimulus=["22.50", blank, "22.5"], start_s=[1, 2, 3])
    field = read(folder, "a.npy", **TIMED)
    assert field.stimulus.values.tolist() == ["22.5"] and first_cell(field) == [10.5, 30.5]
    assert '"it has no stimulus", 1, 3, "3"' in notes(field)


@given(st.integers(-(10**6), 10**6), st.integers(0, 3))
def test_a_number_has_one_label_however_it_is_written(digits, places):
    value = digits / 10**places
    spellings = [repr(value), f"{value:.5f}", f"{value:.18e}", value]
    assert len({labels(np.array([each]))[0] for each in spellings}) == 1
    assert float(labels(np.array([value]))[0]) == value


def test_a_choice_of_stimuli_for_all_rows_needs_only_one_field_that_has_them(folder, rng):
    for name, stimuli in {"m": ["a", "blank"], "n": ["a", "b"]}.items():
        np.savez(folder / name, responses=rng.random((1, 4, 2, 12)), day=[1], stimulus=stimuli)
    write_table(folder / "s.csv", mouse=["m", "n"], field="f", path=["m.npz", "n.npz"])
    options = {"robustness": False, "n_resamples": 2, "n_halvings": 1}
    found = corrnet.analyze(
        corrnet.read_study(folder / "s.csv", exclude_stimuli="blank"), **options
    )
    assert found.tables["fields"]["n_stimuli"].tolist() == [1, 2]
    with pytest.raises(corrnet.InputError, match="no trial of any field"):
        corrnet.analyze(corrnet.read_study(folder / "s.csv", exclude_stimuli="blnak"), **options)


def test_a_stimulus_ends_at_its_own_stop_and_not_at_the_trials(folder):
    times = {"grating.started": [1, 5], "grating.stopped": [1.3, 5.3], "stop": [3, 7]}
    write_table(folder / "t.csv", stimulus="a", **times)
    with pytest.raises(corrnet.InputError, match="`onset: grating_started`"):
        read(folder, "a.npy", **TIMED)
    options = TIMED | {"onset": "grating.started", "unit": "seconds", "window": None}
    assert first_cell(read(folder, "a.npy", **options)) == [11, 51]
    times["grating.end"] = times.pop("grating.stopped")
    write_table(folder / "t.csv", stimulus="a", **times)
    with pytest.raises(corrnet.InputError, match="could end by `grating_end` or by `stop`"):
        read(folder, "a.npy", **options)


@pytest.mark.parametrize("has_timestamps", [False, True])
def test_times_on_frames_stay_on_them_on_a_clock_since_1970(has_timestamps):
    start, frames = 1.8e9 + 0.123, np.arange(100)
    times = start + frames / 30
    plane = Plane(StoredArray.of(numbered(2)), start=start, times=times if has_timestamps else None)
    clock = Clock(plane, Reading(rate=30), Path("a.nwb"), range(100))
    assert clock.frames(times[:90] + 0.2, "seconds").tolist() == list(range(6, 96))


@pytest.mark.parametrize(("column", "step"), [("frame", 1), ("time", 0.1)])
def test_a_log_of_two_animals_is_refused(folder, column, step):
    log = {column: step * np.repeat(np.arange(100), 2), "speed": np.arange(200)}
    write_table(folder / "t.csv", stimulus="a", start_s=[1, 5])
    write_table(folder / "log.csv", track=["track_0", "track_1"] * 100, **log)
    options = TIMED | {"frames": "log.csv", "covariates": ["speed"]}
    with pytest.raises(corrnet.InputError, match=f"each `track` at the same `{column}`"):
        read(folder, "a.npy", **options)
    write_table(folder / "log.csv", **log)
    assert read(folder, "a.npy", **options).speed.values.ravel().tolist() == [21.5, 101.5]
