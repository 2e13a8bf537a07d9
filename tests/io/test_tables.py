import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose
from table_files import field, listed, study, workbook

from corrnet import InputError
from corrnet.io.days import parse_days
from corrnet.io.own_rows import own_rows
from corrnet.io.recording import FieldDay, Source
from corrnet.io.tables.headers import read_table
from corrnet.io.tables.values import numbers
from corrnet.settings import Reading

AXES = {"day": [1, 3], "neuron": range(3), "stimulus": [0, 22.5], "trial": range(4)}
RESPONSES = np.random.default_rng(0).normal(size=(2, 3, 2, 4)).round(4)
LONG = pd.MultiIndex.from_product(AXES.values(), names=AXES).to_frame(index=False)
LONG["response"] = RESPONSES.ravel()
DATES = pd.Timestamp("2026-02-28 09:30") + pd.to_timedelta(LONG.day, "D")


def ids(table):
    return [(note.what, note.ids) for note in table.attrs["notes"]]


def long_field(folder, **options):
    return field(folder, [{"path": "long"}], **options)


def savemat(path, content):
    scipy.io.savemat(path, content, appendmat=False)


def by_day(path):
    days = {f"day {day}": rows.drop(columns="day") for day, rows in LONG.groupby("day")}
    workbook(path.with_suffix(".xlsx"), days)
    path.with_suffix(".xlsx").rename(path)


LONG_WAYS = {
    "pandas": LONG.to_csv,
    "bars": lambda path: LONG.sample(frac=1, random_state=0).to_csv(path, sep="|"),
    "R": lambda path: LONG.assign(note='a, "b"').to_csv(path, quoting=2),
    "sep=": lambda path: path.write_text("sep=;\n" + LONG.to_csv(sep=";", decimal=",")),
    "savetxt": lambda path: np.savetxt(path, LONG, header=" ".join(LONG)),
    "savetxt, other header": lambda path: np.savetxt(path, LONG, header=", ".join(LONG)),
    "aligned": lambda path: path.write_text(LONG.to_string(index=False)),
    "Parquet index": lambda path: LONG.set_index(["day", "neuron"]).to_parquet(path),
    "Parquet categories": lambda path: LONG.astype(str).astype("category").to_parquet(path),
    "Parquet ns": lambda path: LONG.assign(day=DATES.astype("M8[ns]")).to_parquet(path),
    "Parquet s": lambda path: LONG.assign(day=DATES.astype("M8[s]")).to_parquet(path),
    "date": lambda path: LONG.drop(columns="day").assign(date=DATES).to_csv(path),
    "MAT": lambda path: savemat(path, LONG.astype(float).to_dict("list")),
    "struct": lambda path: savemat(path, {"T": LONG.to_dict("list"), "rate": 30}),
    "worksheets": by_day,
    "7.0": lambda path: LONG.assign(
        neuron=np.where(LONG.day == 3, LONG.neuron.astype(float).astype(str), LONG.neuron),
        mouse=np.where(LONG.day == 3, "M1", "m1"),
    ).to_csv(path),
}


@pytest.mark.parametrize("way", LONG_WAYS)
def test_a_long_table_as_programs_save_it(tmp_path, way):
    LONG_WAYS[way](tmp_path / "long")
    data = long_field(tmp_path)
    assert_allclose(data.responses, RESPONSES)
    assert (data.day.values.tolist(), data.stimulus.values.tolist()) == ([1, 3], ["0", "22.5"])
    assert not listed(data)


def test_long_tables_list_what_they_do_not_use(tmp_path):
    blank = LONG[:2].assign(stimulus=np.nan)
    other = LONG.assign(mouse="m2")
    table = pd.concat([pd.concat([LONG, blank]).assign(mouse="m1"), other])
    (tmp_path / "long").write_text(table.to_csv(index=False) + "Total,,,,12.5,\n")
    assert_allclose((data := long_field(tmp_path)).responses, RESPONSES)
    assert listed(data) == [("row", 1, "100"), ("row", 48, "m2"), ("row", 2, "50; 51")]


