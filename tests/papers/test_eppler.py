from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrnet
from corrnet._kernels.bins import bin_names
from corrnet.papers.eppler import grids, scans
from corrnet.papers.eppler.agreement import agreeing_share, observe, region
from corrnet.papers.eppler.data_claims import data_claims
from corrnet.papers.eppler.model_claims import model_claims
from corrnet.papers.eppler.scenario_figures import draw_scenarios
from corrnet.papers.eppler.summaries import FORWARD, REVERSE, averaged
from corrnet.papers.folder import write_paper
from corrnet.results.tables import combine, read_tables, write_tables
from corrnet.settings import EDGES, Settings
from corrnet.workflow.steps import relevant

import reference
from helpers import one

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
    (found,), (expected,) = scans.measure_updates(days), reference_updates(days)
    both = np.column_stack([found.index_by_bin, found.slope, found.stability])
    np.testing.assert_allclose(both, expected, atol=1e-4)


def test_grid_points_share_their_noise_and_initialisations_do_not():
    # The inputs cancel from the residuals, so only other weights or noise can change NC.
    weak, strong, other = (
        scans.run_network("linear", {"input_drift": drift}, 1, part=part).stability
        for drift, part in ((0.2, 0), (1.6, 0), (0.2, 1))
    )
    assert weak[1] == pytest.approx(strong[1], abs=1e-5)
    assert weak[1] != pytest.approx(other[1], abs=1e-4)
    assert weak[0] > strong[0] + 0.3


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
    start = tables["updates"].query("hebbian_rate == 0.3")["stability_noise"]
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
    return forward, reverse, 2 * forward * (drifts > 0), 0, 1 - drifts / 4, 1 - changing / 4


@pytest.fixture(scope="module")
def tables():
    def rows(points):
        table = pd.DataFrame(points)
        table[list(scans.VALUES)] = [as_the_paper_says(point) for point in points]
        return table

    points = rows(list(grids.points())).assign(unstable=False)
    numbers = pd.DataFrame({"bin": bin_names(EDGES), "number": range(8), "filled": 1.0})
    bins = points.query("scan == 'sparse'").merge(numbers, "cross")
    bins[FORWARD] = 0.02 * bins.pop("number") * (0.5 - bins["connectivity"])
    updates = rows(grids.RANDOM_STARTS).merge(pd.DataFrame({"update": range(1, 31)}), "cross")
    rng = np.random.default_rng(0)

    def jittered(table, part):
        values = table[list(scans.VALUES)]
        return table.assign(**values + rng.normal(0, 1e-4, values.shape), part=part)

    named = {"points": points, "bins": bins, "updates": updates}
    return combine({name: jittered(t, part) for name, t in named.items()} for part in range(3))


def failed(claims, outcome="not reproduced"):
    return [claim.claim for claim in claims if claim.outcome == outcome]


def changed(table, rows, **values):
    table = table.copy()
    table.loc[table.eval(rows), list(values)] = list(values.values())
    return table


def test_the_papers_own_pattern_reproduces_every_model_claim(tables):
    assert {claim.outcome for claim in model_claims(tables)} == {"reproduced"}


@pytest.mark.parametrize(
    ("name", "rows", "values", "words"),
    [
        ("points", "scenario == 'input drift'", {FORWARD: 0.1}, "input drift alone, SC does not"),
        ("points", "scenario == 'input drift'", {"stability_noise": 0.5}, "NC is not"),
        ("points", "scenario == 'network drift'", {"stability_noise": 1}, "are volatile"),
        ("points", "scenario == 'input and network drift'", {REVERSE: 0}, "away from zero"),
        ("points", "scenario == 'both drifts + Hebb'", {REVERSE: 0.5}, "stay volatile"),
        ("points", "scenario == 'both drifts + Hebb'", {"slope_noise_to_signal": 1}, "the reverse"),
        ("points", "scenario == 'Hebb alone'", {"slope_signal_to_noise": 0.3}, "Neither"),
        ("points", "strength == 0.1", {FORWARD: 0.06}, "strong enough"),
        ("points", "strength > 0.9", {"slope_signal_to_noise": -1}, "slope grows"),
        ("points", "scan == 'responses' and strength > 0.5", {FORWARD: 0.1}, "strong network"),
        ("points", "model == 'balanced' and input_drift == 0", {FORWARD: 0}, "network too"),
        ("updates", "update <= 5", {FORWARD: 0}, "at first"),
        ("updates", "update > 20", {"stability_noise": 0.5}, "stop changing"),
        ("bins", "connectivity < 1 and input_drift > 0 and bin > '[0.4'", {FORWARD: -1}, "sparse"),
    ],
)
def test_a_contrary_value_flips_its_own_model_claim(tables, name, rows, values, words):
    (claim,) = failed(model_claims(tables | {name: changed(tables[name], rows, **values)}))
    assert words in claim


def test_claims_on_unstable_networks_are_not_testable(tables):
    points = changed(tables["points"], "model == 'balanced'", **{FORWARD: np.nan})
    claims = list(model_claims(tables | {"points": points}))
    assert ["balanced" in claim for claim in failed(claims, "not testable")] == [True] * 3
    assert not failed(claims)


@pytest.fixture(scope="module")
def analysis():
    study = corrnet.synthetic.study(n_mice=4, fields_per_mouse=1, n_neurons=60, days=[1, 3, 5])
    options = {"n_resamples": 4, "n_halvings": 1, "robustness": False, "progress": False}
    return corrnet.analyze(study, periods={"before": (1, 3), "after": (3, 5)}, **options)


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


def outcome(analysis, tables, words):
    claims = data_claims(analysis, averaged(tables["points"]))
    (found,) = (claim.outcome for claim in claims if words in claim.claim)
    return found


def test_a_simulated_study_tests_no_claim_about_data(analysis, tables):
    claims = data_claims(analysis, averaged(tables["points"]))
    assert {claim[2:] for claim in claims} == {("the study is simulated", "not testable")}


@pytest.mark.parametrize(
    ("against", "sign", "words"),
    [
        ("label_shuffle", 1, "SC→NC index is above chance"),
        ("label_shuffle", 1, "SC stabilises NC"),
        ("noise_to_signal", 1, "the larger"),
        ("before", -1, "Conditioning weakens"),
        ("before", 1, "depend more on NC"),
    ],
)
def test_data_claims_follow_the_mice_and_never_the_pairs(analysis, tables, against, sign, words):
    mice, pairs = (f"against == '{against}' and unit == '{unit}'" for unit in ("mouse", "pair"))
    for value, expected in ((sign, "reproduced"), (-sign, "not reproduced")):
        assert (
            outcome(recorded(analysis, (mice, value), (pairs, -value)), tables, words) == expected
        )


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ("undetermined", "not testable"),
        ("coupled", "not reproduced"),
        ("asymmetric", "not reproduced"),
        ("directional", "reproduced"),
    ],
)
def test_only_a_directional_verdict_is_prediction(analysis, tables, verdict, expected):
    verdicts = analysis.tables["verdicts"].assign(verdict=verdict)
    study = recorded(replace(analysis, tables=analysis.tables | {"verdicts": verdicts}))
    assert outcome(study, tables, "SC predicts later NC") == expected


def test_conditioning_needs_periods(analysis, tables):
    study = recorded(analysis, periods={"before": (1, 3)})
    assert outcome(study, tables, "Conditioning weakens") == "not testable"
    assert outcome(study, tables, "more stable") != "not testable"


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
    assert "No network here" in note(far) and "itself simulated" in note(far)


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
    assert other[0] == experiment != full[0]
    assert full[1] == test != other[1]
