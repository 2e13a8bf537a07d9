import pandas as pd
import pytest
from drift_nulls import FUNCTIONS, SMALL, unit_of

from corrnet import synthetic
from corrnet.analysis.values import as_table
from corrnet.plot.decoding import draw_decoding
from corrnet.plot.drift_rate import draw_drift_rate, draw_turnover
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
    return Analysis({"mice": mice, "fields": mice[["mouse"]]}, {"settings": settings}, None)


@pytest.mark.parametrize(
    ("draw", "statistic", "x"),
    [
        (draw_drift_rate, "retained_tuning_curve", {"x": 2}),
        (draw_turnover, "turnover", {}),
        (draw_decoding, "decoding_shuffle_gain", {}),
    ],
)
def test_each_period_and_group_has_its_mean(draw, statistic, x):
    analysis = analysis_of((1, 3, 5), periods={"early": (1, 3), "late": (3, 5)})
    place = {"statistic": statistic, "period": "late", "group": "b"}
    mean = one(draw(analysis).table, row="mean", **place, **x)
    mice = analysis.mice[(analysis.mice[list(place)] == pd.Series(place)).all(axis=1)]
    assert (mean["value"], mean["n"]) == (pytest.approx(mice["value"].mean()), 3)


def test_one_day_has_decoding_and_no_drift():
    analysis = analysis_of((1,))
    assert draw_drift_rate(analysis) is draw_turnover(analysis) is None
    assert draw_decoding(analysis) is not None
