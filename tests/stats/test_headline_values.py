"""The non-negative slope and the lags of volatility, against plain calculations."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import corrnet
from corrnet.settings import EDGES
from corrnet.stats._pair_table import PairTable
from corrnet.stats.stability import slopes

import reference


def test_the_nonnegative_slope_is_that_of_the_pairs_from_zero_up(rng):
    predictor, now, fresh = rng.uniform(-0.3, 0.8, (3, 2000))
    columns = np.array([predictor, now, (now * np.abs(predictor) + fresh) / 2])
    result = PairTable(columns, EDGES, [slopes]).estimate()
    _, expected = reference.stability(*columns[:, predictor >= 0])
    assert result["nonnegative_stability_slope"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("max_lag", [1, 2, 3])
def test_volatility_compares_all_days_up_to_the_lag_in_sessions(max_lag):
    days = [1, 3, 4, 10]
    responses = corrnet.synthetic.responses(n_neurons=20, days=days, lost=0)
    noise = corrnet.noise_correlation(responses, resampling="none")
    pairs = reference.upper(noise.values)
    expected = {
        (days[first], days[second], second - first): stats.spearmanr(*pairs[[first, second]])[0]
        for first, second in combinations(range(len(days)), 2)
        if second - first <= max_lag
    }
    table = corrnet.volatility(noise, max_lag=max_lag).to_dataframe()
    found = table.set_index(["day", "next_day", "lag"])["spearman"].to_dict()
    assert found == pytest.approx(expected, abs=1e-6)
