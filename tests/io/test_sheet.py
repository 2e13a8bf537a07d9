import numpy as np
import pandas as pd
import pytest

import corrnet
from corrnet.io.output import file_name, replacing, write_csv


@pytest.fixture
def folder(tmp_path, rng):
    for name in "ab":
        np.savez(tmp_path / name, responses=rng.random((2, 5, 3, 4)), day=[3, 1])
    return tmp_path


def read(folder, text):
    (folder / "fields.csv").write_bytes(text.encode())
    return corrnet.read_study(folder / "fields.csv")


@pytest.mark.parametrize(
    "text",
    [
        "mouse,field,path,group\n007,NA,a.npz,x\n7,f,b.npz,y\n",
        "\ufeffMouse;Field;PATH;Group\r\n7;f;b.npz;y\r\n;;;\r\n007;NA;.\\a.npz;x\r\n",
        "Our study, 2026\n\nmouse\tfield\tpath\tgroup\t\n007\tNA\ta.npz\tx\t\n\n7\tf\tb.npz\ty",
        'group, mouse , field, path\nx, "007", NA, a.npz \ny, 7, f, b.npz\n',
    ],
)
def test_sheets_as_people_save_them(folder, text):
    study = read(folder, text)
    assert list(study) == [("007", "NA"), ("7", "f")]
    assert study.sheet["group"].tolist() == ["x", "y"]
    stored = np.load(folder / "a.npz")["responses"]
    assert np.array_equal(study["007", "NA"].responses, stored[::-1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("mouse,field,path\n", "found no fields"),
        ("animal,field,path\nm,f,a.npz", "no header with the columns mouse"),
        (
            "mouse,field,path\nm,f,c.npz\n,g,a.npz",
            "(?s)2 problems.*line 2.*c.npz.*line 3 has no mouse",
        ),
        ("mouse,field,path\nm,f,a.npz\nm,f,b.npz", "field 'f' 2 times"),
        ("mouse,field,path\nm,f,a.npz\nM,g,b.npz", "differ only in case"),
        ("mouse,field,path\nm,f,a.npz\nn,f,./a.npz", "line 2 and line 3 name the same file"),
        ("mouse,field,path,simulated\nm,f,a.npz,real", "line 2 has 'real' under `simulated`"),
        ("mouse,field,path\nm,f,g,a.npz", "line 2 has 4 cells"),
    ],
)
def test_bad_sheets_name_the_cause(folder, text, message):
    with pytest.raises(corrnet.InputError, match=message):
        read(folder, text)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"responses": np.ones((5, 3, 4, 2)), "day": [1, 2]}, "`day` has 2 entries.*order"),
        ({"responses": np.ones((5, 3, 4)), "day": [1]}, r"shape \(5, 3, 4\)"),
        ({"data": np.ones(3)}, "data.*expected `responses` and `day`"),
        ({"responses": np.array([{}]), "day": [1]}, "numbers or text only"),
        (None, "cannot be read"),
    ],
)
def test_bad_arrays_name_the_file(folder, arrays, message):
    if arrays:
        np.savez(folder / "a", **arrays)
    else:
        (folder / "a.npz").write_bytes((folder / "b.npz").read_bytes()[:200])
    with pytest.raises(corrnet.InputError, match=f"a.npz: .*{message}"):
        read(folder, "mouse,field,path\nm,f,a.npz")["m", "f"]


def test_a_written_study_reads_back_and_stays_labelled_simulated(tmp_path):
    study = corrnet.synthetic.study(n_mice=2, n_neurons=4)
    again = corrnet.read_study(corrnet.write_study(study, tmp_path / "study"))
    assert again["mouse02", "field1"].identical(study["mouse02", "field1"])
    with pytest.raises(corrnet.InputError, match="not empty"):
        corrnet.write_study(study, tmp_path / "study")


@pytest.mark.parametrize(("yes", "no"), [("yes", ""), ("TRUE", "No"), ("1", "0")])
def test_the_sheet_can_mark_fields_as_simulated(folder, yes, no):
    study = read(folder, f"mouse,field,path,simulated\nm,f,a.npz,{yes}\nm,g,b.npz,{no}")
    assert ["simulated" in study[key].attrs for key in study] == [True, False]


def test_users_text_stays_text_in_paths_and_spreadsheets(tmp_path):
    names = ["../a", "..", "a b", "a_b", "{x}", "鼠", "猫"]
    assert len({file_name(name) for name in names}) == len(names)
    assert not set("".join(map(file_name, names))) & set("/{} ")
    write_csv(pd.DataFrame({"id": ["=A1", "007"], "value": [-1, 2]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "id,value\n'=A1,-1\n007,2\n"


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "out") as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
