import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd

from corrnet.stats.inference import effect_size

STUDIES = 400
EFFECTS = (0, 1, 5)


def coverage(effect, sizes, deviations=(1,), studies=STUDIES):
    rng = np.random.default_rng([effect, *sizes])
    pooled = np.sqrt(np.average(np.square(deviations), weights=np.subtract(sizes, 1)))
    designs = list(zip((effect * pooled, 0), deviations, sizes, strict=False))
    found = [effect_size(*(rng.normal(*each) for each in designs)) for _ in range(studies)]
    return np.mean([low < effect < high for _, low, high in found])


@pytest.mark.parametrize("n", [3, 4, 10, 100])
@pytest.mark.parametrize("effect", [-5, 0, 0.5, 2, 50])
def test_the_paired_interval_is_that_of_the_noncentral_t(n, effect):
    values = effect + stats.zscore(np.arange(n), ddof=1)
    size, *ends = effect_size(np.append(values, np.nan))
    tails = stats.nct.sf(effect * np.sqrt(n), n - 1, np.multiply(ends, np.sqrt(n)))
    assert tails == pytest.approx([0.025, 0.975], abs=0.001)
    assert size == pytest.approx(effect * (1 - 3 / (4 * n - 5)))


def test_two_groups_give_the_usual_g():
    groups = np.array([1.0, 4, 9]), np.array([0.0, 1, 1, 2, 3])
    expected, _ = effectsize_smd(*(x for g in groups for x in (g.mean(), g.std(ddof=1), len(g))))
    assert effect_size(*groups)[0] == pytest.approx(expected)


@pytest.mark.parametrize("n", [3, 10])
@pytest.mark.parametrize("effect", EFFECTS)
def test_the_paired_interval_covers(effect, n):
    assert coverage(effect, (n,)) == pytest.approx(0.95, abs=0.033)  # three standard errors


@pytest.mark.parametrize(
    ("sizes", "deviations"), [((3, 3), (1, 1)), ((3, 10), (4, 1)), ((3, 10), (1, 4))]
)
@pytest.mark.parametrize("effect", EFFECTS)
def test_the_interval_of_two_groups_covers(effect, sizes, deviations):
    assert 0.917 < coverage(effect, sizes, deviations) < 1