def test_a_shared_table_lists_unclaimed_rows_once(tmp_path):
    mice = ["007", "7", "8"]
    parts = [LONG.assign(animal=m, response=LONG.response + n) for n, m in enumerate(mice)]
    pd.concat(parts).to_csv(tmp_path / "long")
    both = study(tmp_path, [{"mouse": mouse, "path": "long"} for mouse in mice[:2]])
    assert_allclose(both["7", "left"].responses, RESPONSES + 1)
    assert listed(both["007", "left"]) + listed(both["7", "left"]) == [("row", 48, "8")]


def test_a_long_tables_stimulus_of_two_columns_and_covariates(tmp_path):
    LONG.assign(size=LONG.trial % 2, speed=LONG.trial).to_csv(tmp_path / "long")
    data = long_field(tmp_path, stimulus=["stimulus", "size"], covariates=["speed"])
    assert_allclose(data.responses.sel(stimulus="22.5/1"), RESPONSES[:, :, 1, 1::2])
    assert data.speed.sel(stimulus="0/1", day=3).values.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG.assign(trial_time=LONG.neuron), "another neuron on the same trial"),
        (LONG.assign(trial=LONG.trial.where(LONG.index != 3)), "line 5 lacks its `trial`"),
        (LONG.assign(mouse=np.where(LONG.day == 3, "m-1", "m1")), "misspelling"),
        (LONG.assign(field=np.where(LONG.day == 3, "lfet", "left")), "misspelling"),
        (LONG.rename(columns={"day": "session"}), "`session` holds"),
        (pd.concat([LONG, LONG[:1]]), "line 50 repeats"),
    ],
)
def test_doubtful_long_tables_are_refused(tmp_path, table, message):
    table.to_csv(tmp_path / "long", index=False)
    with pytest.raises(InputError, match=message):
        long_field(tmp_path)


