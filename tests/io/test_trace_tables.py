import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from table_files import FRAMES, TRACES, TRIALS, field, listed, workbook

from corrnet import InputError

COUNT = np.arange(60)
NAMES = ["c1", "c2", "c3", "c4"]
NAMED = pd.DataFrame(TRACES.T, columns=NAMES)
# Only the first trial of each stimulus, which also shows a lost or added first frame.
RIGHT = np.c_[TRACES[:, :2].mean(axis=1), TRACES[:, 10:12].mean(axis=1)]


def read(folder, axes=None, name="traces", options=FRAMES, **cells):
    TRIALS.to_csv(folder / "trials.csv")
    return field(folder, [{"path": name, "trials": "trials.csv", "axes": axes} | cells], **options)


def first_trials(data):
    return data.responses.values[0, :, :, 0]


def excel(path, table, **options):
    with path.open("wb") as file:
        table.to_excel(file, engine="openpyxl", **options)


ANY_WAY = {
    "savetxt": np.savetxt,
    "savetxt with a title": lambda path, x: np.savetxt(path, x, header="calcium\nrate 30"),
    "savetxt with commas": lambda path, x: np.savetxt(path, x, delimiter=",", footer="the end"),
    "MATLAB": lambda path, x: np.savetxt(path, x, fmt="%16.7e", delimiter=""),
    "pandas": lambda path, x: pd.DataFrame(x).to_csv(path),
    "pandas twice": lambda path, x: (pd.DataFrame(x).to_csv(path), pd.read_csv(path).to_csv(path)),
    "no index": lambda path, x: pd.DataFrame(x).to_csv(path, index=False),
    "no header": lambda path, x: pd.DataFrame(x).to_csv(path, header=False),
    "decimal commas": lambda path, x: pd.DataFrame(x).to_csv(path, sep=";", decimal=","),
    "R": lambda path, x: pd.DataFrame(x).add_prefix("V").to_csv(path, sep=" ", index_label=False),
    "quoted": lambda path, x: pd.DataFrame(x).add_prefix("V").to_csv(path, quoting=1),
    "workbook": lambda path, x: excel(path, pd.DataFrame(x)),
    "bare workbook": lambda path, x: excel(path, pd.DataFrame(x), header=False, index=False),
    "workbook with a margin": lambda path, x: excel(path, pd.DataFrame(x), startrow=2, startcol=1),
    "Parquet": lambda path, x: pd.DataFrame(x).rename(columns=str).to_parquet(path),
}


@pytest.mark.parametrize("axes", ["time neuron", "neuron time"])
@pytest.mark.parametrize("way", ANY_WAY)
def test_a_matrix_as_programs_save_it(tmp_path, way, axes):
    ANY_WAY[way](tmp_path / "traces", TRACES.T if axes == "time neuron" else TRACES)
    assert_allclose(first_trials(read(tmp_path, axes)), RIGHT)


@pytest.mark.parametrize("axes", ["time neuron", "neuron time"])
@pytest.mark.parametrize("way", ANY_WAY)
def test_whole_numbers_that_rise_are_cells_too(tmp_path, way, axes):
    ramps = 1000 * np.arange(1, 4)[:, None] + COUNT
    ANY_WAY[way](tmp_path / "traces", ramps.T if axes == "time neuron" else ramps)
    assert first_trials(read(tmp_path, axes))[:, 0].tolist() == [1000.5, 2000.5, 3000.5]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        NAMED,
        NAMED.rename_axis("Frame"),
        NAMED.set_axis(COUNT / 10),
        NAMED.assign(time=COUNT / 10),
        NAMED.assign(background=np.cos(COUNT)),
        NAMED.assign(sample=COUNT + 1),
        NAMED.set_axis([3, 8, 9, 14], axis=1),
        NAMED.set_axis([3, 8, 9, 14], axis=1).rename_axis("frame"),
    ],
)
def test_clocks_and_names_are_no_cells_or_frames(tmp_path, table, transposed):
    (table.T if transposed else table).to_csv(tmp_path / "traces")
    assert_allclose(
        first_trials(read(tmp_path, "neuron time" if transposed else "time neuron")), RIGHT
    )


