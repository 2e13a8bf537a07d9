import re
from dataclasses import replace
from html import unescape
from itertools import product

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import corrnet
from corrnet.plot import _table_rows, catalog, controls_and_groups
from corrnet.plot._pair_bins import bin_means
from corrnet.plot._style import styled
from corrnet.plot.power import write_power
from corrnet.report.answer import answer
from corrnet.report.page import write_page

# Those of the models need a fit, and `exposure` an experiment; they are tested with those.
ALL = {entry.name for entry in catalog.FIGURES if entry.section != "models"} - {"exposure"}
LABELS = ["007", "NA", "=A1", "<b>", "$x^{$"]


def analyze(design=None, **settings):
    design = {"n_mice": 3, "fields_per_mouse": 1, "n_neurons": 30, "days": [1, 3]} | (design or {})
    study = corrnet.synthetic.study(n_stimuli=12, n_trials=8, **design)
    return corrnet.analyze(
        study, n_resamples=10, n_halvings=2, **({"robustness": False} | settings)
    )


def drawn(analysis):
    """Each figure as built; saving is the slow part, and the full reports cover it."""
    with styled():
        drawings = {entry.name: entry.draw(analysis) for entry in catalog.FIGURES}
    return {name: drawing for name, drawing in drawings.items() if drawing}


def texts(drawing):
    return [text.get_text() for text in drawing.figure.findobj(Text)]


