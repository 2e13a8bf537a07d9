"""Fields that are split into blocks, against the same fields taken whole."""

import numpy as np
import pandas as pd
import pytest

import corrnet
from corrnet import synthetic
from corrnet.settings import POPULATION_MEAN, Settings
from corrnet.stats.blocks import batches, draw_blocks, mean_of
from corrnet.stats.controls import controlled_field

from helpers import EASY

QUICK = {"n_resamples": 4, "n_halvings": 2, "progress": False}
DESIGN = EASY | {"n_stimuli": 12, "n_trials": 12, "days": (1, 3, 5)}
KEY = ["mouse", "statistic", "direction", "period", "bin", "control"]


@pytest.fixture(scope="module")
def study():
    """A split field beside a small one with other days, and a duplicate cell far from its twin."""
    large = synthetic.field(corrnet.settings.Recording(n_neurons=302, **DESIGN), 0)
    large.responses[:, 301] = large.responses[:, 0]
    small = synthetic.field(
        corrnet.settings.Recording(n_neurons=40, **DESIGN | {"days": (1, 3)}), 1
    )
    return corrnet.Study.from_responses({("m", "large"): large, ("m", "small"): small})


@pytest.fixture(scope="module")
def whole(study):
    return corrnet.analyze(study, robustness=False, **QUICK)


@pytest.fixture(scope="module")
def split(study):
    return corrnet.analyze(study, block_size=101, robustness=False, **QUICK)


@pytest.fixture(scope="module")
def huge(study):
    """Treated as a mesoscope's field would be: in two batches, with only its blocks stored."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corrnet.stats.blocks.BATCH_PAIRS", 10_000)
        patch.setattr("corrnet.analysis.correlate.MAX_WHOLE", 200)
        return corrnet.analyze(study, block_size=101, **QUICK)


def values(analysis):
    return analysis.mice.set_index(KEY).sort_index()


def test_blocks_are_equal_random_and_the_same_in_each_condition():
    settings = Settings(block_size=100)
    blocks = draw_blocks(301, settings, ("m", "f [drug: no]"))
    assert sorted(map(len, blocks)) == [75, 75, 75, 76]
    assert sorted(np.concatenate(blocks)) == list(range(301))
    assert min(map(np.ptp, blocks)) > 250
    np.testing.assert_array_equal(blocks[1], draw_blocks(301, settings, ("m", "f [drug: yes]"))[1])
    assert len(draw_blocks(100, settings, ("m", "f"))) == 1


def test_only_split_fields_are_dealt_into_batches():
    block = np.arange(1000)
    assert len(batches([[block]] * 80)) == 1
    dealt = batches([[block] * 100, [block[:50]]])
    assert sorted(place for batch in dealt for place in batch.places) == [
        *((0, index) for index in range(100)),
        (1, 0),
    ]
    assert max(len(batch.places) for batch in dealt) == 9


def test_a_mean_over_batches_skips_those_without_a_value():
    found = mean_of([{"x": [1, np.nan, np.nan]}, {"x": [5, 2, np.nan]}], [3, 1])
    np.testing.assert_array_equal(found["x"], [2, 2, np.nan])


@pytest.mark.parametrize("name", ["split", "huge"])
def test_a_pair_in_a_block_has_the_value_that_the_whole_field_gives(whole, name, request):
    analysis, ids = request.getfixturevalue(name), []
    for block in range(3):
        own = analysis.correlations("m", "large", block)
        cells = own.neuron_i.values
        expected = whole.correlations("m", "large").sel(neuron_i=cells, neuron_j=cells)
        for measure in "signal", "noise":
            np.testing.assert_allclose(own[measure], expected[measure], atol=1e-5)
        ids += cells.tolist()
    assert sorted(ids) == list(range(301))  # every neuron but the duplicate


def test_the_matrices_stay_whole_up_to_the_limit(whole, split, huge, tmp_path):
    assert split.correlations("m", "large").equals(whole.correlations("m", "large"))
    huge.save(tmp_path)
    loaded = corrnet.Analysis.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.pairs("m", "large", 2), huge.pairs("m", "large", 2))
    with pytest.raises(corrnet.InputError, match=r"3 blocks\. Pass `block`, from 0 to 2"):
        corrnet.load_correlations(tmp_path / "correlations/m/large.nc")
    with pytest.raises(corrnet.InputError, match="expected a number from 0 to 2"):
        loaded.correlations("m", "large", 3)


def test_population_measures_and_decoding_use_the_whole_field(whole, huge):
    pattern = "decoding|population_vector|tuning_curve|turnover"
    ours, theirs = (
        values(each).query(f"statistic.str.contains('{pattern}')") for each in (huge, whole)
    )
    assert len(theirs) > 30
    pd.testing.assert_frame_equal(ours, theirs)


def test_the_mean_that_is_regressed_out_is_the_whole_fields(study):
    field = controlled_field(study["m", "large"], regress=[POPULATION_MEAN], block_size=101)
    np.testing.assert_allclose(field.block(1).responses, field.responses[:, field.blocks[1]])


def test_blocks_and_batches_hardly_move_the_statistics(whole, split, huge):
    names = ["mean_noise_correlation", "signal_noise_correlation", "cross_lag"]
    # The outer bins of so small a field hold a few pairs each, so a full one stands for stability.
    wanted = f"statistic in {names} or (statistic == 'stability_spearman' and bin == '[0, 0.1)')"
    wanted = f"({wanted}) and period == 'all' and control == 'none'"
    first, second, third = (values(each).query(wanted) for each in (whole, split, huge))
    assert len(first) == 6
    np.testing.assert_allclose(second["value"], first["value"], atol=0.055)  # 4 SDs
    np.testing.assert_allclose(third["value"], second["value"], atol=0.02)
    np.testing.assert_array_equal(third["n_pairs"], second["n_pairs"])
    assert (second["n_pairs"] / first["n_pairs"]).between(0.3, 0.37).all()


def test_batches_lose_no_pair(split, huge):
    for name in "distributions", "joint", "transitions", "scatter", "twin_scatter":
        assert huge.tables[name]["count"].sum() == split.tables[name]["count"].sum() > 0
    pd.testing.assert_frame_equal(huge.exclusions, split.exclusions)
    np.testing.assert_allclose(
        *(x.tables["volatility"]["spearman"] for x in (huge, split)), atol=0.03
    )
    ours, theirs = (each.tests.query("unit == 'pair' and bin == 'all'") for each in (huge, split))
    np.testing.assert_array_equal(ours["n"], theirs["n"])
    assert "responsive neurons only" in set(huge.mice["control"]) | set(huge.tests["control"])


def test_the_report_says_that_pairs_were_formed_in_blocks(whole, split):
    from corrnet.report.methods import methods
    from corrnet.report.recorded import recorded

    for section, words in (methods, "equal random blocks"), (recorded, "within random blocks"):
        said = [words in str(list(section(each))) for each in (whole, split)]
        assert said == [False, True]
    assert "in different blocks" in set(split.exclusions["reason"])


@pytest.mark.parametrize(
    ("function", "name"),
    [
        ("cross_lag", "forward"),
        ("correlogram", "cross"),
        ("noise_floor", "noise"),
        ("same_day_control", "mean_index"),
    ],
)
def test_the_functions_of_one_field_take_blocks(study, function, name, monkeypatch):
    monkeypatch.setattr("corrnet.stats.blocks.BATCH_PAIRS", 10_000)
    field, call = study["m", "large"], getattr(corrnet, function)
    whole, split = (call(field, n_halvings=2, block_size=size)[name] for size in (1000, 101))
    assert 0 < abs(whole - split).max() < 0.1
