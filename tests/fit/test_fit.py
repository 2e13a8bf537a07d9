import numpy as np
import pandas as pd
import pytest

import corrnet
from corrnet.fit._summaries import MATCHED
from corrnet.fit._surface import Surface
from corrnet.fit._targets import targets_of
from corrnet.fit.comparison import conclusion
from corrnet.models.linear import Linear
from corrnet.settings import Settings

from helpers import one

SIZE = {"n_stimuli": 20, "n_trials": 10, "n_days": 3}


class Few(Linear):
    scenarios = tuple(
        s for s in Linear.scenarios if s.name in ("input drift", "Hebb alone", "input drift + Hebb")
    )


def study_of(make, n_mice=4):
    return corrnet.Study.from_responses({(f"m{seed}", "f"): make(seed) for seed in range(n_mice)})


@pytest.fixture(scope="module")
def plastic():
    study = study_of(
        lambda seed: corrnet.simulate(seed=seed, input_drift=0.55, hebbian_rate=0.25, **SIZE)
    )
    return corrnet.fit_models(study, [Few()], progress=False)


def test_a_known_mechanism_and_its_parameters_are_found(plastic):
    best = plastic.ranking.iloc[0]
    assert (best.scenario, best.plastic, plastic.conclusions) == (
        "input drift + Hebb",
        True,
        {"all": "plasticity"},
    )
    assert (best.input_drift, best.hebbian_rate) == pytest.approx((0.55, 0.25), abs=0.07)
    region = one(plastic.regions, scenario=best.scenario, parameter="hebbian_rate")
    assert 0.1 < region.low < best.hebbian_rate < region.high < 0.4
    assert not one(plastic.ranking, scenario="input drift").fits


def test_twins_share_a_class_and_a_score(plastic):
    hebb, frozen = (
        one(plastic.ranking, scenario=name) for name in ("Hebb alone", "frozen Hebb-shaped weights")
    )
    assert (hebb.score, hebb["class"], hebb.plastic) == (
        frozen.score,
        frozen["class"],
        not frozen.plastic,
    )


def test_drift_alone_is_not_called_plasticity():
    study = study_of(lambda seed: corrnet.simulate(seed=seed, input_drift=0.55, **SIZE))
    fit = corrnet.fit_models(study, [Few()], progress=False)
    assert fit.ranking.scenario[0] == "input drift"
    assert fit.conclusions["all"] != "plasticity"


def test_a_fit_saves_and_loads(plastic, tmp_path):
    plastic.save(tmp_path)
    pd.testing.assert_frame_equal(
        corrnet.Fit.load(tmp_path).ranking, plastic.ranking, check_dtype=False
    )
    assert (
        pd.read_csv(tmp_path / "ranking.csv").scenario.tolist() == plastic.ranking.scenario.tolist()
    )


def test_the_report_gains_the_ranking(plastic, tmp_path):
    study = corrnet.synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=12, days=[1, 2])
    analysis = corrnet.analyze(study, n_resamples=4, robustness=False, progress=False)
    page = corrnet.write_report(analysis, tmp_path, plastic).read_text(encoding="utf-8")
    assert "Which mechanism? Plasticity." in page
    assert "Hebb alone, or frozen Hebb-shaped weights" in page
    assert len(pd.read_csv(tmp_path / "figures/model_summaries.csv")) == len(plastic.summaries)


def test_the_measurement_is_matched(rng):
    responses = corrnet.simulate(input_drift=0.5, hebbian_rate=0.3, n_neurons=150)
    responses += 1.5 * rng.standard_normal(responses.shape) + 0.5 * rng.standard_normal(
        (4, 1, 34, 20)
    )
    [[target]] = targets_of(
        study_of(lambda _: responses, 1), Settings(center="median"), "all"
    ).values()
    parameters = {"input_drift": 0.5, "hebbian_rate": 0.3, "input_whitening": 0.8}
    simulated = target.simulate(Linear(), parameters, 0)
    for name, tolerance in zip(MATCHED, (0.03, 0.06, 0.01), strict=True):
        assert simulated[name] == pytest.approx(target.summaries[name], abs=tolerance)


def test_a_surface_recovers_a_quadratic_and_its_noise(rng):
    points = rng.uniform(-1, 1, (400, 2))
    truth = 1 + 2 * points[:, :1] ** 2 - points[:, 1:]
    surface = Surface.through(points, np.arange(400) % 4, rng.normal(truth, 0.1), np.zeros((4, 1)))
    assert abs(surface.at(points) - truth).max() < 0.05
    assert surface.errors.std() == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(True, True, True), (False, False, False)], "plasticity"),
        ([(True, True, True), (False, True, False)], "cannot be told apart"),
        ([(True, True, False), (False, False, False)], "no model fits"),
        ([(False, True, True), (True, False, True)], "no plasticity needed"),
    ],
)
def test_what_a_ranking_allows_to_be_said(rows, expected):
    ranking = pd.DataFrame(rows, columns=["plastic", "contender", "fits"])
    assert conclusion(ranking.assign(n_mice=6)) == expected
    assert conclusion(ranking.assign(n_mice=2)) == "undetermined"


@pytest.mark.parametrize("options", [{"days": [1]}, {"n_neurons": 3}])
def test_nothing_to_fit_gives_an_empty_ranking(options, tmp_path):
    fit = corrnet.fit_models(corrnet.synthetic.study(n_mice=1, **options), progress=False)
    fit.save(tmp_path)
    assert corrnet.Fit.load(tmp_path).ranking.empty


def test_an_unknown_model_names_the_choices():
    with pytest.raises(corrnet.InputError, match=r"expected one of.*linear"):
        corrnet.fit_models(corrnet.synthetic.study(), ["hopfield"])


def with_members(**members):
    return type("Mine", (Linear,), members)()


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (with_members(parameters=["input_drift"]), "expected a dict"),
        (with_members(parameters={}), "gives None for `input_drift`"),
        (with_members(parameters=Linear.parameters | {"input_drift": 0.5}), "its range"),
        (with_members(parameters=Linear.parameters | {"input_drift": (1, 0)}), "its range"),
        (with_members(scenarios=[corrnet.Scenario("a", ["period"], False)]), "Rename it"),
        (with_members(scenarios=[]), "at least one"),
        (["linear", "linear"], "same name"),
    ],
)
def test_a_faulty_model_is_refused_before_any_search(models, message, monkeypatch):
    monkeypatch.delattr("corrnet.fit.run.search_study")
    with pytest.raises(corrnet.InputError, match=message):
        corrnet.fit_models(corrnet.synthetic.study(), models)


def test_responses_are_not_a_study():
    with pytest.raises(corrnet.InputError, match="expected a Study"):
        corrnet.fit_models(corrnet.synthetic.responses(n_neurons=12))


def test_a_model_that_never_settles_is_ranked_as_not_fitting():
    model = with_members(scenarios=[corrnet.Scenario("wild", [], True, {"strength": 2})])
    study = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, n_neurons=20, days=[1, 2])
    fit = corrnet.fit_models(study, model, progress=False)
    assert fit.conclusions == {"all": "no model fits"} and fit.ranking.n_unstable[0] > 0
