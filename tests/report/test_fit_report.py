"""What the report says and draws of a fit, from tables made by hand."""

import numpy as np
import pytest
from fit_tables import SUMMARIES, UNSCORED, fitted

from corrnet.models.catalog import load_model
from corrnet.models.interface import scenarios_of
from corrnet.report.findings import Paragraph
from corrnet.report.fit import fit_methods, mechanism, models
from corrnet.report.mechanisms import FAMILIES, SCENARIOS
from corrnet.report.references import references


def opening(analysis):
    [paragraph] = mechanism(analysis)
    assert len(paragraph.text.split()) <= 70
    return f"{paragraph.lead} {paragraph.text}"


def section(analysis):
    blocks = [block for block in models(analysis) if isinstance(block, Paragraph)]
    return " ".join(block.text for block in blocks if block.lead)


def tables(analysis):
    return [block for block in models(analysis) if not isinstance(block, Paragraph)]


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        ("directional", "Plasticity"),
        ("asymmetric", "Plasticity or a fading disturbance"),
        ("coupled", "Cannot be told apart"),
        ("none", "Cannot be told apart"),
    ],
)
def test_the_conclusion_stays_within_the_verdict(verdict, outcome):
    analysis = fitted(verdict=verdict)
    short, long = opening(analysis), section(analysis)
    assert f"? {outcome}." in short
    for text in short, long:
        assert ("tuning forgets it faster" in text) == (verdict == "asymmetric")
        assert ("the data do not show plasticity" in text) == (verdict in ("coupled", "none"))
    assert ("need input drift and learning" in long) == (verdict == "directional")
    assert ("The data allow learning" in long) == (verdict != "directional")


@pytest.mark.parametrize("verdict", ["directional", "asymmetric"])
def test_several_periods_keep_the_limit_of_their_conclusion(verdict):
    text = opening(fitted(periods=["before", "after"], verdict=verdict))
    assert "In “before” and “after”, a simulated circuit with plasticity fits" in text
    assert ("a passing event" in text) == (verdict == "asymmetric")
    assert ("An untried mechanism" in text) == (verdict == "directional")


def test_a_contender_without_plasticity_is_mentioned():
    text = opening(fitted(verdict="none", contender=True))
    assert "A circuit that does not learn is not clearly worse" in text
    assert "trends" not in text


@pytest.mark.parametrize("plastic", [True, False])
def test_scenarios_that_were_not_ranked_are_not_called_worse(plastic):
    assert "clearly worse" not in opening(fitted(plastic=plastic))


def test_the_best_scenario_is_said_to_fit_only_if_it_does():
    assert "the best that fits is “m: near”. All" in opening(fitted())
    analysis = fitted(fits=[False, True, False, False])
    assert "the best that fits is “m: next”. Another scores" in opening(analysis)
    assert "In “m: next”, the half-life" in section(analysis)


def test_where_no_model_fits_only_the_misses_are_given():
    analysis = fitted(fits=False, misses="asymmetry, lag 1; asymmetry, lag 2")
    text = section(analysis)
    assert "misses how far SC leads NC (at a lag of 1 day, 0.10 against the recorded 0.30)." in text
    assert not any(word in text for word in ("half-life", "variance", "told apart", "need"))


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_missed_value_has_words(name):
    text = section(fitted(misses=name))
    assert "as a whole, but misses" in text and "_" not in text


def test_an_undetermined_period_is_one_line():
    analysis = fitted(verdict="undetermined", n_simulations=0, **UNSCORED)
    assert "no scenario was ranked" in opening(analysis)
    assert len(list(models(analysis))) == 1
    assert not list(fit_methods(analysis))


@pytest.mark.parametrize(
    ("n_simulations", "n_unstable", "reason"),
    [(0, 9, "no steady state"), (0, 0, "more parameters than"), (2, 0, "too few simulations")],
)
def test_a_missing_score_has_its_reason(n_simulations, n_unstable, reason):
    counts = {"n_simulations": n_simulations, "n_unstable": n_unstable}
    text = opening(fitted(**UNSCORED, **counts))
    assert reason in text and "closest" not in text
    assert reason in section(fitted(score=[1, 2, 9, np.nan], **counts))


def test_rates_are_half_lives_and_a_control_does_not_learn():
    text = section(fitted())
    assert "4.3 days (2.0 to 6.0) for input drift, 58 days (2.0 to infinite) for network" in text
    assert "for Hebbian learning" in text
    assert "for Hebbian learning" not in section(fitted(plastic=False))


def test_an_open_conclusion_gets_no_rates_and_one_table():
    analysis = fitted(verdict="none")
    assert "half-life" not in section(analysis) and len(tables(analysis)) == 1


def test_the_answer_gives_the_mechanism_in_plain_words():
    names = ["input drift + Hebb", "both drifts + Hebb", "Hebb alone", "input drift"]
    text = opening(fitted(model="balanced", scenario=names, **{"class": names}))
    assert "excitatory and inhibitory cells whose inputs change at random, while cells" in text
    assert "+" not in text and "balanced" not in text


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_is_cited_and_each_of_its_scenarios_has_words(name):
    assert {each.name for each in scenarios_of(load_model(name))} <= set(SCENARIOS)
    assert len(list(references(" ".join(fit_methods(fitted(model=name)))))) == 1


def test_a_small_share_of_the_circuit_limits_its_rates():
    assert "only that share" not in section(fitted())
    assert "10% of NC, and its rates describe only" in section(fitted(circuit_share=0.1))


def test_a_family_contends_if_any_of_its_scenarios_does():
    text = section(fitted(model=["a", "b", "a", "c"]))
    assert "“a” and “b” cannot be told apart" in text and "scenario of “c” is clearly" in text
    assert "Only the model “a” has a contender" in section(fitted(model=["a", "a", "b", "c"]))
    assert "no families of networks were compared" in section(fitted())
