import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares

from corrnet.fit.background import CHOICES, RANGES, Background, fitted_values, names_of
from corrnet.fit.inputs import RecordedField
from corrnet.fit.objective import Surface, solve
from corrnet.fit.simulation import simulate
from corrnet.models.linear import Linear

LAGS = np.arange(3)
REVERSIBLE = np.array([[1, 0.7, 0.5, 0], [1, 0.8, 0.6, 0], [0.5, 0.4, 0.3, 0], [0.5, 0.4, 0.3, 0]])


def backgrounds(rng):
    return Background(*rng.uniform(*RANGES.T) * rng.choice(CHOICES))


def correlogram_of(pairs):
    """Of (day, measure, pair), from the first day."""
    r = np.corrcoef(pairs.reshape(6, -1)).reshape(3, 2, 3, 2)[0]
    return r[[0, 1, 0, 1], :, [0, 1, 1, 0]]


def test_the_background_equals_mixing_the_pairs_themselves(rng):
    def standard(pairs):
        return pairs / pairs.std(axis=-1, keepdims=True)

    def mixed(pairs, shares, alignment, n_days):
        other = rng.multivariate_normal([0, 0], [[1, alignment], [alignment, 1]], (n_days, size))
        shares = np.array(shares)[:, None]
        return np.sqrt(1 - shares) * pairs + np.sqrt(shares) * other.swapaxes(1, 2)

    size = 200_000
    path, outside = rng.standard_normal((2, 4, size))
    for day in 1, 2, 3:
        path[day] = 0.8 * path[day - 1] + 0.6 * path[day]
        outside[day] = 0.6 * outside[day - 1] + 0.8 * outside[day]
    pairs = np.stack([path[1:], path[:-1]], axis=1)  # NC is the day before's SC
    circuit = np.pad(correlogram_of(pairs), ((0, 0), (0, 1)))
    own = pairs[0].copy()
    pairs[:, 1] = np.sqrt(0.7) * pairs[:, 1] + np.sqrt(0.3) * outside[:3]
    pairs = mixed(pairs, [0.2, 0.4], 0.5, 1)
    pairs[:, 1] = standard(0.25 * pairs[:, 0] + 0.75 * pairs[:, 1])
    pairs = mixed(pairs, [0.1, 0.3], -0.4, 3)
    background = Background(0.3, 0.6, 0.2, 0.4, 0.5, 0.25, 0.1, 0.3, -0.4)
    found = background.apply(circuit, LAGS)
    assert found[:, :3] == pytest.approx(correlogram_of(pairs), abs=0.008)
    weights = np.linalg.lstsq(own.T, pairs[0].T)[0].T
    assert background.weights(circuit, LAGS) == pytest.approx(weights, abs=0.008)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_no_background_fakes_an_arrow_a_trend_or_a_rise(seed):
    background = backgrounds(np.random.default_rng(seed))
    values = fitted_values(background.apply(REVERSIBLE, LAGS))
    for name, value in zip(names_of(LAGS), values, strict=True):
        if name.startswith(("asymmetry", "change")):
            assert value == pytest.approx(0, abs=1e-12)
        elif name.startswith(("fall of SC,", "fall of NC,")):
            assert value > 0
    shares = background.shares(REVERSIBLE)
    for measure in "signal", "noise":
        assert sum(x for (own, _), x in shares.items() if own == measure) == pytest.approx(1)


def test_the_solver_agrees_with_scipy_at_and_within_the_bounds(rng):
    times, wanted = np.linspace(0, 4, 9), rng.uniform(0.2, 1.4, (6, 2))

    def curve(points):
        return 30 * points[..., :1] * np.exp(-points[..., 1:] * times)

    start = np.full((6, 2), 0.5)
    found, _ = solve(
        lambda x: curve(x) - curve(wanted)[:, None], start, np.zeros(1), np.ones(1), 25
    )
    for point, truth in zip(found, wanted, strict=True):
        plain = least_squares(lambda x, y=truth: curve(x) - curve(y), start[0], bounds=(0, 1))
        assert point == pytest.approx(plain.x, abs=1e-3)
    assert (found == 1).any() and (found < 1).all(axis=1).any()


def test_a_surface_sees_through_noise(rng):
    points = rng.random((150, 2))
    truth = np.column_stack([np.sin(2 * points[:, 0]), points[:, 1] ** 2])
    assert abs(Surface(points, rng.normal(truth, 0.05)).at(points) - truth).mean() < 0.012


class Sampled(Linear):
    def simulate(self, *arguments):
        return super().simulate(*arguments)


def run_of(model, **rates):
    modes = np.linalg.svd(np.random.default_rng(0).standard_normal((250, 34)), full_matrices=False)
    field = RecordedField((), (modes[0][:, :33], modes[1][:33], modes[2][:33]), 1, None)
    return simulate(model, field, LAGS, rates | {"input_whitening": 0}, np.random.default_rng(1))


@pytest.mark.parametrize("strength", [0.85, 0])
def test_a_model_run_on_trials_gives_the_exact_correlogram(strength):
    exact, sampled = (
        run_of(model, input_drift=0.6, hebbian_rate=0.3, strength=strength)
        for model in (Linear(), Sampled())
    )
    assert sampled.correlogram == pytest.approx(exact.correlogram, abs=0.04)
    if strength:
        assert not np.array_equal(sampled.correlogram, exact.correlogram)
        assert exact.correlogram[2, 1] > exact.correlogram[3, 1] + 0.1
        assert sampled.log_widths == pytest.approx(exact.log_widths, abs=0.1)
    else:
        assert not sampled.correlogram[1:].any()  # no network, so no NC


@pytest.mark.parametrize("input_drift", [0, 0.6])
@pytest.mark.parametrize(
    "background",
    [
        Background(*np.zeros(9)),
        Background(0, 0, 0.2, 0.4, 0.5, 0.25, 0, 0, 0),  # nothing new each day
        Background(0.3, 0.6, 0, 0, 0, 0, 0.1, 0.5, -0.4),  # more than the sampling error
    ],
)
def test_sampling_error_does_not_reach_the_predicted_pairs(background, input_drift, rng):
    def covariances(model):
        run = run_of(model, input_drift=input_drift, hebbian_rate=0.3)
        intervals = run.with_background(background, LAGS, [np.arange(250 * 249 // 2)] * 2, rng)
        return np.array([np.cov(pairs) for pairs in intervals])

    assert covariances(Sampled()) == pytest.approx(covariances(Linear()), abs=0.04)


def test_rounding_does_not_change_the_noise_of_the_predicted_pairs(rng):
    run = run_of(Linear(), input_drift=0.6, hebbian_rate=0.3)

    def pairs():
        background = Background(*rng.normal(1, 1e-13, 9) * [0, 0, 0, 0, 0, 0, 0.1, 0.3, 0.4])
        return next(run.with_background(background, LAGS, [np.arange(9)], np.random.default_rng(0)))

    assert np.ptp([pairs() for _ in range(20)], axis=0).max() < 1e-4


def test_the_solver_survives_slopes_that_dwarf_its_damping():
    def steep(points):
        return 1e12 * (points.sum(axis=-1, keepdims=True) - 0.5)

    found, _ = solve(steep, np.full((1, 2), 0.5), np.zeros(1), np.ones(1), 5)
    assert found.sum() == pytest.approx(0.5)