def advice(folder, *arguments, **cells):
    """The lines that a refusal tells the user to add, each as a cell of the sheet."""
    with pytest.raises(InputError) as refusal:
        read(folder, *arguments, **cells)
    return [{name: value} for name, value in re.findall(r"`(\w+): ([^`]+)`", str(refusal.value))]


@pytest.mark.parametrize("start", [5, 1_790_000_000])
@pytest.mark.parametrize("way", ["savetxt", "pandas", "R", "named", "in rows"])
def test_an_unknown_clock_is_refused_and_can_be_the_times(tmp_path, way, start):
    values, axes = np.c_[start + COUNT / 8, TRACES.T], "time neuron"
    if way == "named":
        NAMED.assign(unix_time=values[:, 0]).to_csv(tmp_path / "traces")
    elif way == "in rows":
        np.savetxt(tmp_path / "traces", values.T)
        axes = "neuron time"
    else:
        ANY_WAY[way](tmp_path / "traces", values)
    onsets = {"stimulus": TRIALS.stimulus, "start_s": start + TRIALS.start_frame / 8}
    pd.DataFrame(onsets).to_csv(tmp_path / "t")
    given = {"options": {"window": (0, 0.25)}, "trials": "t"}
    (line,) = advice(tmp_path, axes, **given)
    assert_allclose(first_trials(read(tmp_path, axes, **given, **line)), RIGHT)


def test_a_pattern_does_not_make_a_clock_a_cell(tmp_path):
    NAMED.assign(clock=COUNT / 8).to_csv(tmp_path / "traces")
    assert advice(tmp_path, "time neuron", variable="c*") == [{"times": "clock"}]


def test_of_two_clocks_the_user_chooses(tmp_path):
    NAMED.assign(time=COUNT / 8 + 3, timestamp=COUNT / 8).to_csv(tmp_path / "traces")
    assert advice(tmp_path, "time neuron") == [{"times": "time"}, {"times": "timestamp"}]
    assert_allclose(first_trials(read(tmp_path, "time neuron", times="timestamp")), RIGHT)


@pytest.mark.parametrize("axes", ["time neuron", "neuron time"])
@pytest.mark.parametrize("other", ["neuropil{}", "c{}_neuropil", "c_raw{}", "Mean{}"])
def test_several_kinds_of_names_need_variable(tmp_path, other, axes):
    table = NAMED.assign(**{other.format(n): np.cos(n * COUNT) for n in range(1, 5)})
    (table if axes == "time neuron" else table.T).to_csv(tmp_path / "traces")
    cells, others, _ = advice(tmp_path, axes)
    assert_allclose(first_trials(read(tmp_path, axes, **cells)), RIGHT)
    assert read(tmp_path, axes, **others).sizes["neuron"] == 4


def test_a_text_column_that_starts_empty(tmp_path):
    table = pd.DataFrame(np.tile(TRACES.T, (5, 1)), columns=NAMES)
    table.insert(0, "direction", [None] * 200 + ["out", "back"] * 49 + [None] * 2)
    for save in table.to_csv, table.to_parquet:
        save(tmp_path / "traces")
        for variable in None, "c*":
            assert_allclose(first_trials(read(tmp_path, "time neuron", variable=variable)), RIGHT)


@pytest.mark.parametrize("variable", [None, "C"])
@pytest.mark.parametrize(
    ("names", "message"),
    [(["unit_id", "frame"], "Minian's long table"), (["roi", "frame"], "each cell and frame")],
)
def test_a_row_for_each_cell_and_frame_is_refused(tmp_path, names, message, variable):
    index = pd.MultiIndex.from_product([range(4), COUNT], names=names)
    pd.DataFrame({"C": TRACES.ravel()}, index).to_csv(tmp_path / "traces")
    with pytest.raises(InputError, match=message):
        read(tmp_path, "time neuron", variable=variable)


@pytest.mark.parametrize("axes", [None, "time neuron"])
def test_inscopixs_events_are_named_as_such(tmp_path, axes):
    (tmp_path / "traces").write_text("Time (s), Cell Name, Value\n0.1, C00, 2.5\n0.4, C01, 1.5\n")
    with pytest.raises(InputError, match=r"export of events.*Export the cell set's traces"):
        read(tmp_path, axes)


