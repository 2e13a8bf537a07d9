from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import corrnet
from corrnet._kernels.bins import bin_names
from corrnet._kernels.ranks import rank
from corrnet.papers.drawing import write_paper
from corrnet.papers.eppler import grids, scans
from corrnet.papers.eppler.agreement import agreeing_share, observe, region
from corrnet.papers.eppler.claims import data_claims, model_claims
from corrnet.papers.eppler.figures import draw_scenarios
from corrnet.papers.eppler.scans import FORWARD, _spearman, averaged, measure_updates
from corrnet.results.tables import combine, read_tables, write_tables
from corrnet.settings import EDGES, Settings
from corrnet.study import DIMS
from corrnet.workflow.keys import relevant

import reference
from helpers import EASY, one

RATES = {"input_drift": 0.6, "network_drift": 0.4, "hebbian_rate": 0.3}


def reference_updates(days):
    """Each update's (direction, index by bin + slope + the predictor's stability)."""
    measures = reference.signal_correlation, reference.noise_correlation
    with np.errstate(invalid="ignore"):
        pairs = np.array(
            [[reference.upper(m(day.astype(float))) for m in measures] for day in days]
        )
    for today, tomorrow in pairwise(pairs[..., np.isfinite(pairs).all(axis=(0, 1))]):
        yield [
            [
                *reference.prediction_index(today[predictor], today[target], tomorrow[target]),
                reference.stability(today[predictor], today[target], tomorrow[target])[1],
                stats.spearmanr(today[predictor], tomorrow[predictor]).statistic,
            ]
            for predictor, target in ((0, 1), (1, 0))
        ]


def test_a_network_gives_the_references_statistics():
    found = scans.run_network("linear", RATES, 3)
    expected = np.ma.masked_invalid([*reference_updates(scans.simulate_days("linear", RATES, 3))])
    by_bin = expected[..., :-2]
    np.testing.assert_allclose(found.index_by_bin, by_bin.mean(axis=0).filled(np.nan), atol=1e-4)
    np.testing.assert_allclose(found.prediction_index, by_bin.mean(axis=2).mean(axis=0), atol=1e-4)
    np.testing.assert_allclose(found.filled, by_bin.count(axis=0) / 3)
    np.testing.assert_allclose([found.slope, found.stability], expected.mean(0).T[-2:], atol=1e-4)


def test_a_silent_neuron_costs_only_its_own_pairs():
    days = [day[:80].copy() for day in scans.simulate_days("linear", RATES, 1)]
    days[0][3] = days[1][3] = 0
    (found,), (expected,) = measure_updates(days), reference_updates(days)
    both = np.column_stack([found.index_by_bin, found.slope, found.stability])
    np.testing.assert_allclose(both, expected, atol=1e-4)


def test_input_drift_leaves_nc_as_it_is_and_another_initialisation_does_not():
    # The inputs cancel from the residuals, so only other weights or noise can change NC.
    weak, strong, other = (
        scans.run_network("linear", {"input_drift": drift}, 1, part=part).stability
        for drift, part in ((0.2, 0), (1.6, 0), (0.2, 1))
    )
    assert weak[1] == pytest.approx(strong[1], abs=1e-5)
    assert weak[1] != pytest.approx(other[1], abs=1e-4)
    assert weak[0] > strong[0] + 0.3


def test_equal_values_share_a_rank_within_their_bin():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 300), np.float32).round(1)
    labels = rng.integers(3, size=300, dtype=np.uint8)
    found = _spearman(rank(x), rank(y), labels, np.bincount(labels)[:2])
    expected = [stats.spearmanr(x[labels == each], y[labels == each])[0] for each in (0, 1)]
    np.testing.assert_allclose(found, expected)


