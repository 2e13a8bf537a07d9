"""The public figures. All data here are simulated."""

import inspect
import pkgutil
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text
from scipy import stats
from small_analysis import changed, small_analysis

import corrnet
from corrnet import plot
from corrnet.analysis.verdicts import DECIDING
from corrnet.plot import flow, input_checks
from corrnet.plot._pair_bins import bin_means
from corrnet.plot.catalog import FIGURES
from corrnet.plot.layout import new_figure, period_axis
from corrnet.plot.power import write_power


@pytest.fixture(scope="module")
def analysis():
    return small_analysis()


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_every_figure_is_public_and_no_module_can_hide_it():
    modules = {module.name for module in pkgutil.iter_modules(plot.__path__)}
    assert sorted(entry.name for entry in FIGURES) == sorted(plot.__all__)
    assert "published" in modules and not modules & set(plot.__all__)


def test_the_figures_keep_their_order_whichever_is_imported_first():
    code = "from corrnet.plot import quality, periods; from corrnet.plot.catalog import FIGURES;"
    code += "print(*(entry.name for entry in FIGURES))"
    order = """same_cells one_day example drift decoding turnover sessions volatility
        prediction_index stability periods correlogram verdict exposure cross_lag levels
        trial_classes groups
        pair_classes stimulus_subsets model_correlogram model_ranking model_regions model_summaries
        model_published robustness quality"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == order.split()


@pytest.mark.parametrize("entry", FIGURES, ids=lambda entry: entry.name)
def test_a_figure_shows_users_its_own_name_and_options(entry):
    function = getattr(plot, entry.name)
    fit = ["fit"] if entry.section == "models" else []
    assert list(inspect.signature(function).parameters) == ["analysis", *fit, "size", "colors"]
    assert function.__name__ == entry.name and "size, colors" in function.__doc__


def test_size_and_colours_are_the_users_and_text_stays_editable(analysis, tmp_path):
    figure = plot.correlogram(analysis, size=(5, 2), colors={"signal": "red"})
    assert list(figure.get_size_inches()) == [5, 2] and "Simulated data" in texts(figure)
    assert figure.axes[0].lines[-1].get_color() == "red"
    figure.savefig(tmp_path / "a.pdf")
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("drift", {"size": (700, 300)}, "inches"),
        ("drift", {"colors": {"sc": "red"}}, "expected signal"),
        ("drift", {"colors": {"ordered": "red"}}, "colour map"),
        ("periods", {}, "`periods`"),
        ("groups", {}, "no groups"),
        ("exposure", {}, "`exposure`"),
        ("model_ranking", {}, "needs `fit`"),
    ],
)
def test_a_refusal_says_why(analysis, name, options, message):
    with pytest.raises(corrnet.InputError, match=message):
        getattr(plot, name)(analysis, **options)


def test_the_same_cells_have_their_own_correlations(analysis):
    origin, pairs = analysis.tables["same_cells"].iloc[0], analysis.tables["same_cells_pairs"]
    stored = analysis.pairs(origin["mouse"], origin["field"])
    both = pairs.merge(stored.astype({"neuron_i": str, "neuron_j": str}), on=list(pairs)[:3])
    assert len(both) == len(pairs) and set(pairs["day"]) == {1, 5}
    np.testing.assert_allclose(both["noise_x"], both["noise_y"])
    assert len(plot.same_cells(analysis).axes) == 8


def test_a_panel_without_data_leaves_figure_and_caption(analysis):
    [entry] = [each for each in FIGURES if each.name == "one_day"]
    without = changed(analysis, mice=analysis.mice.query("statistic != 'noise_by_distance'"))
    assert "distance" in entry.prepare(analysis).caption
    assert "distance" not in entry.prepare(without).caption
    assert len(plot.one_day(without).axes) == 4


def test_the_correlogram_shows_the_mean_and_interval_over_mice(analysis):
    place = "measure == 'cross' and shift == 2"
    [mean] = plot.correlogram(analysis).table.query(f"row == 'mean' and {place}").itertuples()
    mice = analysis.tables["correlogram"].query(place)["correlation"]
    assert (mean.ci_low, mean.ci_high) == pytest.approx(
        tuple(stats.ttest_1samp(mice, 0).confidence_interval())
    )


def test_unusable_mice_are_not_drawn(analysis):
    mice = analysis.mice.assign(usable=analysis.mice["mouse"] != "mouse01")
    shown = set(plot.cross_lag(changed(analysis, mice=mice)).table["mouse"])
    assert "mouse02" in shown and "mouse01" not in shown


def test_published_tests_get_a_mark_and_no_star(analysis):
    tests = analysis.tests.assign(p_bonferroni=np.where(analysis.tests["unit"] == "pair", 0.01, 1))
    shown = texts(plot.prediction_index(changed(analysis, tests=tests)))
    assert "†" in shown and not any("*" in text for text in shown)


def test_mice_with_different_schedules_share_their_means_within_groups(analysis):
    rows = [
        (f"m{mouse}", "ab"[mouse % 2], "cross", sign * (lag + mouse / 10), mouse / 10, 100)
        for mouse in range(6)
        for lag in range(1, 40)
        for sign in (-1, 1)
    ]
    table = pd.DataFrame(rows, columns=analysis.tables["correlogram"].columns)
    figure = plot.correlogram(changed(analysis, correlogram=table))
    means = figure.table.query("row == 'mean' and group == 'b' and abs(shift) > 5")
    assert len(figure.axes) == 2 and 0 < len(means) <= 20
    assert (means["n_mice"] == 3).all() and np.allclose(means["correlation"], 0.3)


def test_the_dots_of_the_verdict_average_to_its_numbers(analysis):
    verdicts = analysis.tables["verdicts"].assign(verdict="directional", stopped_by="")
    table = plot.verdict(changed(analysis, verdicts=verdicts)).table
    assert set(table["term"]) | {"other_link"} == set(DECIDING)
    table = table.set_index(["direction", "term"])
    dots = table.query("row == 'mouse'").groupby(["direction", "term"])["value"].mean()
    # The other link decides nothing; it only widens what `none` leaves open.
    assert len(dots) == 12
    np.testing.assert_allclose(dots, table.query("row == 'mean'")["value"][dots.index])


@pytest.mark.parametrize("simulated", [True, False])
def test_power_files(tmp_path, simulated):
    sizes = product(["signal_to_noise", "noise_to_signal"], [3, 6], [50, 100], [10])
    table = pd.DataFrame(sizes, columns=["direction", "mice", "neurons", "trials"]).assign(
        undetermined=0.1, none=0.2, coupled=0.3, directional=0.4, simulated=simulated
    )
    (tmp_path / "other.txt").write_text("kept")
    write_power(table, tmp_path)
    assert {path.suffix for path in tmp_path.glob("power*")} == {".csv", ".png", ".pdf"}
    assert (tmp_path / "other.txt").read_text() == "kept"
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "power.csv"), table)


def test_bin_means_match_pandas():
    values = pd.Series([0.1, 0.4, -0.2, 0.7])
    sums = {"sum": values.sum(), "squares": (values**2).sum()}
    cell = {f"{when}_{name}": x for when in ("now", "later") for name, x in sums.items()}
    row = bin_means(pd.DataFrame([cell | {"count": 4}])).iloc[0]
    assert (row["later_mean"], row["later_sem"]) == pytest.approx((values.mean(), values.sem()))


def caught(module, monkeypatch):
    drawings = []
    monkeypatch.setattr(module, "save", lambda drawing, *_, **__: drawings.append(drawing))
    return drawings


def test_the_onset_figure_says_when_it_leaves_fields_out(monkeypatch, tmp_path):
    drawings = caught(input_checks, monkeypatch)
    monkeypatch.setattr(input_checks, "MAX_PANELS", 2)
    shared = {"mouse": "m", "day": 1, "frames": [0, 1], "mean": [0.0, 1.0], "windows": [[0, 1]]}
    input_checks.write_onsets([shared | {"field": name} for name in "abc"], tmp_path)
    [(figure, table)] = drawings
    assert any("First 2 of 3 fields" in text.get_text() for text in figure.findobj(Text))
    assert set(table["field"]) == set("abc")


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


def test_the_exposure_figure_shows_each_mouses_score(analysis):
    tables = {
        name: analysis.tables[name]
        .replace({"statistic": {"cross_lag": "exposure"}})
        .query("direction == 'signal_to_noise'")
        for name in ("mice", "tests")
    }
    settings = analysis.provenance["settings"] | {
        "exposure": {"exposed": [0, 1, 2], "withheld": [3, 4, 5]}
    }
    table = plot.exposure(
        replace(changed(analysis, **tables), provenance={"settings": settings})
    ).table
    mice = tables["mice"].query("statistic == 'exposure' and period == 'all'")
    assert len(mice) == 4 and list(table.query("row == 'mouse'")["value"]) == list(mice["value"])


@pytest.mark.parametrize("simulated", [True, False])
def test_only_simulated_data_are_stamped(analysis, simulated):
    fields = analysis.tables["fields"].assign(simulated=simulated)
    figure = plot.correlogram(replace(analysis, tables=analysis.tables | {"fields": fields}))
    assert ("Simulated data" in [text.get_text() for text in figure.findobj(Text)]) == simulated


@pytest.mark.parametrize("draw", [plot.one_day, plot.cross_lag, plot.prediction_index])
def test_controls_stay_out_of_the_main_figures(analysis, draw):
    control = analysis.mice.assign(control="quantile bins", value=9.0)
    tables = analysis.tables | {"mice": pd.concat([analysis.mice, control], ignore_index=True)}
    pd.testing.assert_frame_equal(
        draw(replace(analysis, tables=tables)).table, draw(analysis).table
    )
