import re
from dataclasses import replace
from html import unescape

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import corrnet
from corrnet.report import figures
from corrnet.report.page import write_page
from corrnet.report.style import styled
from corrnet.report.volatility import bin_means

ALL = {entry.name for entry in figures.FIGURES}
LABELS = ["007", "NA", "=A1", "<b>", "$x^{$"]


def analyze(design=None, **settings):
    design = {"n_mice": 3, "fields_per_mouse": 1, "n_neurons": 30, "days": [1, 3]} | (design or {})
    study = corrnet.synthetic.study(n_stimuli=12, n_trials=8, **design)
    return corrnet.analyze(study, n_resamples=10, **settings)


def drawn(analysis):
    """Each figure as built; saving is the slow part, and the full reports cover it."""
    with styled():
        drawings = {entry.name: entry.draw(analysis) for entry in figures.FIGURES}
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
    study = corrnet.Study.from_responses(fields)
    corrnet.analyze(study, n_resamples=10, periods=periods).save(folder)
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


def test_answer_gives_the_estimates_over_mice(labelled):
    analysis, _, page = labelled
    rows = analysis.tests.query(
        "unit == 'mouse' and against == 'zero' and bin == 'all' and period == '<b>'"
    )
    answer = page.split('id="evidence"')[0].replace("\N{MINUS SIGN}", "-")
    assert len(rows) == 4
    for row in rows.itertuples():
        assert f"{row.ci_low:z.3f} to {row.ci_high:z.3f}" in answer
    assert "150 neurons in 5 fields of 5 mice, on 4 days" in answer


def test_marks_follow_the_published_tests_and_are_no_stars(labelled):
    analysis, _, _ = labelled
    for p in (0.01, 0.5):
        tests = analysis.tests.assign(p_bonferroni=np.where(analysis.tests.unit == "pair", p, 0))
        with styled():
            drawing = figures.draw_stability(
                replace(analysis, tables=analysis.tables | {"tests": tests})
            )
        assert texts(drawing).count("†") == (4 if p < 0.05 else 0)
        assert not any("*" in text for text in texts(drawing))


def test_rerun_is_identical_and_failure_changes_nothing(labelled, tmp_path, monkeypatch):
    analysis, folder, _ = labelled
    entry = next(entry for entry in figures.FIGURES if entry.name == "mice")
    monkeypatch.setattr(figures, "FIGURES", [entry])
    figures.write_figures(analysis, tmp_path / "figures")
    monkeypatch.setattr(figures, "FIGURES", [entry._replace(draw=lambda _: 1 / 0)])
    with pytest.raises(ZeroDivisionError):
        figures.write_figures(analysis, tmp_path / "figures")
    for name in ("mice.pdf", "mice.png", "mice.csv"):
        assert (tmp_path / "figures" / name).read_bytes() == (folder / name).read_bytes()


@pytest.mark.parametrize("simulated", [True, False])
def test_only_simulated_data_are_stamped(labelled, tmp_path, monkeypatch, simulated):
    analysis, _, _ = labelled
    fields = analysis.tables["fields"].assign(simulated=simulated)
    analysis = replace(analysis, tables=analysis.tables | {"fields": fields})
    drawing = figures.draw_joint(analysis)
    monkeypatch.setattr(figures, "FIGURES", [figures.Entry("one", "", "", lambda _: drawing)])
    figures.write_figures(analysis, tmp_path / "figures")
    assert ("Simulated data" in texts(drawing)) == simulated
    assert ("simulated" in pd.read_csv(tmp_path / "figures/one.csv")) == simulated
    assert ("Simulated data" in words(analysis, tmp_path)) == simulated


def test_bin_means_match_pandas():
    values = pd.Series([0.1, 0.4, -0.2, 0.7])
    sums = {"sum": values.sum(), "squares": (values**2).sum()}
    cell = {f"{when}_{name}": x for when in ("now", "later") for name, x in sums.items()}
    row = bin_means(pd.DataFrame([cell | {"count": 4}])).iloc[0]
    assert (row["later_mean"], row["later_sem"]) == pytest.approx((values.mean(), values.sem()))


ONE_DAY = {"example", "signal_and_noise", "volatility"}
USUAL = ALL - {"periods"}


@pytest.mark.parametrize(
    ("design", "settings", "names", "phrase"),
    [
        ({"days": [1]}, {}, ONE_DAY, "no field was recorded on two days"),
        ({"n_neurons": 1}, {}, set(), "too few pairs of neurons"),
        ({"n_neurons": 2, "lost": 0, "n_mice": 1}, {}, ONE_DAY, "too few pairs of neurons"),
        ({"n_mice": 1}, {}, USUAL, "no interval and no p-value"),
        ({"n_mice": 1, "fields_per_mouse": 2}, {}, USUAL, "no further than this animal"),
        ({}, {"bins": 5, "center": "mean"}, USUAL, "into 5 quantile bins [corrnet]"),
        ({"days": [1, 3, 5, 10]}, {}, USUAL, "reported apart as “all (5-day gap)”"),
        ({"days": list(range(40)), "n_mice": 1}, {}, USUAL, "on 40 days"),
    ],
)
def test_unusual_studies(design, settings, names, phrase, tmp_path):
    analysis = analyze(design, **settings)
    drawings = drawn(analysis)
    assert set(drawings) == names
    assert all(len(drawing.table) for drawing in drawings.values())
    if analysis.tables["fields"]["n_neurons"].min() > 2:
        assert texts(drawings["volatility"]).count("Noise floor") == 2
    assert phrase in words(analysis, tmp_path)
