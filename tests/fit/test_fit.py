import numpy as np
import pandas as pd
import pytest

import corrnet
from corrnet.fit.comparison import conclusion, ingredients, rank
from corrnet.fit.recording import mouse_tables, shared_recordings
from corrnet.fit.run import assemble_fit
from corrnet.models.linear import Linear
from corrnet.settings import Settings

from helpers import EASY, labelled, one

SIZE = {"n_stimuli": 20, "n_trials": 10, "n_days": 3}
QUICK = {"n_resamples": 4, "n_halvings": 3, "progress": False}


class Few(Linear):
    scenarios = tuple(
        s for s in Linear.scenarios if s.name in ("input drift", "Hebb alone", "input drift + Hebb")
    )


class Drifting(Linear):
    scenarios = Linear.scenarios[:1]


def study_of(make, n_mice=4):
    return corrnet.Study.from_responses({(f"m{seed}", "f"): make(seed) for seed in range(n_mice)})


@pytest.fixture(scope="module")
def plastic_study():
    return study_of(
        lambda seed: corrnet.simulate(seed=seed, input_drift=0.55, hebbian_rate=0.25, **SIZE), 6
    )


@pytest.fixture(scope="module")
def plastic(plastic_study):
    return corrnet.fit_models(plastic_study, [Few()], **QUICK)


def test_a_known_mechanism_and_its_parameters_are_found(plastic):
    best = plastic.ranking.iloc[0]
    assert (best.scenario, best.plastic, plastic.conclusions) == (
        "input drift + Hebb",
        True,
        {"all": "plasticity"},
    )
    assert (best.input_drift, best.hebbian_rate) == pytest.approx((0.55, 0.25), abs=0.07)
    region = one(plastic.regions, scenario=best.scenario, parameter="hebbian_rate")
    assert 0.1 < region.low < 0.25 < region.high < 0.5
    assert (1 - region.best) ** region.half_life == pytest.approx(0.5)
    rival = one(plastic.ranking, scenario="input drift")
    assert not rival.fits and "asymmetry" in rival.misses
    assert dict(plastic.ingredients[["ingredient", "status"]].values) == {
        "input drift": "needed",
        "network drift": "not tested",
        "learning": "needed",
    }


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
    fit = corrnet.fit_models(study, [Few()], **QUICK)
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


def test_the_report_gains_the_ranking(plastic_study, plastic, tmp_path):
    analysis = corrnet.analyze(plastic_study, robustness=False, **QUICK)
    page = corrnet.write_report(analysis, tmp_path, plastic).read_text(encoding="utf-8")
    assert "Which mechanism? Plasticity." in page
    assert "Hebb alone, or frozen Hebb-shaped weights" in page
    assert (tmp_path / "figures/model_correlogram.png").is_file()


def test_what_is_new_each_day_is_found_on_the_analysis_own_correlogram():
    def make(seed):
        lasting = corrnet.simulate(seed=seed, input_drift=0.4, n_neurons=150, **SIZE)
        daily = np.random.default_rng(seed).standard_normal((*lasting.shape[:3], 1))
        return (lasting + 1.5 * daily).assign_coords(day=[0, 7, 14])

    study = study_of(make)
    fit = corrnet.fit_models(study, Drifting(), **QUICK)
    analysis = corrnet.analyze(study, robustness=False, **QUICK)
    assert fit.ranking.fits[0] and "daily" in fit.ranking.background_parts[0]
    assert one(fit.shares, measure="signal", part="daily").best > 0.3
    assert one(fit.shares, measure="noise", part="daily").best < 0.1
    region = one(fit.regions, parameter="input_drift")
    assert region.half_life == pytest.approx(7 * 2 * np.log(2) / region.best**2)
    assert fit.ranking.verdict[0] == analysis.verdicts["signal_to_noise"]
    both = fit.tables["recorded_curves"].merge(
        analysis.tables["correlogram"], on=["mouse", "measure", "shift"]
    )
    assert len(both) == 4 * 9  # the fit averages the pairs of days, and the analysis pools them
    assert both.correlation_x.values == pytest.approx(both.correlation_y, abs=0.005)
    index = one(
        analysis.tests,
        statistic="prediction_index",
        direction="signal_to_noise",
        bin="all",
        period="all",
        unit="mouse",
        against="zero",
    )
    assert one(fit.summaries, summary="index, signal_to_noise").data == pytest.approx(
        index.estimate
    )


def test_a_correlogram_that_rises_with_the_lag_fits_no_model():
    def alternating(seed):
        days = corrnet.simulate(seed=seed, input_drift=0.8, n_days=2, n_trials=20, n_stimuli=20)
        return labelled(np.concatenate([days[..., :10], days[..., 10:]]))

    fit = corrnet.fit_models(study_of(alternating), Few(), fit_effort=0.5, **QUICK)
    assert fit.conclusions == {"all": "no model fits"} and fit.ingredients.empty
    assert "fall of SC, lag 1 to 2" in fit.ranking.misses[0]


@pytest.mark.parametrize("noise_only", [False, True])
def test_undetermined_data_are_not_ranked(noise_only, rng, tmp_path, monkeypatch):
    monkeypatch.delattr("corrnet.fit.recording.fields_of")  # no model will run on them
    if noise_only:
        study = study_of(lambda _: labelled(rng.standard_normal((3, 40, 10, 10))))
    else:
        study = study_of(lambda seed: corrnet.simulate(seed=seed, n_neurons=40, **SIZE), 2)
    fit = corrnet.fit_models(study, **QUICK)
    fit.save(tmp_path)
    assert corrnet.Fit.load(tmp_path).conclusions == {"all": "undetermined"}
    assert fit.ranking.score.isna().all() and not fit.ranking.n_simulations.any()