def test_the_nonnegative_slope_is_the_librarys():
    days = [day[:150] for day in scans.simulate_days("linear", RATES, 1)]
    both = corrnet.correlations(xr.DataArray(np.array(days), dims=DIMS), resampling="none")
    expected = corrnet.stability(both.signal, both.noise, n_resamples=0).nonnegative_slope.item()
    assert next(measure_updates(days)).nonnegative_slope[0] == pytest.approx(expected)


def test_an_unstable_point_is_recorded_and_the_scan_goes_on(monkeypatch, tmp_path):
    chosen = [
        grids.Point("strength", "a", strength=1),
        grids.Point("sparse", "a", connectivity=0.1),
    ]
    monkeypatch.setattr(scans, "points", lambda: chosen)
    monkeypatch.setattr(scans, "MIN_START_UPDATES", 1)
    write_tables(scans.run_part("quick", 0, 0), tmp_path / "part.json")
    tables = read_tables(tmp_path / "part.json")
    assert list(averaged(tables["points"])["n_unstable"]) == [1, 0]
    assert list(tables["points"][FORWARD].isna()) == [True, False]
    assert list(tables["bins"]["bin"]) == bin_names(EDGES)
    start = tables["updates"].query("hebbian_rate == 0.3 and input_drift == 0")["stability_noise"]
    assert start.iloc[0] < 0.6 < 0.8 < start.iloc[-1]  # there was no burn-in


def test_the_scenarios_have_whole_grids():
    table = pd.DataFrame(set(grids.points())).query("scan == 'scenarios'")
    assert list(table["scenario"].value_counts()[list(grids.PANELS)]) == [8, 8, 64, 8, 64, 64, 64]
    assert set(table.query("scenario == 'both drifts + Hebb'")["network_drift"]) == {0.4}


def as_the_paper_says(point):
    """Invented values, in the order of `scans.VALUES`."""
    drifts = point.input_drift + point.network_drift
    learns = point.hebbian_rate > 0 and point.scan != "responses"
    forward = learns * point.strength * (0.1 + 0.1 * point.input_drift)
    reverse = 0 if learns else 0.1 * (point.input_drift - point.network_drift)
    changing = drifts if learns else point.network_drift
    slopes = 2 * forward * (drifts > 0), 0
    return forward, reverse, 0, 0, *slopes, 1 - drifts / 4, 1 - changing / 4


@pytest.fixture(scope="module")
def tables():
    def rows(points):
        table = pd.DataFrame(points)
        table[list(scans.VALUES)] = [as_the_paper_says(point) for point in points]
        return table.assign(**{scans.LOWEST_SLOPE: table["nonnegative_slope_signal_to_noise"]})

    points = rows(list(grids.points())).assign(unstable=False)
    numbers = pd.DataFrame({"bin": bin_names(EDGES), "number": range(8), "filled": 1.0})
    bins = points.query("scan == 'sparse'").merge(numbers, "cross")
    bins[FORWARD] = 0.02 * bins.pop("number") * (0.5 - bins["connectivity"])
    updates = rows(grids.RANDOM_STARTS + grids.START_CONTROLS)
    updates = updates.merge(pd.DataFrame({"update": range(1, 31)}), "cross")
    rng = np.random.default_rng(0)

    def jittered(table, part):
        values = table[list(scans.VALUES)]
        return table.assign(**values + rng.normal(0, 1e-4, values.shape), part=part)

    named = {"points": points, "bins": bins, "updates": updates}
    return combine({name: jittered(t, part) for name, t in named.items()} for part in range(3))


def changed(table, rows, **values):
    table = table.copy()
    table.loc[table.eval(rows), list(values)] = list(values.values())
    return table