def test_what_surrounds_a_table_is_listed(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["My log"],
        ["a", 1],
        ["stimulus", "start"],
        ["a", 2, "late"],
        [None, 4],
        ["#DIV/0!", 6],
    ]
    for row in [*rows, [], ["Mean", 4], ["Typed on a Monday"]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A4:A5")
    book.create_sheet("about").append(["a remark"])
    book.save(tmp_path / "log")
    table = read_table(tmp_path / "log", ["stimulus"])
    assert table.stimulus.to_dict() == {4: "a", 5: "a", 6: "#DIV/0!"}
    assert ids(table) == [("row", "8; 9"), ("row", "2"), ("column", "3"), ("worksheet", "about")]
    book.active["B5"] = "=B4+2"
    book.save(tmp_path / "log")
    with pytest.raises(InputError, match="formula in cell B5 has no saved value"):
        read_table(tmp_path / "log", ["stimulus"])


def test_a_large_worksheet_is_read_to_its_end(tmp_path):
    table = pd.DataFrame(np.arange(80_000).reshape(-1, 4), columns=list("abcd"))
    workbook(tmp_path / "a.xlsx", {"a": table})
    assert_allclose(numbers(read_table(tmp_path / "a.xlsx", ["d"]), "d"), table.d)


def test_vectors_by_their_last_and_their_full_name(tmp_path):
    session = {"TrialTypes": [1.0, 2, 1], "TrialStartTimestamp": [0, 2.5, 5], "nTrials": 3}
    savemat(
        tmp_path / "a", {"SessionData": session | {"Custom": {"speed": [4, 5, 6]}, "x": [1, 2]}}
    )
    table = read_table(tmp_path / "a", ["trialtypes", "sessiondata_trialstarttimestamp"])
    assert numbers(table, "trialstarttimestamp").tolist() == [0, 2.5, 5]
    assert numbers(table, "sessiondata_custom_speed").tolist() == [4, 5, 6]
    assert ids(table) == [("column", "SessionData.x")]


@pytest.mark.parametrize(
    "cells",
    [
        ["20260228", "20260302"],
        ["46081", "46083.4"],
        ["740041", "740043"],
        ["28.02.26", "02.03.26"],
        ["26-02-28", "26-03-02"],
        ["2/28/26 9:30 PM", "3/2/26 8:00 AM"],
        ["2026-02-28T23:59:00", "2026-03-02 00:01"],
        ["28-Feb-2026", "02-Mar-2026"],
        ["2026_02_28", "20260302_0930"],
    ],
)
def test_dates(cells):
    assert parse_days(pd.Series(cells), "sheet").tolist() == [1, 3]


def owned(folder, table, days, at=1):
    """The `start` of the rows that the second of these days gets, and what is listed."""
    dates = [datetime.date.fromisoformat(day).toordinal() for day in days if isinstance(day, str)]
    owners = [FieldDay("m1", "left", date - dates[0] + 1, date) for date in dates]
    owners = owners or [FieldDay("m1", "left", day) for day in days]
    if isinstance(table, list):
        workbook(folder / "t.xlsx", {n: pd.DataFrame({"start": [i]}) for i, n in enumerate(table)})
    else:
        workbook(folder / "t.xlsx", {"log": pd.DataFrame(table).rename_axis("start")}, index=True)
    source = Source(folder / "traces", owners[at], Reading(), field_rows=owners)
    own = own_rows(read_table(folder / "t.xlsx", ["start"]), source)
    return numbers(own, "start").tolist(), [note.ids for note in own.attrs["notes"]]


MARCH = ["2026-03-02", "2026-03-04"]


@pytest.mark.parametrize(
    ("table", "days", "right"),
    [
        ({"day": [1, 3, 3, 5]}, [1, 3], ([1, 2], ["5"])),
        ({"Day": ["d1", "Day 3"], "subject": "rig-77"}, [1, 3], ([1], [])),
        ({"day": [2, 2]}, [1, 3], ([0, 1], [])),
        ({"session": [1, 1]}, [1, 3], ([0, 1], [])),
        ({"session": [1, 3]}, [1, 3], ([1], [])),
        ({"date": ["01/03/2026"] * 2}, [1, 3], ([0, 1], [])),
        ({"date": ["2026-02-28", *MARCH], "day": [1, 3, 5]}, MARCH, ([2], ["2026-02-28"])),
        ({"date": ["02/03/2026", "04/03/2026"]}, MARCH, ([1], [])),
        ({"day": [1, 3]}, MARCH, ([1], [])),
        (
            {"animal": ["m2", "M1", "m1"], "fov": ["left", "left", "up"]},
            [1, 3],
            ([1], ["m2", "up"]),
        ),
        (["day1", "Day 3", "template"], [1, 3], ([1], ["template"])),
        (["m2 d3", "m1 d1", "m1_d3"], [1, 3], ([2], ["m2 d3"])),
        (["right", "Left"], [1, 3], ([1], ["right"])),
        (["20260304", "20260302"], MARCH, ([0], [])),
    ],
)
def test_whose_rows(tmp_path, table, days, right):
    assert owned(tmp_path, table, days) == right


@pytest.mark.parametrize(
    ("table", "days", "message"),
    [
        ({"day": [1, 1]}, [1, 3], "asks for 3"),
        (["day 1"], [1, 3], "asks for 3"),
        ({"date": MARCH}, [4, 6], "`date` holds"),
        (["1", "3"], [1, 3], "could be named for days, mice or fields"),
        ({"mouse_id": ["m1", "m2"]}, [1, 3], "rename the column to `mouse`"),
        ({"mouse_id": ["m2"]}, [1, 3], "no rows for the mouse 'm1'"),
        ({"date": MARCH[:1]}, MARCH, "asks for 2026-03-04"),
        ({"day": [1, 3, 5]}, MARCH, "`day` holds"),
        ({"date": ["2026-02-28", *MARCH]}, [1, 3], "`date` holds"),
        ({"session": [1, 2, 3]}, [1, 3], "`session` holds"),
        ({"day": [3, None, 1]}, [1, 3], "line 3 lacks its `day`"),
        ({"animal": ["m2"]}, [1, 3], "no rows for the mouse 'm1'"),
        (["Sheet1", "Sheet2"], [1, 2], "worksheets 'Sheet1', 'Sheet2'"),
    ],
)
def test_rows_that_could_be_anothers_are_refused(tmp_path, table, days, message):
    with pytest.raises(InputError, match=message):
        owned(tmp_path, table, days)


def table_of(folder, text, required):
    (folder / "t.csv").write_text(text)
    return read_table(folder / "t.csv", required)


@pytest.mark.parametrize(
    ("units", "column"), [("s,", "start"), ("[ticks],name", "start"), ("ms,-", "start_ms")]
)
def test_a_row_of_units_is_no_data(tmp_path, units, column):
    table = table_of(tmp_path, f"start,stimulus\n{units}\n0,a\n5,b\n", ["stimulus"])
    assert table.stimulus.to_dict() == {3: "a", 4: "b"}
    assert numbers(table, column).tolist() == [0, 5]


def test_a_first_row_of_words_is_data_or_is_refused(tmp_path):
    assert table_of(tmp_path, "a,b\nblank,blank\n0,1\n", ["a"]).a.tolist() == ["blank", "0"]
    with pytest.raises(InputError, match="could be units or data"):
        table_of(tmp_path, "a,b\nticks,volts\n0,1\n", ["a"])
    with pytest.raises(InputError, match="line 2: has only dashes"):
        table_of(tmp_path, "a,b\n,-\n0,1\n", ["a"])


def test_a_code_fence_is_no_row(tmp_path):
    assert table_of(tmp_path, "```\na,b\nx,1\ny,2\n```\n", ["a"]).a.tolist() == ["x", "y"]


def test_deeplabcut_columns_are_named_by_body_part(tmp_path):
    text = "scorer,n,n,n,n\nbodyparts,nose,nose,tail,tail\ncoords,x,y,x,y\n0,1,2,3,4\n"
    assert numbers(table_of(tmp_path, text, ["tail_x"]), "tail_x").tolist() == [3]
    with pytest.raises(InputError, match="nose_x,nose_y,tail_x"):
        table_of(tmp_path, text, ["x"])


@pytest.mark.parametrize(
    ("cell", "right"),
    [('"b"', "b"), ('""', ""), ('"b,c"', "b,c"), ('"b""c"', 'b"c'), ('5"', '5"'), ('","', ",")],
)
def test_quotes(tmp_path, cell, right):
    assert table_of(tmp_path, f"n,a\n1,{cell}\n2,z\n", ["a"]).a.tolist() == [right, "z"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"stimulus,start\na\0,1\n", 2),
        (b"stimulus,start\n" + b"a,1\n" * 5000 + b"\0" * 99, 5002),
        ("stimulus,start\na,1\n".encode("utf-16-le"), 1),
    ],
    ids=["in a cell", "after a crash", "UTF-16 without its mark"],
)
def test_text_with_a_nul_byte_is_refused_at_its_line(tmp_path, content, line):
    (tmp_path / "trials.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"line {line}: has a NUL byte"):
        read_table(tmp_path / "trials.csv", ["stimulus"])


def test_a_large_worksheet_keeps_its_merged_header_and_its_last_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("corrnet.io.tables.workbooks.HEAD_BYTES", 2000)
    book = openpyxl.Workbook()
    for row in ["stimulus", "seconds"], [None, "start"], *(["a", start] for start in range(300)):
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.save(tmp_path / "trials.xlsx")
    table = read_table(tmp_path / "trials.xlsx", ["stimulus", "start"])
    assert numbers(table, "start").tolist() == list(range(300))
