"""What the report says and draws of a fit, from tables made by hand."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from corrnet.fit.comparison import ingredients
from corrnet.fit.values import curves, names_of
from corrnet.plot._saving import save
from corrnet.plot._style import styled
from corrnet.plot.catalog import FIGURES
from corrnet.report.blocks import Paragraph
from corrnet.report.fit import fit_methods, models
from corrnet.report.fit_answer import mechanism
from corrnet.settings import Settings

NAMES = ["near", "next", "third", "far"]
DAYS = np.array([0, 1, 2])
SUMMARIES = [*names_of(DAYS), "index, signal_to_noise", "slope, noise_to_signal"]
FREE = ["input_drift", "network_drift", "hebbian_rate"]
UNSCORED = {"score": np.nan, "contender": False, "fits": False}


def fitted(periods=("all",), circuit_share=0.8, **columns):
    """By default two plastic scenarios contend, and the last one is not plastic."""
    ranking = pd.DataFrame(
        {"model": "m", "scenario": NAMES, "class": NAMES, "n_mice": 4, "verdict": "directional"}
        | {"plastic": [True, True, True, False], "contender": [True, True, False, False]}
        | {"score": [1.0, 2.0, 9.0, 20.0], "score_se": 0.1, "misfit": 1.0, "p_fit": 0.5}
        | {"fits": True, "misses": "", "n_simulations": 9, "n_unstable": 0}
        | columns
    )
    correlogram = curves(np.linspace(0.9, 0.1, 16).reshape(4, 4), DAYS)
    each = {
        "regions": {"parameter": FREE, "best": 0.002, "low": 0.001, "high": 0.004}
        | {"half_life": [4.26, 58.3, 7], "half_life_low": 2, "half_life_high": [6, np.inf, 9]}
        | {"open_low": [False, False, True], "open_high": False},
        "shares": {"measure": ["signal", "noise", "noise"], "part": ["circuit"] * 2 + ["daily"]}
        | dict.fromkeys(["best", "low", "high"], (1, circuit_share, 1 - circuit_share)),
        "summaries": {"summary": SUMMARIES, "data": 0.3, "simulated_value": 0.1, "se": 0.02},
        "published": {"statistic": "prediction_index", "direction": "signal_to_noise"}
        | {"bin": ["[0, 0.1)", "[-1, 0)", "all"], "data": 0.1, "simulated_value": 0.2, "se": 0.01},
        "curves": correlogram,
        "draws": dict.fromkeys(FREE, (0.001, 0.003)),
    }
    keys = ranking[["model", "scenario"]]
    tables = {name: keys.merge(pd.DataFrame(own), how="cross") for name, own in each.items()}
    tables["recorded_curves"] = pd.DataFrame({"mouse": list("abcd")}).merge(correlogram, "cross")
    known = ranking.assign(has=[FREE] * 3 + [FREE[1:]], lacks=[[]] * 3 + [FREE[:1]])
    tables["ingredients"] = pd.DataFrame(ingredients(known), columns=["ingredient", "status"])
    tables["ranking"] = ranking
    labels = pd.DataFrame({"period": periods})
    tables = {f"fit_{name}": labels.merge(table, how="cross") for name, table in tables.items()}
    return SimpleNamespace(tables=tables, settings=Settings())


def stored(**columns):
    """With only the tables and columns that 0.2.0 had."""
    tables = fitted(**columns).tables
    return SimpleNamespace(
        tables={
            "fit_ranking": tables["fit_ranking"].drop(columns=["verdict", "misses"]),
            "fit_regions": tables["fit_regions"].filter(regex="^(?!half_life)"),
            "fit_summaries": tables["fit_summaries"],
        }
    )


def opening(analysis):
    [paragraph] = mechanism(analysis)
    assert len(paragraph.text.split()) <= 70
    return f"{paragraph.lead} {paragraph.text}"


def section(analysis):
    blocks = [block for block in models(analysis) if isinstance(block, Paragraph)]
    return " ".join(block.text for block in blocks if block.lead)


def tables(analysis):
    return [block for block in models(analysis) if not isinstance(block, Paragraph)]


def drawn(analysis):
    with styled():
        made = {each.name: each.draw(analysis) for each in FIGURES if each.section == "models"}
    return {name: drawing for name, drawing in made.items() if drawing}


def texts(drawing):
    return {text.get_text() for text in drawing.figure.findobj(Text)}


@pytest.mark.parametrize("verdict", ["directional", "asymmetric", "coupled", "none"])
@pytest.mark.parametrize("write", [opening, section])
def test_the_conclusion_stays_within_the_verdict(verdict, write):
    analysis = fitted(verdict=verdict)
    has_arrow = verdict in ("directional", "asymmetric")
    assert ("? Plasticity." in opening(analysis)) == has_arrow
    assert ("tuning forgets it faster" in write(analysis)) == (verdict == "asymmetric")
    assert ("the data do not show plasticity" in write(analysis)) != has_arrow
    assert ("need input drift and learning" in section(analysis)) == has_arrow


def test_a_contender_without_plasticity_is_named():
    text = opening(fitted(verdict="none", contender=True))
    assert "“m: far”, which has no plasticity, is not clearly worse" in text
    assert "Trends" not in text


@pytest.mark.parametrize("plastic", [True, False])
def test_scenarios_that_were_not_ranked_are_not_called_worse(plastic):
    assert "clearly worse" not in opening(fitted(plastic=plastic))


def test_the_best_scenario_is_said_to_fit_only_if_it_does():
    assert "“m: near” is the best, and it fits" in opening(fitted())
    analysis = fitted(fits=[False, True, False, False])
    assert "“m: next” is the best that fits" in opening(analysis)
    assert "In “m: next”, the half-life" in section(analysis)


def test_where_no_model_fits_only_the_misses_are_given():
    analysis = fitted(fits=False, misses="asymmetry, lag 1; asymmetry, lag 2")
    text = section(analysis)
    assert "misses how far SC leads NC (at a lag of 1 day, 0.10 against the recorded 0.30)." in text
    assert not any(word in text for word in ("half-life", "variance", "told apart", "need"))
    assert "model_regions" not in drawn(analysis)


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_missed_value_has_words(name):
    text = section(fitted(misses=name))
    assert "as a whole, but misses" in text and "_" not in text


def test_an_undetermined_period_is_one_line():
    analysis = fitted(verdict="undetermined", n_simulations=0, **UNSCORED)
    assert "no scenario was ranked" in opening(analysis)
    assert len(list(models(analysis))) == 1
    assert not drawn(analysis) and not list(fit_methods(analysis))


@pytest.mark.parametrize(
    ("n_simulations", "n_unstable", "reason"),
    [(0, 9, "no steady state"), (0, 0, "more parameters than"), (2, 0, "too few simulations")],
)
def test_a_missing_score_has_its_reason(n_simulations, n_unstable, reason):
    counts = {"n_simulations": n_simulations, "n_unstable": n_unstable}
    text = opening(fitted(**UNSCORED, **counts))
    assert reason in text and "closest" not in text
    assert reason in tables(fitted(score=[1, 2, 9, np.nan], **counts))[0].rows[-1][2]


def test_rates_are_half_lives_and_a_control_does_not_learn():
    text = section(fitted())
    assert "4.3 days (2.0 to 6.0) for input drift, 58 days (2.0 to infinite) for network" in text
    assert "for Hebbian learning" in text
    assert "for Hebbian learning" not in section(fitted(plastic=False))


def test_small_parameters_keep_their_digits():
    assert "input drift 0.002 (0.001 to 0.004)" in tables(fitted())[1].rows[0][1]


def test_a_small_share_of_the_circuit_limits_its_rates():
    assert "80% is the circuit's and 20% is new each day" in section(fitted())
    assert "only that share" not in section(fitted())
    assert "half of NC, and its rates describe only" in section(fitted(circuit_share=0.1))


def test_a_family_contends_if_any_of_its_scenarios_does():
    text = section(fitted(model=["a", "b", "a", "c"]))
    assert "“a” and “b” cannot be told apart" in text and "scenario of “c” is clearly" in text
    assert "Only the model “a” has a contender" in section(fitted(model=["a", "a", "b", "c"]))
    assert "no families of networks were compared" in section(fitted())


def test_a_stored_fit_is_described_as_it_was_made():
    analysis = stored()
    words = str([*mechanism(analysis), *models(analysis), *fit_methods(analysis)])
    assert not any(word in words for word in ("correlogram", "half-life", "background"))
    assert "ignores the verdict" in opening(analysis)
    assert "under 3 mice" in opening(stored(n_mice=2))
    assert set(drawn(analysis)) == {"model_ranking", "model_summaries"}


def test_the_curves_include_the_best_without_plasticity():
    table = drawn(fitted())["model_correlogram"].table
    assert list(table["scenario"].dropna().unique()) == ["near", "next", "far"]


def test_regions_are_of_the_contenders_and_of_learning_only_where_they_learn():
    learning, drifting = (drawn(fitted(plastic=each))["model_regions"] for each in (True, False))
    assert set(learning.table["scenario"]) == {"near", "next"}
    assert "Hebbian rate" in texts(learning) and "Hebbian rate" not in texts(drifting)
    assert {"Input drift", "Network drift"} <= texts(drifting)


def test_every_figure_shows_each_period(tmp_path):
    drawings = drawn(fitted(periods=["before", "$after"]))
    assert len(drawings) == 5
    for name, drawing in drawings.items():
        assert set(drawing.table["period"]) == {"before", "$after"}
        with styled():
            save(drawing, tmp_path / name, simulated=True)