def test_every_control_fails_its_criterion_in_real_networks(monkeypatch):
    few = pd.DataFrame(grids.points()).query(
        "input_drift in (0, 0.6) and network_drift in (0, 0.4, 0.6, 1.6) and "
        "(hebbian_rate in (0, 0.3) or scan == 'frozen') and "
        "strength in (0.1, 0.25, 0.85) and connectivity in (0.1, 1)"
    )
    monkeypatch.setattr(scans, "points", lambda: [grids.Point(*row) for row in few.to_numpy()])
    monkeypatch.setattr(scans, "MIN_START_UPDATES", 15)
    claims = list(model_claims(scans.run_part("quick", 0, 0)))
    # A weak network predicts nothing under either rule, which is what that row reports.
    (idle,) = (claim for claim in claims if claim.control_seeds != "0 of 1")
    assert "responses drive" in idle.claim and "weak" in idle.claim
    assert idle.outcome == "its control passes too"


def test_the_papers_own_pattern_meets_every_criterion(tables):
    assert {claim.seeds for claim in model_claims(tables)} == {"3 of 3"}


def model_claim(tables, rows, words, **values):
    claims = model_claims(tables | {"points": changed(tables["points"], rows, **values)})
    (found,) = (claim for claim in claims if words in claim.claim)
    return found


def test_each_initialisation_is_judged_by_itself(tables):
    rows = "scenario == 'input drift' and part == 0"
    found = model_claim(tables, rows, "input drift alone, SC does not", **{FORWARD: 0.06})
    assert (found.outcome, found.seeds) == ("depends on the seed", "2 of 3")


@pytest.mark.parametrize(
    ("column", "expected"),
    [("slope_noise_to_signal", "3 of 3"), ("nonnegative_slope_noise_to_signal", "0 of 3")],
)
def test_a_network_is_judged_without_the_negative_bin(tables, column, expected):
    words = "both drifts + Hebb, SC stabilises"
    assert model_claim(tables, "hebbian_rate > 0", words, **{column: 1}).seeds == expected


@pytest.mark.parametrize("rate", [0, 0.3])
def test_a_claim_is_not_testable_if_its_network_or_its_control_is_unstable(tables, rate):
    rows = f"model == 'balanced' and hebbian_rate == {rate} and part == 1"
    assert model_claim(tables, rows, "too, input", **{FORWARD: np.nan}).outcome == "not testable"


PERIODS = {"leads": (1, 3), "leads again": (5, 7), "follows": (9, 11), "unrelated": (13, 15)}
FAST = {"n_resamples": 2, "n_halvings": 1, "max_lag": 1, "robustness": False, "progress": False}


