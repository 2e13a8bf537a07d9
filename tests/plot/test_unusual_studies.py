"""Figures of very small and very large studies. All data here are simulated."""

from contextlib import suppress

import pandas as pd
import pytest
from matplotlib.text import Text
from small_analysis import QUICK, changed, small_analysis

import corrnet
from corrnet import plot
from corrnet.analysis.example import EXAMPLE_STIMULI
from corrnet.plot.catalog import FIGURES
from corrnet.plot.layout import UnavailableError

from helpers import EASY

OF_ONE_DAY = {"one_day", "example", "decoding", "quality"}
ACROSS_DAYS = {"correlogram", "same_cells", "drift", "turnover", "sessions", "cross_lag"}
PUBLISHED = {"volatility", "prediction_index", "stability"}


def analysis_of(**changes):
    design = {"n_mice": 3, "fields_per_mouse": 1, "n_neurons": 24, "n_stimuli": 16, "days": [1, 3]}
    return corrnet.analyze(corrnet.synthetic.study(**design | EASY | changes), **QUICK)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ({"days": [1]}, OF_ONE_DAY),
        ({"n_mice": 1}, OF_ONE_DAY | ACROSS_DAYS | PUBLISHED),
        ({"n_neurons": 1}, {"drift", "decoding", "turnover", "quality"}),
    ],
    ids=["one day", "one mouse", "one cell"],
)
def test_an_unusual_study_gets_the_figures_that_it_allows(design, expected):
    analysis, figures = analysis_of(**design), {}
    for entry in FIGURES:
        with suppress(UnavailableError):
            figures[entry.name] = getattr(plot, entry.name)(analysis)
    assert set(figures) == expected
    for figure in figures.values():
        assert len(figure.table) and all(axes.has_data() for axes in figure.axes)
        assert "nan" not in " ".join(texts(figure)).split()


def test_many_fields_fade_and_add_no_artists():
    analysis = small_analysis()
    fields = [analysis.tables["quality"].assign(field=f"f{index}") for index in range(50)]
    few = plot.quality(analysis)
    many = plot.quality(changed(analysis, quality=pd.concat(fields, ignore_index=True)))
    for small, large in zip(few.axes, many.axes, strict=True):
        assert len(small.get_children()) == len(large.get_children())
    [lines] = many.axes[0].collections
    assert len(lines.get_segments()) == 200 and lines.get_colors()[:, 3].max() < 0.5


def test_the_example_shows_some_of_many_stimuli_but_correlates_all():
    panels = plot.example(analysis_of(n_mice=1, n_stimuli=100, n_trials=8, days=[1])).axes
    assert len(panels[0].lines[0].get_xdata()) == EXAMPLE_STIMULI * 8
    assert f"first {EXAMPLE_STIMULI} of 100" in panels[1].get_xlabel()
    assert [len(axes.collections[0].get_offsets()) for axes in panels[3:5]] == [100, 800]


@pytest.mark.parametrize("p", [0.01, 0.5])
def test_robustness_stars_only_evidence_and_gives_many_mice_one_row(p):
    analysis = small_analysis()
    controls = ["none", "quantile bins", *(f"without m{number}" for number in range(40))]
    tests, verdicts = (
        pd.concat([table.assign(control=name) for name in controls], ignore_index=True)
        for table in (analysis.tests.assign(p_bonferroni=p), analysis.tables["verdicts"])
    )
    figure = plot.robustness(changed(analysis, tests=tests, verdicts=verdicts))
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert len(labels) == 3 and labels[2].startswith("without each of 40 mice")
    starred = figure.table.query("starred")
    assert texts(figure).count("*") == len(starred)
    assert set(starred["control"]) == (set(controls[:2]) if p < 0.05 else set())
    published = {"prediction_index", "stability_slope"}
    assert published <= set(figure.table["statistic"]) - set(starred["statistic"])


def test_stimuli_are_numbered_on_an_axis_and_the_mouse_is_named_in_no_title():
    analysis = analysis_of(n_mice=1)
    ticks = plot.same_cells(analysis).axes[0].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["1", "16"]
    assert "mouse01" not in " ".join(texts(plot.example(analysis)))


def test_a_forest_plot_shows_the_link_and_the_lead_of_the_verdicts():
    analysis = small_analysis()
    numbers = {"forward": 0.3, "lead_over_first_day": 0.2}
    verdicts = analysis.tables["verdicts"].assign(**numbers)
    verdicts = pd.concat([verdicts, verdicts.assign(control="quantile bins")])
    table = plot.robustness(changed(analysis, verdicts=verdicts)).table
    assert "cross_lag" not in set(table["statistic"])
    for name, value in numbers.items():
        assert set(table[table["statistic"] == name]["estimate"]) == {value}
