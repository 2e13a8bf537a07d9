"""The verdicts in words. All data here are simulated."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fit_tables import fitted
from small_analysis import changed, small_analysis

from corrnet.analysis.verdicts import DECIDING
from corrnet.plot.catalog import FIGURES
from corrnet.plot.layout import UnavailableError
from corrnet.report.answer import answer
from corrnet.report.page import write_page
from corrnet.report.verdicts import lead

OTHER_READING, LOWERING, BEHAVIOUR = "different speeds", "SC lowers NC", "can mimic"
THREE_DAYS = "takes three successive sessions"


@pytest.fixture(scope="module")
def analysis():
    return small_analysis()


def judged(analysis, verdict, stopped_by="", direction="signal_to_noise", **columns):
    """With this verdict alone. The deciding numbers are 0.1, 0.2 and so on, each ± 0.05."""
    numbers = {
        name + end: (index + 1) / 10 + step
        for index, name in enumerate(DECIDING)
        for end, step in (("", 0), ("_low", -0.05), ("_high", 0.05))
    }
    table = analysis.tables["verdicts"].query("direction == @direction")
    columns = numbers | {"rules_out": np.nan, "n_usable": 4} | columns
    return changed(
        analysis, verdicts=table.assign(verdict=verdict, stopped_by=stopped_by, **columns)
    )


def opening(analysis):
    blocks = [*answer(analysis), *lead(analysis)]
    return " ".join(f"{block.lead} {block.text}" for block in blocks if hasattr(block, "text"))


@pytest.mark.parametrize(
    ("verdict", "stop", "phrases"),
    [
        ("undetermined", "too few usable mice", ["needs 3 mice", "Nothing is ruled in or out"]),
        ("none", "forward", ["No link above 0.02", "0.150), which is not", "hide, is 0.200"]),
        ("coupled", "arrows", ["0.400 (0.350 to 0.450), and at least one", "fixed common cause"]),
        ("coupled", "growth", ["spread of NC", "0.500 (0.450 to 0.550), which is not"]),
        ("coupled", "one interval", ["left out, the weaker arrow is 0.600 (0.550 to 0.650)"]),
        ("asymmetric", "lead", ["weakest they are 0.500", "later session; at least one is not"]),
        ("asymmetric", "change", ["both are clearly", "0.900 (0.850 to 0.950), which is not"]),
        ("directional", "", ["by 0.700 (0.650 to 0.750)", "0.950), which is clearly", "no proof"]),
    ],
)
def test_each_verdict_says_what_it_may(analysis, verdict, stop, phrases):
    text = opening(judged(analysis, verdict, stop))
    has_arrow = stop in ("lead", "change", "")
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert ("predict" in text) == (verdict == "directional")
    assert (OTHER_READING in text) == (verdict == "asymmetric")
    assert (BEHAVIOUR in text) == ("The arrows hold" in text) == has_arrow
    assert LOWERING not in text and "wider than" not in text and THREE_DAYS not in text
    assert (LOWERING in opening(judged(analysis, verdict, stop, "noise_to_signal"))) == has_arrow


@pytest.mark.parametrize(
    ("verdict", "stop", "bound", "phrase"),
    [
        ("none", "forward", 0.07, "A link above 0.070 is ruled out by two methods; a"),
        ("none", "forward", 0.01, "A link above 0.010 is ruled out"),
        ("none", "forward", -0.07, "A positive link is ruled out"),
        ("coupled", "arrows", 0.07, "stronger forwards) above 0.070 is ruled out; a"),
    ],
)
def test_the_size_that_is_ruled_out_is_given(analysis, verdict, stop, bound, phrase):
    assert phrase in opening(judged(analysis, verdict, stop, rules_out=bound))
    assert "is ruled out" not in opening(judged(analysis, verdict, stop))


@pytest.mark.parametrize(("stop", "count"), [("change", 2), ("lead", 0)])
def test_a_third_session_is_asked_for_if_nothing_else_is_missing(analysis, stop, count):
    unknown = dict.fromkeys(["change", "change_low", "change_high"], np.nan)
    text = opening(judged(analysis, "asymmetric", stop, **unknown))
    assert text.count(THREE_DAYS) == count and "unknown" not in text


def test_a_wider_interval_is_named(analysis):
    wider = judged(analysis, "none", "forward", level=0.975)
    assert "97.5% intervals over mice, which are wider than 95%" in opening(wider)
    assert "the verdicts use 97.5%" in opening(wider)


def test_an_only_interval_is_not_said_to_be_left_out(analysis):
    found = judged(analysis, "directional")
    single = changed(found, evidence=found.tables["evidence"].query("interval == 0"))
    assert "without any one" in opening(found) and "without any one" not in opening(single)


@pytest.mark.parametrize(
    ("regress", "control", "phrase"),
    [
        (["population_mean"], "fixed bins", "No measure of movement"),
        ([], "covariates regressed out", "One control regresses out your covariates"),
        (["running"], "fixed bins", "has running regressed out"),
    ],
)
def test_movement_is_asked_for_unless_it_was_regressed_out(analysis, regress, control, phrase):
    table = judged(analysis, "directional").tables["verdicts"]
    found = changed(analysis, verdicts=pd.concat([table, table.assign(control=control)]))
    settings = analysis.provenance["settings"] | {"regress": regress}
    assert phrase in opening(replace(found, provenance={"settings": settings}))


def test_a_study_like_the_demo_keeps_to_the_word_limits(analysis, tmp_path):
    forward = judged(analysis, "directional", persistent=True).tables["verdicts"]
    backward = judged(analysis, "none", "forward", "noise_to_signal", rules_out=0.01)
    main = pd.concat([forward, backward.tables["verdicts"]])
    verdicts = pd.concat([main, main.assign(control="covariates regressed out")])
    demo = changed(analysis, verdicts=verdicts, **fitted(circuit_share=0.3).tables)
    captions = {}
    for entry in FIGURES:
        with suppress(UnavailableError):
            captions[entry.name] = entry.prepare(demo).caption
            (tmp_path / f"{entry.name}.png").write_bytes(bytes(24))  # only the captions count
    write_page(demo, tmp_path, tmp_path / "page.html", captions)
    body = (tmp_path / "page.html").read_text(encoding="utf-8").partition("<body>")[2]
    unfolded = re.sub(r'(?s)</summary>.*?</details>|<span class="links">.*?</span>', " ", body)
    first = re.search(r'(?s)<section id="answer">.*?</section>', unfolded)[0]
    answer_words, page_words = (re.sub("<.*?>", " ", each).split() for each in (first, unfolded))
    assert "Plasticity." in answer_words and "<figcaption>" in first
    assert len(answer_words) <= 250 and len(page_words) <= 2000
