"""The objective and the search, on a toy circuit whose correlogram is a formula."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from corrnet.fit.background import PART_OF, Background, fitted_values
from corrnet.fit.inputs import RecordedField
from corrnet.fit.objective import Objective, Surface, flattened
from corrnet.fit.recording import Recording
from corrnet.fit.search import Search
from corrnet.fit.simulation import Simulation
from corrnet.models.interface import Scenario, UnstableError
from corrnet.settings import Settings

LAGS = np.arange(4)
NOISE_SD, WHITENING = 0.05, 0.6
RANGES = {"persistence": (0.3, 0.9), "lead": (0, 0.3), "input_whitening": (0, 1.3)}
LOW, HIGH = np.array(list(RANGES.values())).T


def circuit(persistence, lead, input_whitening=WHITENING, lags=LAGS):
    """SC and NC fade by `persistence` in each update, and SC foretells later NC by `lead`."""
    fading = persistence**lags
    entries = [fading, fading, 0.4 * fading + lead * (lags > 0), 0.4 * fading]
    log_widths = np.array([input_whitening - WHITENING, np.log(NOISE_SD)])
    return Simulation(None, None, np.pad(entries, ((0, 0), (0, 1))), log_widths)


def recorded(correlogram, noise_sd=NOISE_SD):
    """Six mice that scatter around this correlogram, and have exactly it as their mean."""
    scatter = np.random.default_rng(0).normal(0, 0.02, (*correlogram.shape, 3))
    mice = correlogram[..., None] + np.concatenate([scatter, -scatter], axis=-1)
    measurement = SimpleNamespace(intervals=[], misses=lambda _: pd.Series([0.0]))
    fields = [RecordedField(("mouse", "field"), (), 1, measurement)]
    lags = np.arange(correlogram.shape[1] - 1)
    return Recording("all", "directional", 1, lags, list("abcdef"), mice, noise_sd, None, fields)


def in_units(points):
    return LOW + points * (HIGH - LOW)


@pytest.fixture(scope="module")
def surface():
    points = np.array(list(product(np.linspace(0, 1, 5), repeat=3)))
    return Surface(points, np.array([flattened(circuit(*in_units(point))) for point in points]))


@pytest.mark.parametrize(
    ("persistence", "lead", "noise_sd"),
    [
        (0.7, 0.1, NOISE_SD),
        (0.95, -0.05, NOISE_SD),  # beyond both ranges
        (0.7, 0.1, 2 * NOISE_SD),  # the circuit's NC is too narrow
        (0.7, 0.1, NOISE_SD / 2),  # and too wide
    ],
)
def test_without_a_background_the_objective_agrees_with_scipy(
    surface, rng, persistence, lead, noise_sd
):
    recording = recorded(circuit(persistence, lead).correlogram, noise_sd)
    errors = np.hypot(recording.values.std(axis=0, ddof=1) / np.sqrt(6), 0.01)

    def residuals(parameters):
        run = circuit(*parameters)
        widths = (run.log_widths - [0, np.log(noise_sd)]) / 0.05
        most = np.array([4, 2.5 if noise_sd < NOISE_SD else 16])
        misfits = (fitted_values(run.correlogram) - recording.values.mean(axis=0)) / errors
        return np.r_[misfits, widths / np.sqrt(1 + widths**2 / most)]

    plain = least_squares(residuals, (LOW + HIGH) / 2, bounds=(LOW, HIGH))
    found = Objective(surface, recording, rng).search().take(0)
    assert not found.present.any()
    assert in_units(found.circuit) == pytest.approx(plain.x, abs=0.005)
    assert found.scores == pytest.approx(2 * plain.cost + 2 * 2.5, rel=0.03)


def test_the_objective_finds_a_known_background(surface, rng):
    daily = Background(0, 0, 0, 0, 0, 0, 0.3, 0.5, -0.4)
    correlogram = daily.apply(circuit(0.7, 0.2).correlogram, LAGS)
    best = Objective(surface, recorded(correlogram, NOISE_SD / 0.5**0.5), rng).search().best
    assert set(PART_OF[best.present]) == {"daily"}
    assert best.background == pytest.approx(daily, abs=0.02)
    assert in_units(best.circuit) == pytest.approx([0.7, 0.2, WHITENING], abs=0.02)
    assert best.scores == pytest.approx(5 * 2.5, abs=0.2)


def test_the_objective_invents_no_background_and_no_lead(surface, rng):
    best = Objective(surface, recorded(circuit(0.7, 0).correlogram), rng).search().best
    assert not best.present.any()
    assert in_units(best.circuit) == pytest.approx([0.7, 0, WHITENING], abs=0.005)


def test_draws_scatter_by_the_standard_error(surface, rng):
    recording = recorded(circuit(0.7, 0.15).correlogram)
    objective = Objective(surface, recording, rng)
    without_background = objective.search().take(np.array([0]))
    draws = in_units(objective.draws(without_background, recording.variance, 400).circuit)
    # The values are nearly linear in both parameters, so this is weighted linear regression.
    nudged = [fitted_values(circuit(*at).correlogram) for at in ((0.701, 0.15), (0.7, 0.151))]
    slopes = (nudged - recording.mean) / 0.001
    errors = np.sqrt(np.diag(np.linalg.inv(slopes / recording.variance @ slopes.T)))
    assert draws[:, :2].mean(axis=0) == pytest.approx([0.7, 0.15], abs=0.005)
    assert draws[:, :2].std(axis=0) == pytest.approx(errors, rel=0.15)


@pytest.fixture
def search_of(monkeypatch):
    """Make searches whose simulations are the toy circuit, with a little noise."""

    def simulate(model, field, lags, parameters, rng):
        if parameters["persistence"] > model.stable_below:
            raise UnstableError("No steady state.")
        run = circuit(**parameters, lags=lags)
        run.correlogram[:, 1:-1] += rng.normal(0, 0.003, (4, len(lags) - 1))
        return run

    def make(truth, free=("persistence", "lead"), stable_below=1, **fixed):
        model = SimpleNamespace(parameters=RANGES, stable_below=stable_below)
        scenario = Scenario("toy", free, False, fixed)
        return Search(model, scenario, recorded(truth.correlogram), Settings())

    monkeypatch.setattr("corrnet.fit.search.simulate", simulate)
    return make


@pytest.mark.parametrize(("persistence", "lead"), [(0.75, 0.2), (0.5, 0)])
def test_a_search_finds_the_truth_and_invents_no_lead(search_of, persistence, lead):
    search = search_of(circuit(persistence, lead))
    best = search.run().best
    assert search.parameters(best.circuit) == pytest.approx(
        [persistence, lead, WHITENING], abs=0.015
    )
    assert not best.present.any() and best.scores == pytest.approx(2 * 2.5, abs=1)


def test_a_scenario_without_a_lead_misfits_only_where_there_is_one(search_of):
    null, leading = (
        search_of(circuit(0.7, lead), ["persistence"], lead=0).run().best for lead in (0, 0.2)
    )
    assert null.scores == pytest.approx(2.5, abs=1)
    assert leading.scores > 100


def test_a_search_counts_unstable_runs_and_goes_on(search_of):
    search = search_of(circuit(0.5, 0.2), stable_below=0.7)
    found = search.parameters(search.run().best.circuit)
    assert found == pytest.approx([0.5, 0.2, WHITENING], abs=0.015)
    assert search.n_unstable > 0 and search.parameters(np.array(search.points))[:, 0].max() <= 0.7


def test_a_search_gives_nothing_if_no_run_is_stable(search_of):
    search = search_of(circuit(0.5, 0.2), stable_below=0)
    assert search.run() is None and search.n_unstable > 0


def test_a_search_runs_nothing_with_more_parameters_than_values(search_of):
    search = search_of(circuit(0.5, 0.2, lags=LAGS[:1]))
    assert search.run() is None and not search.points
