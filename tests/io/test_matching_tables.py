"""A lab's own match tables: their headers, columns and entries, on simulated traces."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

import corrnet
from corrnet.io.matching.cells import match_cells
from corrnet.io.matching.matches import MISSING
from corrnet.io.recording import Day, FieldDay, Rois, Source
from corrnet.settings import Reading

from lab import FRAMES, notes, numbered, read, rois_of, write_suite2p, write_table, write_trials

TRIALS = FRAMES | {"trials": "trials.csv"}
ARRAYS = TRIALS | {"axes": "neuron time", "match": "match", "match_base": 0}
PATHS = ["a.npy", "b.npy"]
TRACKS = np.array([[3, 1], [0, 4], [2, np.nan]])
NAMED = pd.DataFrame(TRACKS, columns=["day1", "day3"])
DATES = ["2026-03-03", "2026-03-08"]


@pytest.fixture
def folder(tmp_path):
    write_trials(tmp_path)
    for number, name in enumerate(PATHS):
        np.save(tmp_path / name, numbered(5) + number)
    return tmp_path


def typed(folder, text, days=(1, 3), **options):
    (folder / "match").write_text(text)
    return read(folder, PATHS, days, **ARRAYS | options)


def matched(folder, text, rois, **options):
    """The ROIs (day, cell) that a table gives for two days with these ROIs."""
    if text:
        (folder / "match").write_text(text)
        options["match"] = str(folder / "match")
    days = [Day(day, np.zeros((len(rois), 1)), np.array(["a"]), rois) for day in (1, 3)]
    reading = Reading(**options)
    sources = [Source(Path(name), FieldDay("m", "f", 1), reading) for name in PATHS]
    return match_cells(days, sources)[1].T.tolist(), days


WRITERS = {
    "savetxt": lambda file: np.savetxt(file, TRACKS),
    "savetxt with a header": lambda file: np.savetxt(file, TRACKS, header="day1 day3"),
    "savetxt with commas": lambda file: np.savetxt(file, TRACKS, "%g", ",", header="day1,day3"),
    "pandas": lambda file: pd.DataFrame(TRACKS).to_csv(file),
    "pandas without its index": lambda file: pd.DataFrame(TRACKS).to_csv(file, index=False),
    "a title with a number": lambda file: file.write(b"Mouse,12\nday3,day1\n1,3\n4,0\n,2\n"),
    "a title of two words": lambda file: file.write(b"m,field f\nday3,day1\n1,3\n4,0\n,2\n"),
    "pandas after a filter": lambda file: pd.DataFrame(TRACKS, [1, 2, 7]).to_csv(file),
    "pandas, saved twice": lambda file: NAMED.reset_index(names="Unnamed: 0").to_csv(file),
    "workbook": lambda file: pd.DataFrame(TRACKS).to_excel(file, engine="openpyxl"),
    "Parquet": lambda file: NAMED[["day3", "day1"]].to_parquet(file),
    "writetable": lambda file: file.write(b"Var1,Var2\n3,1\n0,4\n2,NaN\n"),
    "R": lambda file: file.write(b'"","V1","V2"\n"1",3,1\n"2",0,4\n"3",2,NA\n'),
    "scores": lambda file: NAMED.assign(score=0.9, note="ok").to_csv(file, index=False),
    "npy": lambda file: np.save(file, TRACKS),
    "npz": lambda file: np.savez(file, day3=TRACKS[:, 1], day1=TRACKS[:, 0]),
    "MAT": lambda file: savemat(file, {"tracks": TRACKS}),
    "MAT struct": lambda file: savemat(file, {"tracks": NAMED.to_dict("list")}),
    "long": lambda file: file.write(b"cell,day,roi\nx,3,1\nx,1,3\ny,1,0\ny,3,4\nz,1,2\n"),
    "long by session": lambda file: file.write(
        b"Session;ROI;Cell ID\n1;3;x\n1;0;y\n1;2;z\n2;1;x\n2;4;y\n"
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_tables_saved_with_common_defaults(folder, writer):
    with (folder / "match").open("wb") as file:
        WRITERS[writer](file)
    assert_array_equal(rois_of(read(folder, PATHS, [1, 3], **ARRAYS)), TRACKS.T)


@pytest.mark.parametrize("header", ["0,1", "1,3", "001,002", "20260301,20260303"])
def test_a_header_of_numbers_is_settled_by_the_other_rows(folder, header):
    assert rois_of(typed(folder, f"{header}\n1,0\n0,2\n")) == [[1, 0], [0, 2]]


def test_a_first_row_that_could_be_a_header_is_a_cell_only_if_that_is_certain(folder):
    assert_array_equal(rois_of(typed(folder, "0,4\n3,1\n2,NaN\n")), [[0, 3, 2], [4, 1, np.nan]])
    for first in "0,1", "3,1", "01,04":
        with pytest.raises(corrnet.InputError, match="could be a header or a cell"):
            typed(folder, f"{first}\n4,0\n2,2\n")
    assert rois_of(typed(folder, "day1,day3\n3,1\n4,0\n")) == [[3, 4], [1, 0]]
    with (folder / "match").open("wb") as file:
        np.save(file, [[1, 3], [0, 0]])
    assert rois_of(read(folder, PATHS, [1, 3], **ARRAYS)) == [[1, 0], [3, 0]]


@pytest.mark.parametrize(
    "header",
    ["2026-03-01,2026-03-03,2026-03-08", "20260301,20260303,20260308", "x,a,b"],
)
def test_columns_stay_with_their_dates_when_the_first_session_is_removed(folder, header):
    field = typed(folder, f"{header}\n0,1,2\n3,,\n", DATES)
    assert rois_of(field) == [[1], [2]]
    assert '"no day of the sheet uses it", 1, 3' in notes(field)
    assert '"has no ROI on any day of the sheet", 1, 2' in notes(field)


def with_columns(folder, days, columns):
    """The field from a sheet that gives each day's `match_column`."""
    write_table(folder / "s.csv", mouse="m", field="f", day=days, path=PATHS, match_column=columns)
    return corrnet.read_study(folder / "s.csv", **ARRAYS)["m", "f"]