def two_days(period, circuit, rng):
    """SC `leads` in that NC lasts only among similarly tuned neurons, or it `follows` NC so."""
    (first, own, fresh, drift), n = circuit.copy(), circuit.shape[1]
    days = [(4 * first, own)] * 2  # strong tuning, because showing no effect needs precision
    if period != "unrelated":
        similar = (np.arange(n) < n // 3)[:, None]
        first[:, :1] += 2 * similar
        later = 0.5 * first + 0.87 * np.where(similar, own, fresh)
        days = [(first, 0.5 * first + 0.87 * own), (0.9 * first + 0.44 * drift, later)]
    patterns = np.linalg.qr(rng.standard_normal((34, 6)))[0].T * 34**0.5
    for day in days:
        tuning, loadings = day[::-1] if period == "follows" else day
        noise = loadings @ rng.standard_normal((6, 680)) + 2 * rng.standard_normal((n, 680))
        yield (tuning @ patterns)[..., None] + noise.reshape(n, 34, 20)


@pytest.fixture(scope="module")
def analysis():
    """Simulated mice that pass for recorded ones, with another truth in each period."""
    rng, days = np.random.default_rng(0), {"day": np.ravel(list(PERIODS.values()))}
    fields = {
        (f"mouse{number}", "field"): xr.DataArray(
            [day for period in PERIODS for day in two_days(period, circuit, rng)], days, DIMS
        )
        for number, circuit in enumerate(rng.standard_normal((6, 4, 100, 6)))
    }
    return corrnet.analyze(corrnet.Study.from_responses(fields), periods=PERIODS, **FAST)


def simulated(analysis):
    fields = analysis.tables["fields"].assign(simulated=True)
    return replace(analysis, tables=analysis.tables | {"fields": fields})


def recorded(analysis, *changes, **settings):
    """As if it were recorded, with the tests that each query finds set to an estimate ± 0.002."""
    tests = analysis.tests
    for rows, x in changes:
        tests = changed(tests, rows, estimate=x, ci_low=x - 0.002, ci_high=x + 0.002, p=1e-4)
    fields = analysis.tables["fields"].assign(simulated=False)
    return replace(
        analysis,
        tables=analysis.tables | {"tests": tests, "fields": fields},
        provenance={"settings": analysis.provenance["settings"] | settings},
    )


def outcomes(analysis, tables):
    return {each.claim: each.outcome for each in data_claims(analysis, averaged(tables["points"]))}


def about(outcomes, words):
    return {outcome for claim, outcome in outcomes.items() if words in claim}


def test_a_simulated_study_tests_no_claim_about_data(analysis, tables):
    claims = list(data_claims(simulated(analysis), averaged(tables["points"])))
    assert {claim[2:4] for claim in claims} == {("the study is simulated", "not testable")}
    assert all(claim.control for claim in claims)


@pytest.fixture(scope="module")
def in_periods(analysis, tables):
    @cache
    def judge(names):
        periods = {name: PERIODS[name] for name in names.split(", ")}
        return outcomes(recorded(analysis, periods=periods), tables)

    return judge


@pytest.mark.parametrize(
    ("words", "with_effect", "control"),
    [
        ("more than measurement noise", "leads", "unrelated"),
        ("more stable than NC", "leads", "follows"),
        ("SC→NC index is above chance", "leads", "unrelated"),
        ("NC→SC index is above chance", "follows", "unrelated"),
        ("the larger", "leads", "unrelated"),
        ("grows with NC", "leads", "unrelated"),
        ("SC stabilises NC", "leads", "unrelated"),
        ("does not depend on NC", "unrelated", "follows"),
        ("indices as they were", "leads, leads again", "leads, follows"),
        ("Conditioning weakens", "leads, follows", "leads, leads again"),
        ("depend more on NC", "leads, follows", "leads, leads again"),
    ],
)
def test_a_criterion_passes_with_its_effect_and_fails_in_its_control(
    in_periods, words, with_effect, control
):
    assert about(in_periods(with_effect), words) == {"reproduced"}
    assert about(in_periods(control), words) == {"not reproduced"}


def test_distributions_stay_the_same_unless_a_shared_state_grows(in_periods, tables):
    options = {"n_mice": 4, "fields_per_mouse": 1, "n_neurons": 30, "days": [1, 3]}
    study = corrnet.synthetic.study(state=0.1, state_growth=9, **options)
    growing = outcomes(recorded(corrnet.analyze(study, **FAST)), tables)
    assert about(growing, "distributions") == {"not reproduced"}
    assert about(in_periods("leads"), "distributions") == {"reproduced"}


def test_a_pull_is_prediction_and_a_link_without_a_lead_is_no_failure(in_periods, tables):
    study = corrnet.synthetic.study(
        fields_per_mouse=1, n_neurons=80, days=[1, 3, 5], **EASY | {"pull": 0.6}
    )
    pulled = outcomes(recorded(corrnet.analyze(study, **FAST)), tables)
    found = [
        each["SC predicts later NC"]
        for each in (pulled, in_periods("leads"), in_periods("unrelated"))
    ]
    assert found == ["reproduced", "not testable", "not reproduced"]  # the second is `coupled`


@pytest.mark.parametrize("words", ["does not depend on NC", "indices as they were"])
def test_wide_intervals_do_not_show_that_there_is_no_effect(analysis, tables, words):
    tests = analysis.tests.assign(ci_low=-0.3, ci_high=0.3, p=0.9)
    study = replace(analysis, tables=analysis.tables | {"tests": tests})
    assert about(outcomes(study, tables), words) == {"not testable"}


def test_each_slope_has_its_own_row_which_follows_the_mice_and_not_the_pairs(analysis, tables):
    study = recorded(analysis, ("bin == 'non-negative' and unit == 'mouse'", -1))
    found = outcomes(recorded(study, ("unit == 'pair'", -1)), tables)
    assert found["SC stabilises NC (all bins)"] == "reproduced"
    assert found["SC stabilises NC (without the negative bin)"] == "not reproduced"


def test_conditioning_needs_periods(in_periods):
    assert about(in_periods("leads"), "Conditioning") == {"not testable"}


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.08, 0.15, ["reproduced", "reproduced"]),
        (-1, 1, ["not reproduced", "its control passes too"]),
        (0.9, 1, ["its control passes too", "not reproduced"]),
    ],
)
def test_a_match_counts_only_if_it_tells_the_scans_apart(analysis, tables, low, high, expected):
    tests = analysis.tests.assign(ci_low=-0.1, ci_high=0.1)
    tests = changed(tests, "direction == 'signal_to_noise'", ci_low=low, ci_high=high)
    found = outcomes(replace(analysis, tables=analysis.tables | {"tests": tests}), tables)
    assert [outcome for claim, outcome in found.items() if "match" in claim] == expected