def words(analysis, folder):
    write_page(analysis, folder, folder / "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8")
    text = unescape(re.sub(r"<[^>]+>", " ", page))
    assert not re.search(r"\bnan\b", text)
    return text


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A full report of simulated fields in which every label is awkward."""
    study = corrnet.synthetic.study(n_mice=5, fields_per_mouse=1, n_neurons=30, n_stimuli=12)
    fields = {
        (label, label): field.load().assign_coords(neuron=[f"=$x^{{{n}$" for n in range(30)])
        for label, field in zip(LABELS, study.fields, strict=True)
    }
    periods = {"$x^{$": (1, 3), "<b>": (3, 5), "=A1": (5, 7)}
    folder = tmp_path_factory.mktemp("report")
    study = corrnet.Study.from_responses(
        fields, groups=dict(zip(LABELS, ["_a"] * 3 + ["<b>"] * 2, strict=True))
    )
    options = {
        "bins": (-1, 0, 0.1, 0.2, 1),
        "pair_label": "cell_type",
        "stimulus_subsets": {"<b>": [1, 2, 3]},
    }
    corrnet.analyze(study, n_resamples=10, n_halvings=2, periods=periods, **options).save(folder)
    analysis, before = corrnet.Analysis.load(folder), dict(mpl.rcParams.copy())
    page = corrnet.write_report(analysis, folder).read_text(encoding="utf-8")
    assert dict(mpl.rcParams.copy()) == before
    return analysis, folder / "figures", page


def test_every_figure_has_three_files_and_editable_text(labelled):
    _, folder, _ = labelled
    expected = {f"{name}.{kind}" for name in ALL for kind in ("pdf", "png", "csv")}
    assert {path.name for path in folder.iterdir()} == expected
    for name in ALL:
        content = (folder / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in content and b"/Type3" not in content
        assert b"CreationDate" not in content
        assert pd.read_csv(folder / f"{name}.csv", usecols=["simulated"])["simulated"].all()


def test_page_is_offline_and_careful(labelled):
    _, _, page = labelled
    assert page.count('src="data:image/png') == page.count("src=") == len(ALL)
    assert not re.search(r"<script|<link|https?:|url\(", page)
    order = re.findall(r'<section id="(\w+)"', page)
    assert order[0] == "answer" and order.index("evidence") < order.index("published")
    for phrase in ("Simulated data", "does not show prediction", "No conclusion is drawn"):
        assert phrase in page


def test_labels_stay_text(labelled):
    _, folder, page = labelled
    assert "<b>" not in page
    for label in ("007", "NA", "=A1", "&lt;b&gt;", "$x^{$"):
        assert f"<td>{label}</td>" in page
    table = pd.read_csv(folder / "mice.csv", dtype=str, keep_default_na=False)
    assert set(table["mouse"]) == {"007", "NA", "'=A1", "<b>", "$x^{$", ""}


def test_evidence_gives_the_main_estimates_over_mice(labelled):
    analysis, _, page = labelled
    rows = analysis.tests.query(
        "unit == 'mouse' and against == 'zero' and bin == 'all' and period == '<b>'"
        " and statistic in ['prediction_index', 'stability_slope', 'excess_prediction_index']"
        " and control == 'none' and group == 'all'"
    )
    answer, evidence = page.replace("\N{MINUS SIGN}", "-").split('id="evidence"')
    assert len(rows) == 6
    for row in rows.itertuples():
        assert f"{row.ci_low:z.3f} to {row.ci_high:z.3f}" in evidence
    assert "150 neurons in 5 fields of 5 mice, on 4 days" in answer and "<table" not in answer
    assert answer.index("period “$x^{$”") < answer.index("period “&lt;b&gt;”")
    assert "Group “_a”" in answer and "Group “&lt;b&gt;”" in answer
    for kind in ("directions", "periods", "groups", "pair classes", "stimulus subsets"):
        assert f"Comparisons between {kind}" in evidence
    assert "figures/correlogram" in answer and "Figure 1. The correlogram" in answer
    assert "Welch" in evidence and "Verdicts by control" in evidence
    assert evidence.index("figures/cross_lag") < evidence.index("figures/same_day_index")
    assert evidence.index("figures/same_day_periods") < evidence.index("figures/mice")


def test_controls_and_groups_stay_out_of_the_main_figures(labelled):
    _, folder, _ = labelled
    for name in ("mice", "cross_lag"):
        table = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        assert set(table["control"]) == {"none"}
        assert not table.duplicated(["panel", "mouse", "direction", "period"]).any()
    twins = pd.read_csv(folder / "same_day_periods.csv").dropna(subset="excess")
    assert len(twins) and np.allclose(
        twins["next_day"] - twins["same_day"], twins["excess"], atol=1e-6
    )


def changed(analysis, **tables):
    return replace(analysis, tables=analysis.tables | tables)


def opening(analysis):
    return " ".join(f"{block.lead} {block.text}" for block in answer(analysis))


def test_opening_names_a_control_that_changes_the_verdict(labelled):
    table = labelled[0].tables["verdicts"]
    table = table.assign(verdict=np.where(table["control"] == "without NA", "none", "coupled"))
    assert "becomes none (without NA)" in opening(changed(labelled[0], verdicts=table))


@pytest.mark.parametrize(
    ("estimate", "p", "phrase"),
    [
        (1, 0.01, "is larger for SC → NC"),
        (-1, 0.01, "is larger for NC → SC"),
        (1, 0.2, "shows no clear"),
    ],
)
def test_opening_compares_the_directions(labelled, estimate, p, phrase):
    tests = labelled[0].tests.assign(estimate=estimate, p=0.001, p_bonferroni=p)
    assert f"The excess index {phrase}" in opening(changed(labelled[0], tests=tests))


@pytest.mark.parametrize("doubt", [True, False])
def test_cautions_follow_the_quality_tables(labelled, doubt):
    analysis = labelled[0]
    quality = analysis.tables["quality"].assign(match_doubtful=doubt)
    assert ("tuning remapped" in opening(changed(analysis, quality=quality))) == doubt


def test_unusable_mice_are_not_drawn(labelled):
    mice = labelled[0].mice
    with styled():
        drawing = catalog.draw_cross_lag(
            changed(labelled[0], mice=mice.assign(usable=mice["mouse"] != "NA"))
        )
    assert "NA" not in set(drawing.table["mouse"]) and "007" in set(drawing.table["mouse"])


def test_robustness_stars_only_our_own_tests_and_compacts_many_mice(labelled, monkeypatch):
    analysis = changed(labelled[0], tests=labelled[0].tests.assign(p_bonferroni=0.0))
    monkeypatch.setattr(_table_rows, "MAX_LEFT_OUT", 4)
    with styled():
        drawing = controls_and_groups.draw_robustness(analysis)
    table, shown = drawing.table, texts(drawing)
    assert "without each of 5 mice" in shown and "without 007" not in shown
    assert shown.count("*") == table["starred"].sum() > 0
    assert not table.query("statistic in ['prediction_index', 'stability_slope']")["starred"].any()
    resampled = table.query("control == 'resampling: none'")
    assert set(resampled["statistic"]) == {"prediction_index", "stability_slope"}


@pytest.mark.parametrize("simulated", [True, False])
def test_power_files(tmp_path, simulated):
    sizes = product(["signal_to_noise", "noise_to_signal"], [3, 6], [50, 100], [10])
    table = pd.DataFrame(sizes, columns=["direction", "mice", "neurons", "trials"]).assign(
        undetermined=0.1, none=0.2, coupled=0.3, directional=0.4, simulated=simulated
    )
    (tmp_path / "other.txt").write_text("kept")
    write_power(table, tmp_path)
    assert {p.name for p in tmp_path.iterdir()} == {
        "other.txt",
        "power.csv",
        "power.png",
        "power.pdf",
    }
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "power.csv"), table)


def test_marks_follow_the_published_tests_and_are_no_stars(labelled):
    analysis, _, _ = labelled
    for p in (0.01, 0.5):
        tests = analysis.tests.assign(p_bonferroni=np.where(analysis.tests.unit == "pair", p, 0))
        with styled():
            drawing = catalog.draw_stability(
                replace(analysis, tables=analysis.tables | {"tests": tests})
            )
        assert texts(drawing).count("†") == (4 if p < 0.05 else 0)
        assert not any("*" in text for text in texts(drawing))


def test_rerun_is_identical_and_failure_changes_nothing(labelled, tmp_path, monkeypatch):
    analysis, folder, _ = labelled
    entry = next(entry for entry in catalog.FIGURES if entry.name == "mice")
    monkeypatch.setattr(catalog, "FIGURES", [entry])
    catalog.write_figures(analysis, tmp_path / "figures")
    monkeypatch.setattr(catalog, "FIGURES", [entry._replace(draw=lambda _: 1 / 0)])
    with pytest.raises(ZeroDivisionError):
        catalog.write_figures(analysis, tmp_path / "figures")
    for name in ("mice.pdf", "mice.png", "mice.csv"):
        assert (tmp_path / "figures" / name).read_bytes() == (folder / name).read_bytes()


@pytest.mark.parametrize("simulated", [True, False])
def test_only_simulated_data_are_stamped(labelled, tmp_path, monkeypatch, simulated):
    analysis, _, _ = labelled
    fields = analysis.tables["fields"].assign(simulated=simulated)
    analysis = replace(analysis, tables=analysis.tables | {"fields": fields})
    drawing = catalog.draw_joint(analysis)
    monkeypatch.setattr(catalog, "FIGURES", [catalog.Entry("one", "", "", lambda _: drawing)])
    catalog.write_figures(analysis, tmp_path / "figures")
    assert ("Simulated data" in texts(drawing)) == simulated
    assert ("simulated" in pd.read_csv(tmp_path / "figures/one.csv")) == simulated
    assert ("Simulated data" in words(analysis, tmp_path)) == simulated


def test_bin_means_match_pandas():
    values = pd.Series([0.1, 0.4, -0.2, 0.7])
    sums = {"sum": values.sum(), "squares": (values**2).sum()}
    cell = {f"{when}_{name}": x for when in ("now", "later") for name, x in sums.items()}
    row = bin_means(pd.DataFrame([cell | {"count": 4}])).iloc[0]
    assert (row["later_mean"], row["later_sem"]) == pytest.approx((values.mean(), values.sem()))


ONE_DAY = {"example", "signal_and_noise", "volatility", "quality"}
USUAL = ALL - {
    "periods",
    "same_day_periods",
    "robustness",
    "groups",
    "pair_classes",
    "stimulus_subsets",
}
UNJUDGED = USUAL - {"verdict"}
CONTROLLED = {"bins": 5, "center": "mean", "regress": "population_mean"}


@pytest.mark.parametrize(
    ("design", "settings", "names", "phrase"),
    [
        ({"days": [1]}, {}, ONE_DAY, "no field was recorded on two days"),
        ({"n_neurons": 1}, {}, {"quality"}, "too few pairs of neurons"),
        ({"n_neurons": 2, "lost": 0, "n_mice": 1}, {}, ONE_DAY, "too few pairs of neurons"),
        ({"n_mice": 1}, {}, UNJUDGED, "no interval and no p-value"),
        (
            {"n_mice": 1, "fields_per_mouse": 2},
            {"robustness": True},
            UNJUDGED | {"robustness"},
            "no further than this animal",
        ),
        ({}, CONTROLLED, USUAL, "into 5 quantile bins [corrnet]"),
        ({"days": [1, 3, 5, 10]}, {}, USUAL, "reported apart as “all (5-day gap)”"),
        ({"days": list(range(40)), "n_mice": 1}, {}, UNJUDGED, "on 40 days"),
    ],
)
def test_unusual_studies(design, settings, names, phrase, tmp_path):
    analysis = analyze(design, **settings)
    drawings = drawn(analysis)
    assert set(drawings) == names
    assert all(len(drawing.table) for drawing in drawings.values())
    if analysis.tables["fields"]["n_neurons"].min() > 2:
        assert texts(drawings["volatility"]).count("Noise floor") == 2
    text = words(analysis, tmp_path)
    assert phrase in text
    assert ("We regressed population_mean out" in text) == ("regress" in settings)
    if design.get("n_mice") == 1:
        assert "undetermined" in text and "too few animals" in text