@pytest.mark.parametrize(
    ("text", "days", "answer"),
    [
        ("day1,day6,day11\n0,1,2", DATES, ["day6", "day11"]),
        ("day1,day3,day8\n0,1,2", DATES, ["day3", "day8"]),
        ("2026-03-01,2026-03-03\n1,2", DATES, ["2026-03-01", "2026-03-03"]),
        ("day1,day2,day3\n1,2,0", [1, 3], ["day1", "day2"]),
        ("day1,day2\n1,2", [2, 3], ["day1", "day2"]),
        ("roi_day3,roi_day5\n1,2", [1, 3], ["roi_day3", "roi_day5"]),
        ("b day1,a day3,a,b\n0,0,1,2", [1, 3], ["a", "b"]),
        ("s1,s2,score\n1,2,0.9", [1, 3], ["s1", "s2"]),
        ("s10,s2\n2,1", [1, 3], ["s2", "s10"]),
        ("post,pre\n2,1", [1, 3], ["pre", "post"]),
        ("after1,before1\n2,1", DATES, ["before1", "after1"]),
        ("cell,session,roi\nx,pre,1\nx,post,2", [1, 3], ["pre", "post"]),
        ("4,1,2", [5, 7], ["column 2", "column 3"]),
    ],
)
def test_unclear_columns_are_refused_with_values_that_work(folder, text, days, answer):
    with pytest.raises(corrnet.InputError, match="match_column") as refusal:
        typed(folder, text, days)
    assert set(answer) <= set(re.findall("`(.*?)`", str(refusal.value)))
    assert rois_of(with_columns(folder, days, answer)) == [[1], [2]]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("cell,2,1\nx,2,1", ["column 2", "column 1"]),
        ("id,p,q\n0,1,2", ["p", "q"]),
        ("score,p,q\n0.5,1,2", ["p", "q"]),
        ("note,p,q\n,1,2", ["p", "q"]),
    ],
)
def test_a_match_column_that_could_mean_two_columns_is_refused(folder, text, answer):
    (folder / "match").write_text(text)
    with pytest.raises(corrnet.InputError, match=f"`{answer[0]}`"):
        with_columns(folder, [5, 7], [1, 2])
    assert rois_of(with_columns(folder, [5, 7], answer)) == [[1], [2]]


def test_a_long_table_with_other_names_is_told_how_to_name_them(folder):
    rows = "\nx,1,3\nx,2,4\n"
    with pytest.raises(corrnet.InputError, match=r"ucid, session_id, unit_id. Name them `cell`"):
        typed(folder, "ucid,session_id,unit_id" + rows)
    assert rois_of(typed(folder, "cell,session,roi" + rows)) == [[3], [4]]


@pytest.mark.parametrize("key", ["animal", "subject"])
def test_a_shared_table_may_call_the_mouse_otherwise(folder, key):
    assert rois_of(typed(folder, f"{key},day1,day3\nother,0,0\nm,1,2\n")) == [[1], [2]]


def test_a_field_takes_only_its_own_rows_or_worksheet(folder):
    field = typed(folder, "mouse,field,day1,day3\nother,f,0,0\nm,f,1,2\nm,g,3,3\n")
    assert rois_of(field) == [[1], [2]]
    book = openpyxl.Workbook()
    book.active.title = "other"
    for sheet, cell in (book.active, [0, 0]), (book.create_sheet("m"), [1, 2]):
        sheet.append(["day1", "day3"])
        sheet.append(cell)
    book.save(folder / "two.xlsx")
    assert rois_of(read(folder, PATHS, [1, 3], **ARRAYS | {"match": "two.xlsx"})) == [[1], [2]]
    book["m"].title = "Sheet2"
    book.save(folder / "unnamed.xlsx")
    with pytest.raises(corrnet.InputError, match="worksheet"):
        read(folder, PATHS, [1, 3], **ARRAYS | {"match": "unnamed.xlsx"})


