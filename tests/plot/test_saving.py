"""What a saved figure must not lose."""

import pandas as pd
import pytest
from small_analysis import QUICK

import corrnet
from corrnet.plot.input_checks import write_onsets
from corrnet.plot.layout import Drawing, new_figure
from corrnet.plot.saving import save
from corrnet.plot.style import styled

from helpers import EASY


@pytest.mark.parametrize(("stem", "name"), [("flow_0.5", "flow_0.5"), ("flow.png", "flow")])
def test_a_dot_in_a_figures_name_is_kept(tmp_path, stem, name):
    with styled():
        figure = new_figure(1)
        figure.subplots()
        save(Drawing(figure, pd.DataFrame({"x": [1]})), tmp_path / stem, simulated=False)
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{name}.{kind}" for kind in ("png", "pdf", "csv")
    }


@pytest.mark.parametrize("pattern", ["2026_cohort_A_mouse_{}", "2026_cohort_{}_left_cortex"])
def test_mice_with_long_similar_names_each_have_a_legend_entry(pattern):
    design = {"n_neurons": 12, "n_stimuli": 8, "n_trials": 8, "days": [1]}
    study = corrnet.Study.from_responses(
        {
            (pattern.format(n), "a"): corrnet.synthetic.responses(seed=n, **design, **EASY)
            for n in range(3)
        }
    )
    figure = corrnet.plot.quality(corrnet.analyze(study, **QUICK))
    assert len({text.get_text() for text in figure.legends[0].get_texts()}) == 3


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_onsets_are_marked(tmp_path, simulated):
    onset = {"mouse": "m", "field": "f", "day": 1, "frames": [0, 1], "mean": [0.0, 1.0]}
    write_onsets([onset | {"windows": [[0, 1]], "simulated": simulated}], tmp_path)
    assert ("simulated" in pd.read_csv(tmp_path / "onset.csv")) == simulated


@pytest.mark.parametrize(("windows", "first"), [([[0, 1], [-2, -1]], 0), ([[0, 1]], -1)])
def test_each_days_baseline_is_removed_from_its_onset(tmp_path, windows, first):
    shared = {"mouse": "m", "field": "f", "frames": [-2, -1, 0], "windows": windows}
    write_onsets([shared | {"day": n, "mean": [n, n + 2, n + 5]} for n in (1, 100)], tmp_path)
    assert list(pd.read_csv(tmp_path / "onset.csv")["change"]) == [first, first + 2, first + 5] * 2
