"""Large studies keep readable figures and a short report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text

import corrnet
from corrnet.plot import flow, onset
from corrnet.plot._panels import new_figure, period_axis
from corrnet.plot._style import styled
from corrnet.plot.example import EXAMPLE_STIMULI, draw_example
from corrnet.plot.quality_and_drift import draw_quality
from corrnet.report.blocks import Table
from corrnet.report.estimates import evidence
from corrnet.report.methods import methods
from corrnet.report.page import write_page
from corrnet.report.verdicts import control_verdicts


@pytest.fixture(scope="module")
def analysis():
    study = corrnet.synthetic.study(
        n_mice=3, fields_per_mouse=1, n_neurons=12, n_stimuli=100, n_trials=8, days=[1, 2]
    )
    return corrnet.analyze(study, n_resamples=4, n_halvings=1, robustness=False)


def repeated(analysis, times, *names):
    """The analysis with many fields in these tables."""
    tables = {
        name: pd.concat(
            [analysis.tables[name].assign(field=f"f{index}") for index in range(times)],
            ignore_index=True,
        )
        for name in names
    }
    return replace(analysis, tables=analysis.tables | tables)


def caught(module, monkeypatch):
    drawings = []
    monkeypatch.setattr(module, "save", lambda drawing, *_, **__: drawings.append(drawing))
    return drawings


def test_many_fields_add_no_artists(analysis):
    with styled():
        few, many = (draw_quality(repeated(analysis, n, "quality")).figure for n in (1, 50))
    for small, large in zip(few.axes, many.axes, strict=True):
        assert len(small.get_children()) == len(large.get_children())
    lines = many.axes[0].collections[0]
    assert len(lines.get_segments()) == 150 and lines.get_alpha() < 0.5


def test_only_long_tables_are_folded(analysis, tmp_path):
    for times, n_folded in ((1, 0), (50, 2)):
        write_page(repeated(analysis, times, "quality", "fields"), tmp_path, tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert page.count("Show all 150 rows") == page.count("</details>") == n_folded
        assert page.count(f"<td>f{times - 1}</td>") == 6


def test_many_mice_left_out_share_a_row_of_verdicts(analysis):
    main = analysis.tables["verdicts"].assign(verdict="coupled", n_usable=9, n_mice=9)
    others = [main.assign(control=f"without {n}", n_usable=8, n_mice=8) for n in range(9)]
    others[0] = others[0].assign(verdict="none", n_usable=7)
    verdicts = pd.concat([main, *others], ignore_index=True)
    [table] = control_verdicts(replace(analysis, tables=analysis.tables | {"verdicts": verdicts}))
    assert table.rows == [
        ("main analysis", "coupled", "coupled", "9 of 9"),
        ("without each of 9 mice", "8 coupled, 1 none", "8 coupled, 1 none", "7 to 8 of 8"),
    ]


def test_the_example_shows_some_stimuli_but_correlates_all(analysis):
    with styled():
        panels = draw_example(analysis).figure.axes
    assert len(panels[0].lines[0].get_xdata()) == EXAMPLE_STIMULI * 8
    assert f"first {EXAMPLE_STIMULI} of 100" in panels[1].get_xlabel()
    assert [len(axes.collections[0].get_offsets()) for axes in panels[3:5]] == [100, 800]


def test_methods_count_a_long_list_of_stimuli(analysis):
    settings = analysis.provenance["settings"] | {"noise_stimuli": [str(n) for n in range(90)]}
    blocks = methods(replace(analysis, provenance=analysis.provenance | {"settings": settings}))
    assert "90 stimuli, listed in provenance.json" in list(blocks)[1].text


def test_the_onset_figure_says_when_it_leaves_fields_out(monkeypatch, tmp_path):
    drawings = caught(onset, monkeypatch)
    monkeypatch.setattr(onset, "MAX_PANELS", 2)
    shared = {"mouse": "m", "day": 1, "frames": [0, 1], "mean": [0.0, 1.0], "windows": [[0, 1]]}
    onset.write_onsets([shared | {"field": name} for name in "abc"], tmp_path)
    [(figure, table)] = drawings
    assert any("First 2 of 3 fields" in text.get_text() for text in figure.findobj(Text))
    assert set(table["field"]) == set("abc")


def test_an_irregular_schedule_folds_the_tables_that_no_verdict_uses(tmp_path):
    study = corrnet.synthetic.study(
        n_mice=1, fields_per_mouse=1, n_neurons=25, n_stimuli=12, days=[1, 2, 3, 5, 8, 12]
    )
    analysis = corrnet.analyze(study, n_resamples=4, n_halvings=1, robustness=False)
    tables = [block for block in evidence(analysis) if isinstance(block, Table)]
    assert {(table.minor, "-day gap" in table.caption) for table in tables} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize(("count", "rotation"), [(3, 40), (10, 90)])
def test_many_periods_are_named_upright(count, rotation):
    axes = new_figure(2).subplots()
    period_axis(axes, [f"week {n}" for n in range(count)])
    assert {label.get_rotation() for label in axes.get_xticklabels()} == {rotation}


def flows(n_days):
    rng = np.random.default_rng(0)
    sizes = {"day": n_days, "other_day": n_days, "point": 9, "stimulus": 2, "time": 5}
    sizes |= {"component": 2, "system": 2}
    axes = {
        "points": ("point", "component"),
        "flow": ("day", "point", "component"),
        "trajectories": ("day", "stimulus", "time", "component"),
        "score": ("day", "system"),
        "similarity": ("day", "other_day"),
    }
    variables = {name: (dims, rng.random([sizes[d] for d in dims])) for name, dims in axes.items()}
    return xr.Dataset(variables, {"day": np.arange(1, n_days + 1)})


def test_forty_days_of_flow_fit_a_page(monkeypatch):
    drawings = caught(flow, monkeypatch)
    flow.write_flow(flows(40), "flow")
    [(figure, table)] = drawings
    assert figure.get_figheight() < 10 and table["day"].nunique() == 40