def test_a_merged_cell_names_the_mouse_of_all_its_rows(folder):
    book = openpyxl.Workbook()
    for row in ["mouse", "day1", "day3"], ["m", 1, 2], [None, 3, 4], ["other", 0, 0]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(folder / "match")
    assert rois_of(read(folder, PATHS, [1, 3], **ARRAYS)) == [[1, 3], [2, 4]]


def test_entries_count_within_the_plane_that_their_row_names(folder):
    for day in "cd":
        write_suite2p(folder / day, numbered(2))
        write_suite2p(folder / day, numbered(4)[2:], plane=1)
    (folder / "match").write_text("plane,day1,day2\n0,0,1\n1,0,1\n")
    assert rois_of(read(folder, ["c", "d"], match="match", match_base=0, **TRIALS)) == [
        [0, 2],
        [1, 3],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cell,day1,day3\n7,0,1\n7.0,1,2\n", "the cell '7' is in rows 2 and 3"),
        ("cell,day,roi\nx,1,0\nx,3,0\nx,3,1\n", "line 4: the cell 'x' has a second row"),
        ("day1,day3\n0,1\n1,2,3\n", "line 3"),
        ("cell,day,roi\nx,1,0\nx,3,0\ny,about 1,1\n", "line 4: `day` is 'about 1'"),
        ("3a,4\n0,1\n1,2\n", "line 1"),
        ("day1,day3\n0,1\n1,two\n", "line 3"),
        ("day1,day3\n0,1\n1,2.5\n", "row 3 names ROI 2.5"),
    ],
)
def test_faulty_rows_are_named(folder, text, message):
    with pytest.raises(corrnet.InputError, match=message):
        typed(folder, text)


@pytest.mark.parametrize("header", ["day1,day3\n", ""])
def test_entries_can_be_the_names_of_rois(folder, header):
    rois = Rois({0: 3}, names=np.array(["Mean3", "Mean1", "Mean7"]))
    assert matched(folder, f"{header}Mean1,Mean7\nMean3,\n", rois)[0] == [[1, 0], [2, MISSING]]
    with pytest.raises(corrnet.InputError, match="'Mean2', which is not among"):
        matched(folder, f"{header}Mean1,Mean7\nMean3,Mean2\n", rois)


@pytest.mark.parametrize("names", [[2, 3, 9, 1], ["C02", "C03", "C09", "C01"]])
def test_numbers_are_ids_or_positions_only_if_something_says_which(folder, names):
    names, text = np.array(names), "day1,day3\n2,3\n"
    rois = Rois({0: 4}, names=names)
    for entries in "2,3", "2,9", "2,0":
        with pytest.raises(corrnet.InputError, match="id_column"):
            matched(folder, f"day1,day3\n{entries}\n", rois, match_base=0)
    assert matched(folder, text, rois, match_base=0, match_among="all")[0] == [[2], [3]]
    assert matched(folder, text, rois, id_column="ids")[0] == [[0], [1]]
    declared = Rois({0: 4}, names=names, names_are_matched=True)
    assert matched(folder, text, declared, match_base=1)[0] == [[0], [1]]


def test_accepted_rois_are_counted_in_the_tools_order(folder):
    rois = Rois({0: 3}, np.ones(3, bool), accepted_order=np.array([1, 2, 0]))
    options = {"text": "day1,day3\n0,2\n", "rois": rois, "match_base": 0}
    found, days = matched(folder, **options, match_among="accepted")
    assert found == [[1], [0]]
    assert days[1].applied.items() >= {"match_column": "day3", "match_among": "accepted"}.items()
    with pytest.raises(corrnet.InputError, match="Set `match_among`"):
        matched(folder, **options)


@pytest.mark.parametrize(
    ("text", "options"), [("", {"match": "aligned"}), ("s1,s2\n0,0\n1,1\n", {"match_base": 0})]
)
def test_an_roi_that_its_tool_left_out_is_never_a_cell(folder, text, options):
    rois = Rois({0: 2}, left_out={"merged": np.array([True, False])})
    found, days = matched(folder, text, rois, **options)
    assert found == [[1], [1]]
    assert days[0].notes == [("ROI", "merged", 1, 2, "0")]


def test_days_cut_from_one_file_need_no_match(folder):
    run = write_suite2p(
        folder / "run", np.c_[numbered(2), numbered(2) + 1], ops={"frames_per_folder": [100, 100]}
    )
    assert rois_of(read(folder, [run, run], **TRIALS)) == [[0, 1], [0, 1]]


def test_aligned_days_with_names_in_another_order_are_refused(folder):
    for number, names in enumerate((["C0", "C1"], ["C1", "C0"])):
        table = pd.DataFrame(numbered(2).T[::-1] + number, columns=names)
        table.to_csv(folder / f"{number}.csv", index=False)
    with pytest.raises(corrnet.InputError, match="different orders"):
        read(folder, ["0.csv", "1.csv"], match="aligned", axes="time neuron", **TRIALS)
