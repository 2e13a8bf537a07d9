"""Files and settings that several rows share, and columns whose names could be mistaken."""

import numpy as np
import pandas as pd
import pytest
from table_files import FRAMES, TRACES, TRIALS, field, study, workbook

import corrnet

from lab import write_suite2p

CELLS = pd.DataFrame(TRACES.T, columns=["C00", "C01", "C02", "C03"])
OPTIONS = FRAMES | {"trials": "trials.csv", "axes": "time neuron"}
FIRST = TRACES[0, :2].mean()


@pytest.fixture
def folder(tmp_path):
    TRIALS.to_csv(tmp_path / "trials.csv", index=False)
    CELLS.to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path


def first(data):
    return data.responses.values[0, 0, 0, 0]


def two_mice(folder, *paths, **options):
    rows = [{"mouse": f"m{n}", "path": path} for n, path in enumerate(paths, 1)]
    both = study(folder, rows, **OPTIONS | options)
    return [first(both[mouse, "left"]) for mouse in ("m1", "m2")]


@pytest.mark.parametrize("name", ["both.xlsx", "both.csv"])
def test_mice_share_a_file_that_tells_them_apart(folder, name):
    workbook(folder / "both.xlsx", {"m2": CELLS + 5, "m1": CELLS})
    stacked = pd.concat({"m2": CELLS + 5, "m1": CELLS}, names=["mouse", "frame"])
    stacked.to_csv(folder / "both.csv")
    assert two_mice(folder, name, name) == pytest.approx([FIRST, FIRST + 5])


def test_one_worksheet_does_not_serve_two_mice(folder):
    workbook(folder / "one.xlsx", {"Traces": CELLS, "Notes": pd.DataFrame({"note": ["fine"]})})
    with pytest.raises(corrnet.InputError, match="count twice"):
        two_mice(folder, "one.xlsx", "one.xlsx")


def test_a_column_named_like_its_neighbours_is_a_cell(folder):
    counting = CELLS.assign(C00=range(60))
    counting.to_csv(folder / "cells.csv", index=False)
    assert field(folder, [{"path": "cells.csv"}], **OPTIONS).sizes["neuron"] == 4
    counting.to_csv(folder / "cells.csv", index=False, header=["V1", "V2", "V3", "V4"])
    assert field(folder, [{"path": "cells.csv"}], **OPTIONS).sizes["neuron"] == 3


def test_a_cell_that_holds_the_default_overrides_a_setting(folder):
    data = field(folder, [{"path": "cells.csv", "dff": "false"}], dff=True, **OPTIONS)
    assert first(data) == pytest.approx(FIRST)


def test_neuropil_for_all_rows_applies_to_those_that_have_one(folder):
    write_suite2p(folder / "run", TRACES)
    np.save(next(folder.rglob("F.npy")).with_name("Fneu.npy"), np.full_like(TRACES, 4))
    assert two_mice(folder, "cells.csv", "run", neuropil=0.5) == pytest.approx([FIRST, FIRST - 2])
    np.save(folder / "plain.npy", TRACES.T)
    with pytest.raises(corrnet.InputError, match="`neuropil`"):
        two_mice(folder, "cells.csv", "plain.npy", neuropil=0.5)


def test_a_stimulus_column_may_hold_a_comma(folder):
    table = TRIALS.rename(columns={"stimulus": "Direction, deg"})
    table.to_csv(folder / "trials.csv")
    table.assign(day=1, neuron=0, trial=range(6), response=1).to_csv(folder / "long.csv")
    for path, options in ("cells.csv", OPTIONS), ("long.csv", {}):
        data = field(folder, [{"path": path}], stimulus="Direction, deg", **options)
        assert data.stimulus.values.tolist() == ["a", "b"]


def test_every_stimulus_column_must_be_on_every_days_worksheet(folder):
    workbook(folder / "log.xlsx", {"day 1": TRIALS.assign(contrast=1), "day 3": TRIALS})
    (CELLS + 1).to_csv(folder / "later.csv", index=False)
    rows = [{"path": "cells.csv", "day": 1}, {"path": "later.csv", "day": 3}]
    options = OPTIONS | {"trials": "log.xlsx", "match": "aligned"}
    with pytest.raises(corrnet.InputError, match=r"log\.xlsx"):
        field(folder, rows, stimulus="stimulus, contrast", **options)


def test_an_onset_ends_at_its_own_offset(folder):
    start = TRIALS["start_frame"]
    more = {"stop_frame": start + 9, "stim_on_frame": start + 2, "stim_off_frame": start + 5}
    TRIALS.assign(**more).to_csv(folder / "trials.csv")
    options = OPTIONS | {"window": None, "onset": "stim_on_frame"}
    data = field(folder, [{"path": "cells.csv"}], **options)
    assert first(data) == pytest.approx(TRACES[0, 2:5].mean())


def test_the_trials_of_two_recordings_are_not_pooled(folder):
    later = TRIALS.assign(recording="B", start_frame=TRIALS["start_frame"] + 3)
    pd.concat([TRIALS.assign(recording="A"), later]).to_csv(folder / "trials.csv")
    with pytest.raises(corrnet.InputError, match="`recording`"):
        field(folder, [{"path": "cells.csv"}], **OPTIONS)


def test_another_mouses_worksheet_does_not_stand_in(folder):
    odd = TRIALS.rename(columns={"stimulus": "shown"})
    workbook(folder / "log.xlsx", {"m1": odd, "m2": TRIALS})
    with pytest.raises(corrnet.InputError, match="worksheet 'm1'"):
        field(folder, [{"path": "cells.csv"}], **OPTIONS | {"trials": "log.xlsx"})
