import pandas as pd
import pytest
from drift_nulls import FUNCTIONS, SMALL, unit_of

from corrnet import plot, synthetic
from corrnet.analysis.per_mouse import as_table
from corrnet.results.analysis import Analysis
from corrnet.settings import Settings

from helpers import one


def analysis_of(days, **options):
    tables = []
    for mouse in range(6):
        unit = unit_of(synthetic.responses(seed=mouse, **SMALL | {"days": days}), **options)
        object.__setattr__(unit, "identity", (str(mouse),))
        values = as_table(value for function in FUNCTIONS for value in function(unit))
        tables.append(values.assign(mouse=str(mouse), group="ab"[mouse % 2], control="none"))
    mice = pd.concat(tables, ignore_index=True)
    settings = Settings.check(options).model_dump(mode="json")
    return Analysis(
        {"mice": mice, "fields": mice[["mouse"]].assign(simulated=True)},
        {"settings": settings},
        None,
    )


def test_each_period_and_group_has_its_mean():
    draw, statistic, panel = plot.decoding, "decoding_shuffle_gain", "L"
    analysis = analysis_of((1, 3, 5), periods={"early": (1, 3), "late": (3, 5)})
    place = {"statistic": statistic, "period": "late", "group": "b"}
    mean = one(draw(analysis).table, row="mean", statistic=statistic, panel=panel)
    mice = analysis.mice[(analysis.mice[list(place)] == pd.Series(place)).all(axis=1)]
    assert (mean["value"], mean["n"]) == (pytest.approx(mice["value"].mean()), 3)
