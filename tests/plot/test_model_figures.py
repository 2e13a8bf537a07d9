"""The figures of a fit, from tables made by hand."""

from contextlib import suppress

from fit_tables import UNSCORED, fitted
from matplotlib.text import Text

from corrnet.plot.catalog import FIGURES
from corrnet.plot.layout import Theme, UnavailableError, letters


def drawn(analysis, only=""):
    drawings = {}
    for entry in FIGURES:
        if entry.section == "models" and only in entry.name:
            with suppress(UnavailableError):
                drawings[entry.name] = entry.prepare(analysis).draw(Theme())
    return drawings


def texts(drawing):
    return {text.get_text() for text in drawing.figure.findobj(Text)}


def test_the_curves_include_the_best_without_plasticity():
    table = drawn(fitted(), "correlogram")["model_correlogram"].table
    assert list(table["scenario"].dropna().unique()) == ["near", "next", "far"]


def test_regions_are_of_the_contenders_and_of_learning_only_where_they_learn():
    learning, drifting = (
        drawn(fitted(plastic=each), "regions")["model_regions"] for each in (True, False)
    )
    assert set(learning.table["scenario"]) == {"near", "next"}
    assert "Hebbian rate" in texts(learning) and "Hebbian rate" not in texts(drifting)
    assert {"Input drift", "Network drift"} <= texts(drifting)


def test_every_figure_shows_each_period():
    drawings = drawn(fitted(periods=["before", "$after"]))
    assert len(drawings) == 5
    assert all(set(each.table["period"]) == {"before", "$after"} for each in drawings.values())


def test_a_fit_gives_only_the_figures_that_it_allows():
    assert not drawn(fitted(fits=False), "regions") and not drawn(fitted(**UNSCORED))


def test_the_panels_of_all_periods_are_lettered():
    for drawing in drawn(fitted(periods=["before", "after"])).values():
        assert set(letters(len(drawing.figure.axes))) <= texts(drawing)