def test_frames_that_are_skipped_are_refused(tmp_path):
    NAMED.assign(frame=2 * COUNT).to_csv(tmp_path / "traces", index=False)
    with pytest.raises(InputError, match="`frame` skips numbers"):
        read(tmp_path, "time neuron")


@pytest.mark.parametrize("values", [TRACES, 100 * TRACES.round()])
def test_a_header_of_ids_is_never_a_frame(tmp_path, values):
    pd.DataFrame(values.T, columns=[3, 8, 9, 14]).to_csv(tmp_path / "traces", index=False)
    with pytest.raises(InputError, match="3, 8, 9, 14, could be a header or a frame"):
        read(tmp_path, "time neuron")


@pytest.mark.parametrize(("alike", "name"), [("animal_id", "mouse"), ("imaging_day", "day")])
def test_a_column_that_only_looks_like_an_owner_chooses_no_rows(tmp_path, alike, name):
    own, other = ("m1", "m2") if name == "mouse" else (1, 3)
    table = pd.concat([(2 * NAMED).assign(**{alike: other}), NAMED.assign(**{alike: own})])
    table.to_csv(tmp_path / "traces")
    with pytest.raises(InputError, match=f"rename the column to `{name}`"):
        read(tmp_path, "time neuron", day=1)
    table.rename(columns={alike: name}).to_csv(tmp_path / "traces")
    assert_allclose(first_trials(read(tmp_path, "time neuron", day=1)), RIGHT)


def test_a_row_of_units_gives_the_clocks(tmp_path):
    text = NAMED.assign(time=COUNT / 480).to_csv(index=False)
    (tmp_path / "traces").write_text(text.replace("\n", "\nau,au,au,au,min\n", 1))
    onsets = {"stimulus": TRIALS.stimulus, "start_s": TRIALS.start_frame / 8}
    pd.DataFrame(onsets).to_csv(tmp_path / "t")
    data = read(tmp_path, "time neuron", options={"window": (0, 0.25)}, trials="t")
    assert_allclose(first_trials(data), RIGHT)


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(("name", "step"), [("time", 0.1), ("Time (ms)", 100), ("t_s", 0.1)])
def test_a_time_column_is_the_clock(tmp_path, name, step, is_named):
    NAMED.assign(**{name: step * COUNT}).to_csv(tmp_path / "traces", index=False)
    pd.DataFrame({"stimulus": TRIALS.stimulus, "start_s": np.arange(6)}).to_csv(tmp_path / "t")
    cells = {"trials": "t", "times": name if is_named else None}
    data = read(tmp_path, "time neuron", options={"window": (0, 0.2)}, **cells)
    assert_allclose(first_trials(data), RIGHT)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_imagej(tmp_path, separator):
    columns = {" ": COUNT + 1, "Label": "movie.tif"}
    for roi, trace in zip(["1", "(soma a)", "3", "4"], TRACES, strict=True):
        columns |= {f"Area{roi}": 40, f"Mean{roi}": trace, f"Min{roi}": 0, f"Max{roi}": 2 * trace}
    pd.DataFrame(columns).to_csv(tmp_path / "traces", index=False, sep=separator)
    assert_allclose(first_trials(data := read(tmp_path)), RIGHT)
    assert not listed(data)
    assert_allclose(first_trials(read(tmp_path, variable="max")), 2 * RIGHT)
    with pytest.raises(InputError, match="measures Area, Mean, Min, Max"):
        read(tmp_path, variable="Median")


@pytest.mark.parametrize(
    ("statuses", "cells"),
    [
        ("accepted, rejected, undecided, accepted", [0, 3]),
        ("undecided, rejected, undecided, undecided", [0, 2, 3]),
    ],
)
def test_inscopix(tmp_path, statuses, cells):
    rows = [", ".join(map(str, row)) for row in np.c_[COUNT / 10, TRACES.T]]
    lines = [" , C00, C01, C02, C03", f"Time(s)/Cell Status, {statuses}", *rows]
    (tmp_path / "traces").write_text("\n".join(lines))
    pd.DataFrame({"stimulus": TRIALS.stimulus, "start_s": np.arange(6)}).to_csv(tmp_path / "t")
    data = read(tmp_path, options={"window": (0, 0.2)}, trials="t")
    assert_allclose(first_trials(data), RIGHT[cells])


