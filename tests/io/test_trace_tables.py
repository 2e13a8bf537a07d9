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
        NAMED.assign(speed=np.cos(COUNT)),
        NAMED.set_axis([3, 8, 9, 14], axis=1),
        NAMED.set_axis([3, 8, 9, 14], axis=1).rename_axis("frame"),
    ],
)
def test_clocks_and_names_are_no_cells_or_frames(tmp_path, table, transposed):
    (table.T if transposed else table).to_csv(tmp_path / "traces")
    assert_allclose(
        first_trials(read(tmp_path, "neuron time" if transposed else "time neuron")), RIGHT
    )


def test_an_unnamed_clock_is_listed_and_can_be_the_times(tmp_path):
    np.savetxt(tmp_path / "traces", np.c_[5 + COUNT / 10, TRACES.T])
    data = read(tmp_path, "time neuron")
    assert_allclose(first_trials(data), RIGHT)
    assert listed(data) == [("column", 1, "number 1")]
    TRIALS.assign(start_s=5 + TRIALS.start_frame / 10)[["stimulus", "start_s"]].to_csv(
        tmp_path / "t"
    )
    data = read(tmp_path, "time neuron", options={"window": (0, 0.2)}, trials="t", times="time")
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
    with pytest.raises(InputError, match="whether 'wheel' is a cell"):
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
