"""Matches, single cells and sessions. All data are simulated, unless a test takes `real_data`."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from drift_nulls import overall, unit_of
from hypothesis import given, settings
from hypothesis import strategies as st
from matches import scrambled, swapped

import corrnet
from corrnet import InputError, Study, synthetic
from corrnet.report.drift import drift_answer
from corrnet.stats.controls import controlled_field
from corrnet.stats.drift import drift_rate_values
from corrnet.stats.matches import confirmed_days, is_scrambled, most_wrong
from corrnet.stats.sessions import returns, session_table, within_session_values
from corrnet.study import DIMS

from calcium import MESSY
from worlds import imaged

QUICK = {"n_resamples": 4, "n_halvings": 2, "robustness": False, "progress": False}


def trials(tuning, seed=0, noise=1.0, n_trials=16):
    """Independent noise about (day, neuron, stimulus) tuning, or about one for each trial."""
    tuning = np.asarray(tuning)
    tuning = tuning if tuning.ndim == 4 else tuning[..., None].repeat(n_trials, 3)
    values = tuning + noise * np.random.default_rng(seed).normal(size=tuning.shape)
    return xr.DataArray(values, {"day": 2 * np.arange(len(values)) + 1}, DIMS)


def normal(*shape, seed=1):
    return np.random.default_rng(seed).normal(size=shape)


def test_confidence_equals_a_plain_version():
    responses = synthetic.responses(n_neurons=25, days=[1, 3], lost=0, active_share=1)
    fingerprints = []
    for day in responses.values:
        residuals = (day - day.mean(2, keepdims=True)) / np.sqrt(day.std(2, keepdims=True))
        noise = pd.DataFrame(np.corrcoef(residuals.reshape(25, -1))).mask(np.eye(25, dtype=bool))
        noise -= noise.mean()
        fingerprints.append(noise.sub(noise.mean(axis=1), axis=0).fillna(0))
    alike = np.corrcoef(*fingerprints)[:25, 25:]
    expected = (alike < alike.diagonal()[:, None]).sum(axis=1) / 24
    np.testing.assert_allclose(corrnet.match_confidence(responses)[0], expected)


def test_swapped_cells_are_found_and_bounded():
    rng = np.random.default_rng(3)
    field = imaged(rng, **MESSY | {"mismatched": 0, "n_neurons": 300})
    responses, wrong = swapped(field.responses, 0.2, rng)
    found = corrnet.match_confidence(responses).values[0]
    assert np.nanmean(found[~wrong]) > 0.8 and np.nanmean(found[wrong]) == pytest.approx(
        0.5, abs=0.1
    )
    assert 0.2 <= most_wrong(found) < 0.4


def test_tuning_alone_confirms_no_match():
    found = corrnet.match_confidence(trials([3 * normal(200, 12)] * 2))
    assert float(found.mean()) == pytest.approx(0.5, abs=0.06) and most_wrong(found.values) > 0.85


@given(st.lists(st.sampled_from([0.1, 0.9, np.nan]), min_size=1, max_size=9))
@settings(derandomize=True, deadline=None)
def test_a_confirmed_cell_keeps_its_longest_run(confidence):
    kept = np.flatnonzero(confirmed_days(np.array(confidence)[:, None]))
    longest = max(map(len, "".join("x" if each > 0.8 else " " for each in confidence).split(" ")))
    assert len(kept) == (longest and longest + 1)
    assert all(confidence[day] > 0.8 for day in kept[:-1])


def test_a_wrong_table_stops_the_analysis_unless_cells_remapped():
    responses = synthetic.responses(days=[1, 3])
    wrong = responses.copy(data=scrambled(responses.values, np.random.default_rng(0)))
    study = Study.from_responses({("m", "f"): wrong})
    with pytest.raises(InputError, match=r"mouse m, field f: .*match_base.*`remapping: true`"):
        corrnet.analyze(study, **QUICK)
    assert corrnet.analyze(study, remapping=True, **QUICK).tables["quality"]["match_doubtful"][0]


def test_a_field_is_not_refused_if_noise_confirms_it_or_if_it_cannot_tell():
    shared = normal(60, 3) @ normal(2, 3, 12 * 16, seed=2)
    remapped = trials(normal(2, 60, 12, seed=3)) + shared.reshape(2, 60, 12, 16)
    few, noisy = trials(3 * normal(2, 6, 12)), trials(0.1 * normal(2, 60, 12))
    assert not any(is_scrambled(each.values, 8) for each in (remapped, few, noisy))
    assert is_scrambled(trials(normal(2, 60, 12)).values, 8)


def test_no_real_field_is_refused(real_data):
    study = corrnet.read_study(real_data / "hippocampus/fields.csv")
    assert not any(is_scrambled(study[key].responses.values, 8) for key in study)


def test_the_table_of_cells():
    tuning = np.array([3 * normal(12, 8)] * 2)
    tuning[:, 2] = 0
    responses = trials(tuning, noise=0.5).assign_coords(stimulus=list("abcdefgh"))
    responses[1, 0], responses[1, 1] = np.nan, 0
    analysis = corrnet.analyze(Study.from_responses({("m", "f"): responses}), **QUICK)
    later, means = analysis.cells("m", "f").query("day == 3"), responses.values.mean(axis=3)
    assert list(later["status"][:4]) == ["not seen", "silent", "untuned", "tuned"]
    assert later[["preferred", "match_confidence", "tuning_correlation"]][:2].isna().all(axis=None)
    cell = later.iloc[3]
    assert cell.preferred == "abcdefgh"[means[1, 3].argmax()] and cell.reliability > 0.9
    assert cell.mean_response == pytest.approx(means[1, 3].mean())
    assert cell.tuning_correlation == pytest.approx(np.corrcoef(means[:, 3])[0, 1], abs=1e-5)


@pytest.mark.parametrize("drifting", ["mean_response", "tuning_curve", None])
def test_rates_that_drift_are_told_from_tuning_that_does(drifting):
    def path(name, *shape):
        steps = normal(4, *shape, seed=len(shape))
        for day in range(1, 4):
            keep = 0.7 if name == drifting else 1
            steps[day] = keep * steps[day - 1] + np.sqrt(1 - keep**2) * steps[day]
        return steps

    shapes = path("tuning_curve", 300, 12)
    tuning = shapes - shapes.mean(axis=2, keepdims=True) + path("mean_response", 300)[..., None]
    found = overall(unit_of(trials(tuning)), drift_rate_values)
    for name in "mean_response", "tuning_curve":
        expected = 0.093 if name == drifting else 0  # the slope through 0.7, 0.49 and 0.34
        assert found[f"drift_rate_{name}"] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("kept", [1, 0.5])
def test_the_loss_within_a_session(kept):
    early = normal(200, 12)
    late = kept * early + np.sqrt(1 - kept**2) * normal(200, 12, seed=2)
    responses = trials([np.stack([early] * 8 + [late] * 8, axis=-1)], noise=0.3)
    values = responses.values[0]
    apart, mixed = (
        np.mean([np.corrcoef(cell[:, a].mean(1), cell[:, b].mean(1))[0, 1] for cell in values])
        for a, b in ((np.s_[:8], np.s_[8:]), (np.s_[::2], np.s_[1::2]))
    )
    found = overall(unit_of(responses), within_session_values)["within_session_loss_tuning_curve"]
    assert found == pytest.approx(1 - apart / mixed, abs=1e-5)
    assert found == pytest.approx(1 - kept, abs=0.05)


def test_a_session_that_returns_to_a_map_is_named_and_one_after_a_noisy_day_is_not():
    first, second = normal(2, 80, 12)
    responses = trials([first, second, second, first])
    table = session_table([controlled_field(responses)])
    halves = responses.values[0, ..., :8].mean(2).T, responses.values[3, ..., 8:].mean(2).T
    row = table.query("day == 1 and half == 'early' and other_day == 7 and other_half == 'late'")
    assert row["correlation"].item() == pytest.approx(np.corrcoef(*halves).diagonal(12).mean())
    assert list(returns(table)) == [(7, 1)]
    assert not list(returns(session_table([controlled_field(trials([first, first / 4, first]))])))


def test_only_the_kept_trials_are_analysed_and_the_others_are_listed():
    responses = trials([normal(20, 8)] * 2)
    speed = np.broadcast_to(np.arange(16) % 4, (2, 8, 16)).astype(float)
    field = xr.Dataset({"responses": responses, "speed": (("day", *DIMS[2:]), speed)})
    fields = field, field.assign(responses=responses.where(field["speed"] < 3))
    kept, masked = (
        corrnet.analyze(Study.from_responses({("m", "f"): each}), keep_trials=text, **QUICK)
        for each, text in zip(fields, ("speed < 3", None), strict=True)
    )
    pd.testing.assert_frame_equal(kept.mice, masked.mice)
    listed = kept.exclusions[kept.exclusions["reason"].str.contains("keep_trials")]
    assert listed[["n", "of"]].values.tolist() == [[32, 128]] * 2
    with pytest.raises(InputError, match="which no trial meets"):
        corrnet.analyze(Study.from_responses({("m", "f"): field}), keep_trials="speed > 9", **QUICK)


def test_each_level_has_its_own_drift_curve_and_the_report_names_a_return():
    first, second = 2 * normal(2, 40, 12)
    maps = {"stable": [first] * 3, "switching": [first, second, first]}
    fields = {
        (f"m{mouse}", area, area): trials(tuning, [mouse, len(area)])
        for mouse in range(3)
        for area, tuning in maps.items()
    }
    analysis = corrnet.analyze(Study.from_responses(fields, compare="area"), **QUICK)
    curves = analysis.mice.query("statistic == 'retained_tuning_curve' and bin == 'gap 2'")
    kept = curves.groupby("control")["value"].mean()
    assert kept[["area: stable", "area: switching"]].tolist() == pytest.approx([1, 0], abs=0.1)
    assert (
        "returned to an earlier map in mouse m0 (day 5 was like day 1)"
        in drift_answer(analysis).text
    )
    assert len(corrnet.plot.sessions(analysis).table) == 3 * 36
    moves = corrnet.plot.turnover(analysis).table.set_index(["status", "next_status"])
    assert moves["share"]["tuned", "tuned"] == 1
