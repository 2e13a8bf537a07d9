import numpy as np
import pytest
from known_truths import timeless
from numpy.testing import assert_allclose
from scipy import stats

import corrnet
from corrnet.stats.verdict import TERMS, evidence_from, judge

import plain_correlogram as plain
import truths
from helpers import EASY, labelled, one

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:plain_correlogram")


def test_a_mouses_evidence_equals_the_plain_versions(rng):
    values = truths.hebb_under_gain(rng)[:, :60].astype(float)
    values[rng.random(values.shape[:2]) < 0.25] = np.nan
    found, mouse = corrnet.cross_lag(timeless(values), n_halvings=5), plain.mouse(values)
    for source, evidence in enumerate(found.evidence):
        *pooled, _ = plain.evidence(plain.pooled(mouse[:, 0]), source).values()
        assert_allclose(evidence[0, :7], [*pooled, *plain.change(mouse[None], source)], atol=1e-4)
        growth = plain.evidence(mouse[:, 0], source)["growth"]
        assert_allclose(evidence.sel(term="growth"), growth, atol=1e-4)


def test_the_same_mice_are_usable_as_in_the_plain_version(rng):
    outcomes = []
    for size in np.geomspace(0.05, 1, 12):
        values = rng.normal(size=(3, 20, 8, 12)) + size * rng.normal(size=(20, 8, 1))
        values += min(2 * size, 0.7) * rng.normal(size=(20, 1, 1)) * rng.normal(size=(3, 1, 8, 12))
        outcomes.append(bool(corrnet.cross_lag(timeless(values), n_halvings=5).usable))
        assert outcomes[-1] == plain.usable([values])
    assert not outcomes[0] and outcomes[-1]


def random_mice(rng, n_mice, n_intervals):
    """Covariances (mouse, interval, lag, 4, 4), about a study's own truth."""
    common, ahead, behind = rng.uniform([0.1, 0, 0], [0.4, 0.4, 0.25])
    r = np.array([[1, common, 0.7, ahead], [0, 1, behind, 0.6], [0, 0, 1, common], [0, 0, 0, 1]])
    shape = n_mice, n_intervals, 2, 4
    r = np.triu(r + np.triu(rng.normal(0, 0.02, (*shape, 4)), 1))
    r[:, :, 0, 0, 3] += rng.choice([0, 0.1], n_intervals)
    r[:, :, 1, 0, 3] += rng.uniform(-0.1, 0.3)
    spread = np.ones(shape)
    spread[..., 3] = rng.lognormal(rng.choice([0, 0.05], (n_intervals, 1)), 0.02, shape[:-1])
    return (r + np.triu(r, 1).swapaxes(-1, -2)) * spread[..., None] * spread[..., None, :]


def test_the_rule_is_the_plain_versions(rng):
    stops = set()
    for _ in range(150):
        mice, source = random_mice(rng, rng.integers(3, 11), rng.integers(1, 4)), rng.random() < 0.2
        triples = np.stack([mice[:, :-1, 0], mice[:, 1:, 0], mice[:, :-1, 1]], 1).sum(axis=2)
        evidence = np.array(list(map(evidence_from, mice[:, :, 0], triples)))
        found = judge(evidence[:, int(source)])
        assert found.verdict == plain.verdict(mice, int(source))
        stops.add(found.stopped_by.item())
    assert stops == {"forward", "arrows", "growth", "one interval", "lead", "change", ""}


def test_intervals_are_students_and_widen_with_the_verdicts_that_are_given(rng):
    evidence = rng.normal(0.1, 0.05, (7, 3, len(TERMS)))
    evidence[0] = evidence[1, 0] = np.nan
    forward = np.nanmean(evidence[1:, :, 0], axis=1)
    for n_verdicts in 1, 6:
        found = judge(evidence, n_verdicts).estimates["forward"]
        expected = stats.ttest_1samp(forward, 0).confidence_interval(1 - 0.05 / n_verdicts)
        assert (found.low, found.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n_usable", "n_mice", "decided"), [(2, 2, False), (3, 7, False), (3, 6, True)]
)
def test_three_mice_and_half_must_be_usable(rng, n_usable, n_mice, decided):
    evidence = rng.normal(0, 0.01, (n_mice, 1, len(TERMS)))
    evidence[n_usable:] = np.nan
    assert judge(evidence).verdict == ("none" if decided else "undetermined")


def test_two_days_give_at_most_asymmetric(rng):
    days = [labelled(truths.hebb(rng, pull=0.3)) for _ in range(5)]
    for n_days, expected in (2, "asymmetric"), (4, "directional"):
        mice = [corrnet.cross_lag(each[:n_days], n_halvings=2) for each in days]
        assert corrnet.verdict(mice)["signal_to_noise"] == expected


def test_the_table_gives_the_deciding_numbers_and_allows_for_periods_and_groups():
    design = EASY | {"pull": 0, "n_neurons": 60}
    fields = {(f"m{n}", "f"): corrnet.synthetic.responses(seed=n, **design) for n in range(6)}
    study = corrnet.Study.from_responses(fields, groups={f"m{n}": "ab"[n % 2] for n in range(6)})
    options = {"robustness": False, "n_resamples": 2, "n_halvings": 2, "progress": False}
    analysis = corrnet.analyze(study, periods={"before": (1, 3), "after": (3, 7)}, **options)
    where = {"period": "after", "direction": "signal_to_noise"}
    row = one(analysis.tables["verdicts"], group="a", **where)
    own = analysis.tables["evidence"].query("period == 'after' and direction == 'signal_to_noise'")
    assert set(own["interval"]) == {1, 2}
    links = own.groupby("mouse")[["forward", "other_link"]].mean().loc[["m0", "m2", "m4"]]
    low, high = stats.ttest_1samp(links, 0).confidence_interval(1 - 0.05 / 6)
    expected = low[0], high[0], max(high)
    assert (row.forward_low, row.forward_high, row.rules_out) == pytest.approx(expected)
    assert (row.verdict, row.stopped_by) == ("none", "forward")
    assert set(analysis.tables["correlogram"].query("group == 'b'")["mouse"]) == {"m1", "m3", "m5"}


@pytest.mark.parametrize("part", [{"direction": 0}, {"direction": [1, 0]}, {"interval": 0}])
def test_a_part_of_a_result_is_refused(part):
    result = corrnet.cross_lag(corrnet.synthetic.responses(n_neurons=20))
    with pytest.raises(corrnet.InputError, match="both directions"):
        corrnet.verdict([result.isel(part)] * 3)
