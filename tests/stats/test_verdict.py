import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import corrnet
from corrnet.stats.controls import controlled_field
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.verdict import LEADS, MARGIN, TERMS, _terms, evidence_of, judge

import plain_correlogram as plain
import truths
from helpers import labelled, one


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("missing", [0, 0.25])
def test_a_mouses_evidence_agrees_with_the_plain_version(rng, missing):
    values = truths.hebb_under_gain(rng)[:2]
    values[rng.random(values.shape[:2]) < missing] = np.nan
    found = corrnet.cross_lag(labelled(values)).evidence.values[:, 0]
    main, reduced = (
        plain.covariances(each, rng, n_halvings=10, without_gain=True)[0]
        for each in (values, plain.without_modes(values))
    )
    for source in 0, 1:
        expected = [
            *plain.evidence(main, source).values(),
            *plain.evidence(reduced, source).values(),
        ]
        reverse = plain.evidence(main, 1 - source)
        expected[len(TERMS) - 1 :] = [(reverse["over_early"] + reverse["over_late"]) / 2]
        assert_allclose(found[source], expected, atol=0.03)


def random_covariances(rng, n_mice):
    """(mouse, with and without modes, interval, 4, 4), about a study's own truth."""
    common, ahead = rng.uniform(0.1, 0.4), rng.uniform(0, 0.4)
    r = np.array(
        [[1, common, 0.7, ahead], [0, 1, 0.5 * common, 0.6], [0, 0, 1, common], [0, 0, 0, 1]]
    )
    r = np.triu(r + np.triu(rng.normal(0, 0.02, (n_mice, 2, 3, 4, 4)), 1))
    r[:, 1, :, 0, 3] -= rng.choice([0, 0.2], p=[0.8, 0.2])
    spread = np.ones((n_mice, 2, 3, 4))
    spread[..., 3] = rng.lognormal(rng.choice([0, 0.05], 3), 0.02, (n_mice, 2, 3))
    return (r + np.triu(r, 1).swapaxes(-1, -2)) * spread[..., None] * spread[..., None, :]


def test_the_rule_is_the_plain_versions(rng):
    seen, stops = set(), set()
    for _ in range(250):
        covariances = random_covariances(rng, rng.integers(3, 11))
        terms = _terms(covariances, 0)
        reverse = np.full((*terms[:, 0].shape[:2], 1), -1)  # the plain version has no such step
        found = judge(np.concatenate([terms[:, 0], terms[:, 1, :, :3], reverse], axis=-1))
        assert found.verdict == plain.verdict(covariances)
        seen.add(found.verdict.item())
        stops.add(found.stopped_by.item())
    assert len(seen) == 4 and {"growth", "noise modes", "one interval", "lead"} <= stops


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


def test_a_lone_interval_is_charged_its_mean_growth(rng):
    evidence = rng.normal(0.15, 0.005, (4, 1, len(TERMS)))
    evidence[:, 0, TERMS.index("growth")] = [0.01, 0.05, 0.11, 0.15]  # its lower end is negative
    evidence[..., TERMS.index("reverse_lead")] = -0.1
    assert judge(evidence).stopped_by == "growth"
    staggered = np.full((6, 2, len(TERMS)), np.nan)  # half of the mice had an earlier day
    staggered[:3, 0], staggered[3:, 1] = evidence[[0, 2, 3], 0], evidence[1:, 0]
    assert judge(staggered).stopped_by == "growth"
    assert judge(evidence.repeat(3, axis=1)).verdict == "directional"


def test_the_table_gives_the_deciding_numbers_and_allows_for_periods_and_groups():
    fields = {
        (f"m{n}", "f"): corrnet.synthetic.responses(seed=n, n_neurons=60, pull=0) for n in range(6)
    }
    study = corrnet.Study.from_responses(fields, groups={f"m{n}": "ab"[n % 2] for n in range(6)})
    options = {"robustness": False, "n_resamples": 2, "n_halvings": 2, "progress": False}
    analysis = corrnet.analyze(study, periods={"before": (1, 3), "after": (3, 7)}, **options)
    where = {"period": "after", "direction": "signal_to_noise"}
    row = one(analysis.tables["verdicts"], group="a", **where)
    own = analysis.tables["evidence"].query("period == 'after' and direction == 'signal_to_noise'")
    assert set(own["interval"]) == {1, 2}
    forward = own.groupby("mouse")["forward"].mean()[["m0", "m2", "m4"]]
    low, high = stats.ttest_1samp(forward, 0).confidence_interval(1 - 0.05 / 6)
    assert (row.forward_low, row.forward_high, row.rules_out) == pytest.approx((low, high, high))
    assert (row.verdict, row.stopped_by) == ("none", "forward")
    assert set(analysis.tables["correlogram"].query("group == 'b'")["mouse"]) == {"m1", "m3", "m5"}


def test_small_fields_do_not_fake_a_lead(rng):
    leads = []
    for _ in range(3):
        values = truths.drift(rng)[:, :, :8]
        fields = [FieldSums(controlled_field(labelled(cells))) for cells in np.split(values, 6, 1)]
        evidence = evidence_of(fields, [(field, day) for field in range(6) for day in range(3)])
        leads.append(evidence[..., [TERMS.index(name) for name in LEADS]])
    assert np.mean(leads) < MARGIN


@pytest.mark.parametrize(("reverse", "expected"), [(-0.05, "directional"), (0.05, "asymmetric")])
def test_a_lead_in_both_directions_is_none_in_either(rng, reverse, expected):
    evidence = rng.normal(0.15, 0.005, (6, 3, len(TERMS)))
    evidence[..., [TERMS.index("growth"), TERMS.index("reverse_lead")]] = 0, reverse
    assert judge(evidence).verdict == expected


@pytest.mark.parametrize("part", [{"direction": 0}, {"direction": [1, 0]}, {"interval": 0}])
def test_a_part_of_a_result_is_refused(part):
    result = corrnet.cross_lag(corrnet.synthetic.responses(n_neurons=20))
    with pytest.raises(corrnet.InputError, match="both directions"):
        corrnet.verdict([result.isel(part)] * 3)