def agreeing_with(analysis, **settings):
    forward = "direction == 'signal_to_noise'"
    return recorded(analysis, (forward, 0.85 * 0.17), (f"not ({forward})", 0), **settings)


def test_agreement_is_found_between_grid_points(analysis, tables):
    means, observed = averaged(tables["points"]), observe(agreeing_with(analysis))
    assert not observed.agrees(means).any()
    (drifts, _), margin = region(means, "input drift + Hebb", observed)
    np.testing.assert_allclose(drifts[(margin >= 0).all(axis=1)][[0, -1]], [0.68, 0.72], atol=0.011)
    assert agreeing_share(means, "input drift", observed) == 0
    other_bins = observe(agreeing_with(analysis, bins=8))
    assert agreeing_share(means, "input drift + Hebb", other_bins) == 0


def test_the_figure_says_where_nothing_agrees_and_what_is_simulated(analysis, tables):
    def note(study):
        return " ".join(draw_scenarios(tables, study, "index").figure.get_supxlabel().split())

    assert "none in C, D, E, F, H. The study is not simulated" in note(agreeing_with(analysis))
    far = replace(analysis, tables=analysis.tables | {"tests": analysis.tests.assign(ci_low=1)})
    text = note(simulated(far))
    assert "No network here" in text and "itself simulated" in text


def test_the_folder_has_every_figure_and_the_claims(analysis, tables, tmp_path):
    write_paper("eppler", tables, agreeing_with(analysis), tmp_path / "eppler")
    names = "figure_6", "figure_6_stability", "further_scans"
    expected = {f"{name}.{kind}" for name in names for kind in ("pdf", "png", "csv")}
    assert {path.name for path in (tmp_path / "eppler").iterdir()} == expected | {"claims.csv"}
    table = pd.read_csv(tmp_path / "eppler/figure_6.csv")
    assert table["simulated"].all()
    row = one(table, panel="G", input_drift=1, hebbian_rate=0.3)
    assert row[FORWARD] == pytest.approx(0.17, abs=1e-3)
    assert pd.read_csv(tmp_path / "eppler/claims.csv")["claim"].is_unique


def test_another_study_or_size_reruns_only_what_it_must():
    def params(**settings):
        small = {"n_mice": 1, "fields_per_mouse": 1, "n_neurons": 10}
        checked = Settings.check({"synthetic": small} | settings)
        return relevant("experiment", checked), relevant("run_tests", checked)

    (experiment, test), other, full = params(), params(name="b", bins=4), params(paper_size="full")
    assert other[0] == experiment == full[0] == {"seed": 0}  # the size is in the folder's name
    assert full[1] == test != other[1]