def test_columns_that_describe_the_cells(tmp_path):
    table = pd.DataFrame(TRACES).add_prefix("f")
    about = pd.DataFrame({"roi": [4, 5, 8, 9], "x": 1.5, "iscell": [1, 0, 1, 1], "type": "PV"})
    pd.concat([about, table], axis=1).to_csv(tmp_path / "traces")
    assert_allclose(first_trials(read(tmp_path, "neuron time")), RIGHT[[0, 2, 3]])


def test_a_worksheet_or_rows_for_each_day(tmp_path):
    workbook(tmp_path / "a.xlsx", {"Day 3": 2 * NAMED, "Day 1": NAMED})
    pd.concat([NAMED.assign(day=1), (2 * NAMED).assign(day=3)]).to_csv(tmp_path / "a.csv")
    TRIALS.to_csv(tmp_path / "trials.csv")
    for name in "a.xlsx", "a.csv":
        rows = [{"day": day, "path": name, "trials": "trials.csv"} for day in (1, 3)]
        data = field(tmp_path, rows, axes="time neuron", match="aligned", **FRAMES)
        assert_allclose(data.responses[..., 0], [RIGHT, 2 * RIGHT])
        assert not listed(data)


def test_variable_chooses_a_worksheet_or_columns(tmp_path):
    workbook(tmp_path / "a.xlsx", {"raw": 2 * NAMED, "dFF": NAMED})
    with pytest.raises(InputError, match="worksheets 'raw', 'dFF'"):
        read(tmp_path, "time neuron", "a.xlsx")
    assert_allclose(
        first_trials(data := read(tmp_path, "time neuron", "a.xlsx", variable="dff")), RIGHT
    )
    assert listed(data) == [("worksheet", 1, "raw")]
    NAMED.assign(wheel=np.cos(COUNT)).to_csv(tmp_path / "traces")
    with pytest.raises(InputError, match="several kinds, 'c1', 'wheel'"):
        read(tmp_path, "time neuron")
    assert_allclose(first_trials(read(tmp_path, "time neuron", variable="c*")), RIGHT)


def test_a_row_of_means_is_no_frame(tmp_path):
    pd.concat([NAMED, NAMED.mean().to_frame("Mean").T]).to_csv(tmp_path / "traces")
    assert listed(read(tmp_path, "time neuron")) == [("row", 1, "62")]


def test_what_is_ambiguous_or_damaged_is_refused(tmp_path):
    counts = np.random.default_rng(1).poisson(1, size=(60, 3))
    pd.DataFrame(counts).to_csv(tmp_path / "traces", index=False)
    with pytest.raises(InputError, match="could be a header or a frame"):
        read(tmp_path, "time neuron")
    (tmp_path / "traces").write_text(NAMED.to_csv()[:-20])
    with pytest.raises(InputError, match="line 61 has"):
        read(tmp_path, "time neuron")
    NAMED.astype(object).replace(TRACES[1, 0], "oops").to_csv(tmp_path / "traces")
    with pytest.raises(InputError, match="line 2: column 3 is 'oops'"):
        read(tmp_path, "time neuron")
    with pytest.raises(InputError, match="Set `axes`"):
        read(tmp_path)


@pytest.mark.parametrize("frame", [0, 5])
def test_a_frame_of_nan_never_shifts_the_later_ones(tmp_path, frame):
    table = NAMED.copy()
    table.iloc[frame] = np.nan
    for options in {}, {"index": False, "na_rep": "NA"}:
        table.to_csv(tmp_path / "traces", **options)
        assert_allclose(first_trials(read(tmp_path, "time neuron"))[:, 1], RIGHT[:, 1])
    for save in table.to_csv, lambda path, index: excel(path, table, index=index):
        save(tmp_path / "traces", index=False)
        with pytest.raises(InputError, match=f"line {frame + 2} is empty"):
            read(tmp_path, "time neuron")


def test_a_row_of_units_is_no_frame(tmp_path):
    (tmp_path / "traces").write_text(NAMED.to_csv(index=False).replace("\n", "\n-,-,-,-\n", 1))
    assert_allclose(first_trials(read(tmp_path, "time neuron")), RIGHT)
