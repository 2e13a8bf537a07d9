import re
from html import unescape

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from small_analysis import QUICK, changed

import corrnet
from corrnet.report.answer import answer
from corrnet.report.drift import drift
from corrnet.report.findings import with_interval
from corrnet.report.page import write_page
from corrnet.report.published import published
from corrnet.report.recorded import recorded

from helpers import EASY

LABELS = ["007", "NA", "=A1", "<b>", "$x^{$"]


def analyze(design=None, **settings):
    design = {"n_mice": 3, "fields_per_mouse": 1, "n_neurons": 14, "days": [1, 3]} | (design or {})
    study = corrnet.synthetic.study(n_stimuli=12, n_trials=8, **design, **EASY)
    return corrnet.analyze(study, **QUICK | {"bins": 2, "max_lag": 2} | settings)


def words(analysis, folder):
    write_page(analysis, folder, folder / "report.html", {})
    page = (folder / "report.html").read_text(encoding="utf-8")
    text = unescape(re.sub(r"<[^>]+>", " ", page))
    assert not re.search(r"\bnan\b", text)
    return text


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A full report of simulated fields in which every label is awkward."""
    design = {"n_mice": 5, "fields_per_mouse": 1, "n_neurons": 30, "n_stimuli": 12}
    study = corrnet.synthetic.study(days=[1, 3, 5], **design, **EASY)
    fields = {
        (label, label): field.load().assign_coords(neuron=[f"=$x^{{{n}$" for n in range(30)])
        for label, field in zip(LABELS, study.fields, strict=True)
    }
    periods = {"$x^{$": (1, 3), "<b>": (3, 5)}
    folder = tmp_path_factory.mktemp("report")
    study = corrnet.Study.from_responses(
        fields, groups=dict(zip(LABELS, ["_a"] * 3 + ["<b>"] * 2, strict=True))
    )
    options = {
        "bins": (-1, 0, 0.2, 1),
        "pair_label": "cell_type",
        "stimulus_subsets": {"<b>": [1, 2, 3]},
        "robustness": True,
    }
    corrnet.analyze(study, periods=periods, **QUICK | options).save(folder)
    analysis, before = corrnet.Analysis.load(folder), dict(mpl.rcParams.copy())
    page = corrnet.write_report(analysis, folder).read_text(encoding="utf-8")
    assert dict(mpl.rcParams.copy()) == before
    return analysis, folder / "figures", page


def test_every_figure_has_three_files_and_editable_text(labelled):
    _, folder, _ = labelled
    names = {path.stem for path in folder.iterdir()}
    expected = {f"{name}.{kind}" for name in names for kind in ("pdf", "png", "csv")}
    assert {"correlogram", "verdict", "quality"} <= names
    assert {path.name for path in folder.iterdir()} == expected
    for name in names:
        content = (folder / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in content and b"/Type3" not in content
        assert b"CreationDate" not in content
        assert pd.read_csv(folder / f"{name}.csv", usecols=["simulated"])["simulated"].all()


def test_page_is_offline_and_careful(labelled):
    _, folder, page = labelled
    assert page.count('src="data:image/png') == page.count("src=") == page.count("<figure")
    assert all(f'href="figures/{path.name}"' in page for path in folder.glob("*.pdf"))
    assert not re.search(r"<script|<link|https?:|url\(", page)
    order = re.findall(r'<section id="(\w+)"', page)
    assert order == [
        *("answer", "recorded", "one_day", "drift", "published", "lead", "comparisons", "models"),
        *("controls", "quality", "tables", "glossary", "methods"),
    ]
    assert page.index("<style>") < page.index("::details-content") < page.index("<body>") < 2**14
    for phrase in ("Simulated data", "does not show prediction", "No conclusion is drawn"):
        assert phrase in page


def test_labels_stay_text(labelled):
    _, folder, page = labelled
    assert "<b>" not in page
    for label in ("007", "NA", "=A1", "&lt;b&gt;", "$x^{$"):
        assert f"<td>{label}</td>" in page
    table = pd.read_csv(folder / "correlogram.csv", dtype=str, keep_default_na=False)
    assert set(table["mouse"]) == {"007", "NA", "'=A1", "<b>", "$x^{$", ""}


def test_the_page_gives_the_main_estimates_over_mice(labelled):
    analysis, _, page = labelled
    rows = analysis.tests.query(
        "unit == 'mouse' and against == 'zero' and bin == 'all' and period == '<b>'"
        " and statistic in ['prediction_index', 'stability_slope', 'excess_prediction_index']"
        " and control == 'none' and group == 'all'"
    )
    answer, rest = page.split('id="recorded"')
    assert len(rows) == 6
    for row in rows.itertuples():
        assert "{1} to {2}".format(*with_interval(row.estimate, row.ci_low, row.ci_high)) in rest
    assert "150 neurons in 5 fields of 5 mice, on 3 days" in answer and "<table" not in answer
    for kind in ("periods", "groups", "pair classes", "stimulus subsets"):
        assert f"Comparisons between {kind}" in rest
    assert "between directions" not in page
    assert "figures/verdict" in answer and "Figure 1." in answer
    assert "Verdicts by control" in rest and "<strong>Excess.</strong>" in rest


def opening(analysis):
    return " ".join(f"{block.lead} {block.text}" for block in answer(analysis))


def test_opening_names_a_control_that_changes_the_verdict(labelled):
    table = labelled[0].tables["verdicts"]
    table = table.assign(verdict=np.where(table["control"] == "without NA", "none", "coupled"))
    assert "becomes none (without NA)" in opening(changed(labelled[0], verdicts=table))


@pytest.mark.parametrize(
    ("estimate", "p", "phrases"),
    [
        (
            0.1,
            0.01,
            [
                "had higher NC",
                "response was 10%",
                "excess is clearly above",
                "NC was higher",
            ],
        ),
        (-0.1, 0.01, ["had lower NC", "more alike", "Random drift can do this", "NC was lower"]),
        (
            0.1,
            0.2,
            ["not clearly related", "not clearly less alike", "No excess that", "No clear diff"],
        ),
        (
            0.1,
            np.nan,
            ["0.100 (untested)", "showed a loss of", "No excess could", "Too few animals"],
        ),
    ],
)
def test_the_words_follow_the_tests(labelled, estimate, p, phrases):
    numbers = {"estimate": estimate, "ci_low": -1, "ci_high": 1, "p_bonferroni": p}
    tables = {name: labelled[0].tables[name].assign(**numbers) for name in ("tests", "comparisons")}
    analysis = changed(labelled[0], **tables)
    text = str([list(write(analysis)) for write in (answer, drift, published)])
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert "showing it takes three sessions" in text
    for claim in ("had higher NC", "%) less alike", "is clearly above", "raised the accuracy"):
        assert (claim in text) == (estimate > 0 and p < 0.05)


@pytest.mark.parametrize(("tracked", "kind"), [(0.9, "more"), (0.1, "less")])
def test_followed_cells_are_compared_with_lost_ones(labelled, tracked, kind):
    quality = labelled[0].tables["quality"]
    lost = np.linspace(0.4, 0.5, len(quality))
    quality = quality.assign(tracked_reliability=tracked, lost_reliability=lost)
    text = str(list(recorded(changed(labelled[0], quality=quality))))
    assert "in 10 of 10 intervals" in text and f"describe the {kind} reliable cells" in text


@pytest.mark.parametrize("doubt", [True, False])
def test_cautions_follow_the_quality_tables(labelled, doubt):
    analysis = labelled[0]
    quality = analysis.tables["quality"].assign(match_doubtful=doubt)
    assert ("tuning remapped" in opening(changed(analysis, quality=quality))) == doubt


@pytest.mark.parametrize(
    ("design", "settings", "phrase"),
    [
        ({"days": [1]}, {}, "no field was recorded on two days"),
        ({"n_neurons": 1}, {}, "too few pairs of neurons"),
        ({"n_neurons": 2, "lost": 0, "n_mice": 1}, {}, "too few pairs of neurons"),
        ({"n_mice": 1}, {}, "no interval and no p-value"),
        (
            {"n_mice": 1, "fields_per_mouse": 2},
            {"robustness": True},
            "no further than this animal",
        ),
        ({"days": [1, 3, 5, 10]}, {}, "reported apart as “all (5-day gap)”"),
        ({"days": list(range(40)), "n_mice": 1, "n_neurons": 8}, {}, "on 40 days"),
    ],
)
def test_unusual_studies(design, settings, phrase, tmp_path):
    analysis = analyze(design, **settings)
    text = words(analysis, tmp_path)
    assert phrase in text
    if design.get("n_mice") == 1:
        assert "Undetermined" in text and "too few animals" in text
        assert "No verdict changes" not in text
