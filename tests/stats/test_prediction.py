import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import corrnet
from corrnet._kernels.binned import bootstrap_counts, shuffled_labels
from corrnet._kernels.pairs import complete
from corrnet.settings import EDGES
from corrnet.stats import _pair_table
from corrnet.stats._pair_table import PairTable
from corrnet.stats.published import BOTH

import reference

pytestmark = pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")


def pairs(rng, n, decimals=9, dtype=np.float64):
    predictor, now, fresh = rng.uniform(-0.3, 0.8, (3, n))
    later = (now * (0.3 + predictor) + fresh) / 2
    return np.round([predictor, now, later], decimals).astype(dtype)


def assert_as_reference(result, columns):
    columns = [column.astype(float) for column in columns]
    spearman, slope = reference.stability(*columns)
    assert_allclose(result["prediction_index"], reference.prediction_index(*columns), atol=1e-6)
    assert_allclose(result["spearman"], spearman, atol=1e-6)
    assert_allclose(result["stability_slope"], slope, atol=1e-6)


def replicate(result, index):
    return {name: values[index] for name, values in result.items()}


@given(
    st.integers(0, 3000),
    st.sampled_from([1, 2, 9]),  # few decimals give ties, negative zeros and values on edges
    st.sampled_from([np.float32, np.float64]),
    st.integers(0, 1000),
)
def test_estimates_agree_with_the_reference(n, decimals, dtype, seed):
    columns = pairs(np.random.default_rng(seed), n, decimals, dtype)
    assert_as_reference(PairTable(columns, EDGES, BOTH).estimate(), columns)


@pytest.mark.parametrize("decimals", [1, 9])
def test_each_replicate_equals_the_reference_on_the_same_draw(rng, decimals):
    columns = pairs(rng, 2500, decimals)
    table = PairTable(columns, EDGES, BOTH)
    counts = bootstrap_counts(2500, np.random.default_rng(1))
    bootstraps = table.bootstrap(16, np.random.default_rng(1))
    labels = shuffled_labels(np.bincount(table.labels), np.random.default_rng(1))
    shuffles = table.shuffle(16, np.random.default_rng(1))
    units = rng.integers(18, size=2500)
    left_out = table.jackknife(units, 18)
    for lane in (0, 7, 15):
        assert_as_reference(replicate(bootstraps, lane), columns.repeat(counts[:, lane], axis=1))
        moved = np.empty(2500)
        moved[labels[:, lane].argsort()] = np.sort(columns[0])
        assert_as_reference(replicate(shuffles, lane), [moved, *columns[1:]])
        assert_as_reference(replicate(left_out, lane + 2), columns[:, units != lane + 2])


def test_bootstrap_counts_are_multinomial(rng):
    n = 1024 + 300 + 7
    counts = np.hstack([bootstrap_counts(n, rng) for _ in range(40)])
    assert (counts.sum(axis=0) == n).all()
    assert stats.chisquare(counts.sum(axis=1)).pvalue > 0.001
    shares = np.bincount(counts.ravel())[:5] / counts.size
    assert_allclose(shares, stats.binom.pmf(range(5), n, 1 / n), atol=0.002)


def test_shuffles_are_uniform_over_arrangements(rng):
    labels = np.hstack([shuffled_labels(np.array([2, 0, 1, 1]), rng) for _ in range(300)])
    arrangements, counts = np.unique(labels, axis=1, return_counts=True)
    assert_array_equal(np.sort(arrangements.T), [[0, 0, 2, 3]] * 12)
    assert stats.chisquare(counts).pvalue > 0.001


def test_bootstrapped_slopes_spread_as_the_references_do(rng):
    columns = pairs(rng, 2000)
    ours = PairTable(columns, EDGES, BOTH).bootstrap(400, rng)["stability_slope"]
    assert stats.ks_2samp(ours, reference.bootstrapped_slopes(*columns, 200, rng)).pvalue > 0.001


def test_a_known_effect_is_measured_and_its_shuffle_is_null(rng):
    predictor, now = rng.uniform(-1, 1, (2, 100_000))
    table = PairTable([predictor, now, now + 0.1 * predictor], EDGES, BOTH)
    assert_allclose(table.estimate()["prediction_index"], 0.1 * (0.8 + 0.5), atol=0.005)
    assert_allclose(table.shuffle(32, rng)["prediction_index"].mean(axis=0), 0, atol=0.003)


def test_quantile_bins_hold_equal_shares(rng):
    assert_array_equal(np.bincount(PairTable(pairs(rng, 1000) ** 3, 4, BOTH).labels), [250] * 4)


@pytest.fixture(scope="module")
def both():
    responses = corrnet.synthetic.responses(n_neurons=70, days=[1, 3, 10])
    return corrnet.correlations(responses, n_resamples=10)


def test_intervals_use_the_pairs_of_both_days(both):
    signal, noise = (reference.upper(both[name].values) for name in ("signal", "noise"))
    columns = np.array([signal[1], noise[1], noise[2]])
    columns = columns[:, np.isfinite(columns).all(axis=0)]
    index = corrnet.prediction_index(both.signal, both.noise)
    result = corrnet.stability(both.signal, both.noise, n_resamples=20).isel(interval=1)
    named = {"prediction_index": index[1], "spearman": result.spearman}
    assert_as_reference(named | {"stability_slope": result.slope}, columns)
    assert index.gap.values.tolist() == [2, 7]
    assert index.n_pairs[1] == columns.shape[1] < signal.shape[1]
    lagged = stats.spearmanr(noise[0], noise[2], nan_policy="omit").statistic
    assert corrnet.volatility(both.noise).sel(interval="day 1 to 10") == pytest.approx(lagged)


def test_neurons_are_matched_by_id_not_position(both, rng):
    order = rng.permutation(70)
    scrambled = both.signal.isel(neuron_i=order, neuron_j=order, day=[2, 0, 1])
    expected = corrnet.prediction_index(both.signal, both.noise)
    assert corrnet.prediction_index(scrambled, both.noise).equals(expected)


def test_one_day_or_other_neurons_name_the_cause(both):
    with pytest.raises(corrnet.InputError, match="found one day"):
        corrnet.stability(both.signal[:1], both.noise[:1])
    with pytest.raises(corrnet.InputError, match="differ in `neuron_i`"):
        corrnet.prediction_index(both.signal[:, 1:, 1:], both.noise)


def test_a_large_table_is_shuffled_to_the_same_result(rng, monkeypatch):
    table = PairTable(pairs(rng, 2500, 2, np.float32), EDGES, BOTH)
    expected = table.shuffle(5, np.random.default_rng(1))
    monkeypatch.setattr(_pair_table, "MANY_PAIRS", 100)
    monkeypatch.delattr("corrnet.stats.stability.replicated_spearman")
    for name, values in table.shuffle(5, np.random.default_rng(1)).items():
        assert_allclose(values, expected[name], atol=1e-12)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=5), st.sampled_from([0, 0.2, 1]))
def test_joined_parts_hold_the_pairs_with_every_value(sizes, missing):
    rng = np.random.default_rng(sizes)
    parts = [np.where(rng.random((3, n)) < missing, np.nan, rng.random((3, n))) for n in sizes]
    expected = [part[:, np.isfinite(part).all(axis=0)] for part in parts]
    columns, kept = complete(iter(parts), sum(sizes))
    assert_array_equal(columns, np.hstack(expected))
    assert kept.tolist() == [part.shape[1] for part in expected]
