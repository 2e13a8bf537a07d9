"""`corrnet inspect`, as users call it."""

import os

import deposits
import numpy as np
import pandas as pd
import pytest
from deposits import assert_same_study, responses, save, zipped

from corrnet.cli import main

SIZES = ["--days", "1", "3", "5", "7", "--stimuli", "6", "--trials", "10"]


@pytest.fixture
def inspect(tmp_path, capsys):
    def inspect(path, *options):
        main(["inspect", str(path), "--output", str(tmp_path / "out"), *options])
        return capsys.readouterr().out

    inspect.sheet = tmp_path / "out" / "fields.csv"
    return inspect


def test_everything_is_listed_and_bad_files_are_survived(inspect, source):
    deposits.mat_per_field(source, responses())
    table = pd.DataFrame({"sound": [1, 2], "onset": [0.5, 1.5]})
    table.to_csv(source / "trials.csv", sep=";", index=False)
    table.to_excel(source / "trials.xlsx", index=False)
    table.to_parquet(source / "trials.parquet")
    np.save(source / "pickled.npy", np.array([{}]))
    (source / "broken.h5").write_bytes(b"nonsense")
    (source / "odd\x1b[2J.txt").touch()
    (source / "annexed.mat").symlink_to(".git/annex/objects/x")
    (source / "loop").symlink_to(source)
    os.mkfifo(source / "pipe.npy")
    output = inspect(source, *SIZES)
    assert "Mouse2_FOV2.mat: resp (15, 6, 10, 4) float64" in output
    assert output.count("a table of 2 rows with the columns sound, onset") == 3
    for line in ("broken.h5: unreadable", "pickled.npy: unreadable", "annexed.mat: a git-annex"):
        assert line in output
    assert "\x1b" not in output
    assert "xy (15, 2)" in inspect.sheet.with_name("layout.txt").read_text()
    assert_same_study(inspect.sheet, responses())
    sheet = pd.read_csv(inspect.sheet)
    assert sheet.loc[1, ["mouse", "field"]].tolist() == ["Mouse1", "FOV2"]


def test_a_zip_is_unpacked_once_and_nothing_is_overwritten(inspect, source, tmp_path):
    deposits.npy_per_day(source, responses())
    (tmp_path / "a.zip").write_bytes(zipped(source))
    inspect(tmp_path / "a.zip", *SIZES, "--mice", "3")
    assert set(pd.read_csv(inspect.sheet)["mouse"]) == {"C6_M4", "C7_M4", "C7_M5"}
    inspect.sheet.write_text("mine")
    assert "fields-2.csv" in inspect(tmp_path / "a.zip", *SIZES, "--mice", "3")
    assert inspect.sheet.read_text() == "mine"
    moved = inspect.sheet.parent.rename(tmp_path / "moved")
    assert len(list(moved.glob("files-*"))) == 1
    assert_same_study(moved / "fields-2.csv", responses())


def test_without_sizes_only_the_names_are_used(inspect, source):
    deposits.npy_per_day(source, responses())
    assert "--stimuli" in inspect(source)
    sheet = pd.read_csv(inspect.sheet)
    assert set(sheet["axes"]) == {"?"}
    assert set(sheet["mouse"]) == {"?"}  # M4 may or may not be one mouse in two cages
    assert tuple(sheet["day"][:4]) == deposits.DAYS


def test_one_file_is_inspected_alone(inspect, source):
    deposits.nested_groups(source, responses())
    save(source / "other.npy", np.zeros(3))
    assert "other" not in inspect(source / "study.h5", *SIZES, "--mice", "3")
    assert_same_study(inspect.sheet, responses())


def test_two_versions_of_the_data_are_not_merged(inspect, source):
    for version in ("raw", "smoothed"):
        for (mouse, field), values in responses().items():
            save(source / version / f"mouse{mouse}" / f"fov{field}.npy", values)
    assert "2 readings fit" in inspect(source, *SIZES)
    assert set(pd.read_csv(inspect.sheet)["path"]) == {"?"}


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((12, 6, 10), "differs between days"),
        ((13, 6, 9), "named alike but have other sizes"),
        ((13, 6, 9), "does not have the days"),
    ],
)
def test_an_odd_day_is_reported(inspect, source, shape, message):
    deposits.npy_per_day(source, responses())
    save(source / "data/C6_M4/field1_day3.npy", np.zeros(shape))
    output = inspect(source, *SIZES, "--mice", "3")
    assert "No reading fits" in output
    assert message in output


def test_a_missing_path_or_a_folder_of_pointers_is_explained(inspect, source, capsys):
    (source / "a.mat").write_text("/annex/objects/MD5-s1--0\n")
    for path, message in ((source / "absent", "no such file"), (source, "git annex get")):
        with pytest.raises(SystemExit):
            inspect(path)
        assert message in capsys.readouterr().err
