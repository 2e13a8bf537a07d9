"""Settings, groups and labels mean what their user typed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import corrnet
from corrnet import InputError, Settings, Study, synthetic
from corrnet.analysis.survey import survey_study
from corrnet.cli import main, workflow_folder
from corrnet.io.settings_file import command_line_settings, read_settings
from corrnet.stats.controls import ControlledField


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, name="config.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def settings_of(text, name="config.yaml"):
    return Settings.check(read_settings(written(text, name)))


def test_labels_stay_as_typed_and_numbers_still_work():
    labels = ("010", "1:30", "no", "on", "1e3", "22.50", "2026-03-01", "0x1F")
    settings = settings_of(
        f"noise_stimuli: [{', '.join(labels)}]\nname: 2026-03-01\nseed: 010\nbins: 5\n"
        "robustness: no\nmin_distance: 1e1\nduplicate_threshold: null\nperiods: {01: [1, 3.5]}\n"
        "reading:\n  # rate: 30\n"
    )
    assert (settings.noise_stimuli, settings.name) == (labels, "2026-03-01")
    assert (settings.seed, settings.bins, settings.min_distance) == (10, 5, 10)
    assert (settings.robustness, settings.duplicate_threshold) == (False, None)
    assert settings.periods == {"01": (1, 3.5)}


def test_the_command_line_is_read_alike_and_merged_on_top():
    path = written("fields: a.csv\nreading: {rate: 30, dff: true}")
    typed = command_line_settings(["noise_stimuli=010", "reading={rate: 15}", "name=1.10"])
    settings = Settings.check(read_settings(path, overrides=typed))
    assert (settings.noise_stimuli, settings.name) == (("010",), "1.10")
    assert (settings.reading.rate, settings.reading.dff) == (15, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reading: {rate: 3}\nseed: 1\nreading: {dff: no}", "`reading` is .* on lines 1 and 3"),
        ("periods:\n  a: [1, 3]\n  'a': [5, 7]", "`a` is given twice, on lines 2 and 3"),
        ('{\n\t"seed": 1, "seed": 2}', "`seed` is given twice, on line 2"),
    ],
)
def test_a_key_given_twice_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        settings_of(text)


def test_plain_snakemake_refuses_it_too():
    command = [sys.executable, "-m", "snakemake", "-ns", workflow_folder() / "Snakefile"]
    done = subprocess.run(
        [*command, "--configfile", written("seed: 1\nseed: 2")], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "`seed` is given twice, on lines 1 and 2" in done.stderr


def test_paths_start_from_the_settings_file_unless_only_this_folder_has_them(tmp_path):
    for name in "fields.csv", "B/fields.csv", "B/mine.py", "here.zip":
        written("", name)
    text = "fields: fields.csv\nmodels: [linear, 'mine.py:Mine']\ndeposit: {path: here.zip}"
    settings = settings_of(text, "B/config.yaml")
    assert settings.fields == str(tmp_path / "B/fields.csv")
    assert settings.models == ("linear", f"{tmp_path / 'B/mine.py'}:Mine")
    assert settings.deposit.path == "here.zip"


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("check", "fields: a.csv\nsynthetic: {n_mice: 3}", "`fields` and `synthetic`"),
        ("check", "fields: a.csv\ndeposit: {path: a.zip}", "`fields` and `deposit`"),
        ("power a.csv", "synthetic: {pull: 0}", "a.csv and `synthetic`"),
        ("power", "reading: {rate: 30}", "`reading` is set"),
        ("check --configfile b.yaml", "seed: 1", "--configfile is given twice"),
    ],
)
def test_settings_without_effect_are_refused(capsys, command, text, message):
    with pytest.raises(SystemExit):
        main([*command.split(), "--configfile", str(written(text))])
    assert message in capsys.readouterr().err


def responses(stimuli):
    return synthetic.responses(n_neurons=5, n_stimuli=len(stimuli)).assign_coords(stimulus=stimuli)


@pytest.mark.parametrize(
    "stimuli", [[0, 22.5, 45], ["0.0", "22.500", "45"], np.float32([0.1, 22.5, 45])]
)
def test_a_label_in_the_settings_matches_any_spelling_of_its_number(stimuli):
    study = Study.from_responses({("m", "f"): responses(stimuli)})
    settings = survey_study(study, Settings(noise_stimuli=["22.50", "45.0"]))[1]
    assert ControlledField(study["m", "f"], settings).noise_stimuli.tolist() == [False, True, True]


def test_a_leading_zero_names_another_stimulus():
    study = Study.from_responses({("m", "f"): responses([8, 10, 12])})
    with pytest.raises(InputError, match=r"names \['010'\]"):
        corrnet.analyze(study, noise_stimuli="010")


@pytest.mark.parametrize(
    "stimuli", [["22.5", "22.50"], ["Left", "left "], ["a", "n/a"], [1, np.nan]]
)
def test_stimuli_in_two_spellings_or_with_no_name_are_refused(stimuli):
    with pytest.raises(InputError, match=r"differ only in|missing value"):
        corrnet.analyze(Study.from_responses({("m", "f"): responses(stimuli)}))


def study_of(mice, groups=None):
    return Study.from_responses({(mouse, "f"): responses([0, 1]) for mouse in mice}, groups=groups)


def test_groups_find_their_mice_in_any_type_or_case():
    groups = {7.0: "Wild type", "007": "wildtype", "M1": None, "8": "Wild type"}
    assert study_of(["7", "007", "m1", 8], groups).groups == dict.fromkeys(
        ["7", "007", "8"], "Wild type"
    )


@pytest.mark.parametrize(
    ("mice", "groups", "message"),
    [
        (["m1"], {"mouse1": "a"}, "'mouse1' is not a mouse"),
        (["m1", "m2"], {"m1": "a"}, r"\['m2'\] are not named"),
        (["m1"], {"m1": "a", "M1": "b"}, "is in 'a' and in 'b'"),
        (["7", "7.0"], None, "'7' and '7.0' differ only"),
        (["m1", "M1"], None, "'M1' and 'm1' differ only"),
    ],
)
def test_unclear_mice_and_groups_are_refused(mice, groups, message):
    with pytest.raises(InputError, match=message):
        study_of(mice, groups)