def test_recordings_are_shared_only_under_the_same_key():
    settings = Settings(center="mean", n_resamples=2, n_halvings=2)

    def shared(key, n_mice):
        study = corrnet.synthetic.study(n_mice=n_mice, fields_per_mouse=1, n_neurons=20)
        mice = (mouse_tables(own, settings) for own in study.mice.values())
        return study, *shared_recordings(key, study, mice, settings)

    assert shared("first", 1)[1] is shared("first", 1)[1]
    study, _, fields = shared("second", 2)
    assert len(fields) == 2
    brought = assemble_fit([{"fields": fields}] * 2, study, settings)
    assert brought.origin == assemble_fit([], study, settings).origin


def test_two_days_never_get_as_many_parameters_as_values():
    study = corrnet.synthetic.study(n_mice=4, fields_per_mouse=1, n_neurons=60, days=[1, 2], **EASY)
    wide = corrnet.Scenario("wide", list(Linear.parameters)[:5], True)
    model = with_members(scenarios=[Linear.scenarios[0], wide])
    ranking = corrnet.fit_models(study, model, fit_effort=0.5, **QUICK).ranking
    assert ranking.n_parameters[0] < 5 and ranking.n_simulations[1] == 0


def test_periods_uneven_days_and_missing_days_are_fitted():
    def make(seed):
        days = corrnet.simulate(seed=seed, input_drift=0.5, n_neurons=80, **SIZE | {"n_days": 8})
        return days.sel(day=[0, 1, 2, 4, 5, 6, 7] if seed else [0, 1, 2, 5, 6])

    periods = {"early": (0, 4), "late": (5, 7)}
    fit = corrnet.fit_models(study_of(make), Drifting(), periods=periods, fit_effort=0.5, **QUICK)
    assert fit.ranking.period.tolist() == ["early", "late"] and fit.ranking.fits.all()
    assert fit.tables["curves"].groupby("period")["shift"].max().tolist() == [4, 2]
    assert fit.ranking.input_drift.values == pytest.approx(0.5, abs=0.12)


def test_pooled_gaps_count_each_session_as_one_update():
    def make(seed):
        days = corrnet.simulate(seed=seed, input_drift=0.5, n_neurons=80, **SIZE)
        return days.assign_coords(day=[0, 2 + seed, 5 + 3 * seed])

    free = ["input_drift", "strength"]
    model = with_members(
        parameters=Linear.parameters | {"strength": (0.85, 0.85)},
        scenarios=[corrnet.Scenario("pinned", free, False)],
    )
    fit = corrnet.fit_models(study_of(make), model, pool_gaps=True, fit_effort=0.5, **QUICK)
    best = fit.ranking.iloc[0]
    region = one(fit.regions, parameter="input_drift")  # wide: a fixed part can stand in for it
    assert region.low < 0.5 < region.high and best.fits and best.strength == 0.85
    assert fit.tables["recorded_curves"].query("measure == 'signal'").value_counts(
        "shift"
    ).tolist() == [4, 4]
    assert "strength" not in set(fit.regions.parameter)
    assert "index, signal_to_noise" in set(fit.summaries.summary)


def ranked(*rows, verdict="directional"):
    """From (plastic, its drifts, score, fits) rows, with mice that agree on each score."""
    drifts = ["input_drift", "network_drift"]
    table = pd.DataFrame(rows, columns=["plastic", "has", "score", "fits"])
    return rank(
        table.assign(
            scenario=list("abcdef")[: len(rows)],
            lacks=[[name for name in drifts if name not in has] for has in table["has"]],
            mouse_scores=[score * np.linspace(0.9, 1.1, 6) for score in table["score"]],
            verdict=verdict,
            n_mice=6,
        )
    )


@pytest.mark.parametrize(
    ("rows", "verdict", "expected"),
    [
        ([(True, [], 10, True), (False, [], 30, False)], "directional", "plasticity"),
        (
            [(True, [], 10, True), (False, [], 30, False)],
            "asymmetric",
            "plasticity or a fading disturbance",
        ),
        ([(True, [], 10, True), (False, [], 30, False)], "coupled", "cannot be told apart"),
        ([(True, [], 10, True), (False, [], 30, False)], "none", "cannot be told apart"),
        ([(True, [], 10, True), (False, [], 15, False)], "directional", "cannot be told apart"),
        ([(True, [], 10, True)], "directional", "cannot be told apart"),
        ([(True, [], 40, False), (False, [], 90, False)], "directional", "no model fits"),
        ([(False, [], 10, True), (True, [], 20, True)], "directional", "no plasticity needed"),
    ],
)
def test_what_a_ranking_allows_to_be_said(rows, verdict, expected):
    assert conclusion(ranked(*rows, verdict=verdict)) == expected


def test_ingredients_are_needed_allowed_or_ruled_out():
    rows = (True, ["input_drift"], 10, True), (False, ["network_drift"], 40, False)
    assert [status for _, status in ingredients(ranked(*rows))] == ["needed", "ruled out", "needed"]
    assert dict(ingredients(ranked(*rows, verdict="coupled")))["learning"] == "allowed"
    close = ranked(*rows, (False, ["input_drift", "network_drift"], 12, True))
    assert [status for _, status in ingredients(close)] == ["needed", "allowed", "allowed"]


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
    study = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, n_neurons=60, days=[1, 2], **EASY)
    fit = corrnet.fit_models(study, model, progress=False)
    assert fit.conclusions == {"all": "no model fits"} and fit.ranking.n_unstable[0] > 0
