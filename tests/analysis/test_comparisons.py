import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import corrnet
from corrnet.analysis.check import check_study
from corrnet.analysis.design import design_of
from corrnet.analysis.robustness import splits
from corrnet.analysis.survey import survey_study
from corrnet.analysis.trial_classes import class_members
from corrnet.errors import InputError
from corrnet.settings import Settings
from corrnet.study import DIMS, Study

QUICK = {"n_resamples": 4, "n_halvings": 1, "robustness": False, "progress": False}
NOISE, MICE = "mean_noise_correlation", ("m1", "m2", "m3")


def recording(seed, correlation=0.0, n_trials=24, days=(1,)):
    """Simulated neurons whose every pair has this noise correlation."""
    rng, shape = np.random.default_rng(seed), (len(days), 12, 8, n_trials)
    common = rng.normal(size=(len(days), 1, 8, n_trials))
    noise = np.sqrt(correlation) * common + np.sqrt(1 - correlation) * rng.normal(size=shape)
    values = rng.normal(size=(12, 8, 1)) + noise
    return xr.Dataset({"responses": (DIMS, values)}, {"day": list(days)})


def with_speed(data, speed):
    return data.assign(speed=(("day", "stimulus", "trial"), speed))


def drug_fields(mice=MICE, **options):
    return {
        (mouse, "f1", condition): recording([index, int(10 * size)], size, **options)
        for index, mouse in enumerate(mice)
        for condition, size in (("before", 0.1), ("after", 0.4))
    }


def sheet_of(fields, folder):
    for index, data in enumerate(fields.values()):
        if not (folder / f"{index}.nc").exists():
            data.to_netcdf(folder / f"{index}.nc")
    table = pd.DataFrame(list(fields), columns=["mouse", "field", "condition"])
    table.assign(path=[f"{i}.nc" for i in table.index]).to_csv(folder / "fields.csv", index=False)
    return folder / "fields.csv"


def analyzed(fields, **options):
    return corrnet.analyze(Study.from_responses(fields, compare="condition"), **QUICK | options)


def contrast(analysis):
    rows = analysis.tables["comparisons"].query("statistic == @NOISE and period == 'all'")
    assert len(rows) == 1
    return rows.iloc[0]


def own_values(table, control):
    return table.query("statistic == @NOISE and period == 'all' and control == @control").value


def test_a_drug_is_found_alike_from_a_sheet_and_from_arrays(tmp_path):
    fields = drug_fields() | {("m4", "f1", "Before "): recording(9, 0.1)}
    analysis = analyzed(fields)
    row = contrast(analysis)
    assert (row.control, row.against, row.n) == ("condition: after", "condition: before", 3)
    assert row.estimate == pytest.approx(0.3, abs=0.08)
    after, before = (own_values(analysis.mice, name)[:3] for name in (row.control, row.against))
    assert row.p == pytest.approx(stats.ttest_rel(after, before).pvalue)
    study = corrnet.read_study(sheet_of(fields, tmp_path), compare="Condition")
    pd.testing.assert_frame_equal(corrnet.analyze(study, **QUICK).tests, analysis.tests)
    assert set(corrnet.plot.levels(analysis).table["mouse"]) == {*MICE, "m4"}
    with pytest.raises(InputError, match="trial_classes"):
        corrnet.plot.trial_classes(analysis)


def test_a_level_over_days_is_what_its_fields_give_alone():
    fields = drug_fields(days=(1, 2, 3), n_trials=8)
    study = Study.from_responses(fields, compare="condition")
    analysis = corrnet.analyze(study, center="mean", **QUICK)
    name = "f1 [condition: after]"
    alone = Study.from_responses({(mouse, name): study[mouse, name] for mouse in MICE})
    expected = corrnet.analyze(alone, center="mean", **QUICK).mice.query("period == bin == 'all'")
    found = analysis.mice.query("control == 'condition: after' and period == bin == 'all'")
    assert list(found.statistic) == list(expected.statistic)
    np.testing.assert_allclose(found.value, expected.value)
    assert "condition: after" in set(analysis.tables["verdicts"].control)


def test_with_few_mice_a_field_counts_once():
    analysis = analyzed(drug_fields(MICE[:2]))
    main = analysis.tests.query("statistic == @NOISE and control == 'none' and period == 'all'")
    row = contrast(analysis)
    assert (list(main.n), row.n, row.unit, row.test) == ([2], 2, "field", "paired t")


def test_areas_of_few_mice_are_compared_within_them():
    fields = {(mouse, area, area): data for (mouse, _, area), data in drug_fields().items()}
    analysis = analyzed(dict(list(fields.items())[:4]))
    row, values = contrast(analysis), analysis.tables["field_values"]
    expected = stats.ttest_rel(*(own_values(values, name) for name in (row.control, row.against)))
    assert row.p == pytest.approx(expected.pvalue)


def test_running_trials_are_told_from_still_ones():
    fields = {}
    for seed, mouse in enumerate(MICE):
        speed = np.random.default_rng(seed).uniform(0, 5, (1, 8, 60))
        data = recording(seed, np.where(speed > 3, 0.1, 0.4)[:, None], n_trials=60)
        fields[mouse, "f1"] = with_speed(data, speed)
    classes = {"running": "Speed > 3"}
    analysis = corrnet.analyze(Study.from_responses(fields), trial_classes=classes, **QUICK)
    row = contrast(analysis)
    assert (row.control, row.against) == ("trials: running", "trials: not running")
    assert row.estimate == pytest.approx(-0.3, abs=0.08)
    assert corrnet.plot.trial_classes(analysis).axes


def test_parts_use_equally_many_trials_of_each_stimulus():
    speed = np.random.default_rng(0).uniform(0, 5, (2, 8, 24))
    fields = {
        ("m", "f", "a"): with_speed(recording(0, days=(1, 2)), speed),
        ("m", "f", "b"): with_speed(recording(1, n_trials=10, days=(1, 3)), speed[..., :10]),
    }
    study = Study.from_responses(fields, compare="drug")
    settings = Settings(compare=("drug",), trial_classes={"fast": "speed > 4", "slow": "speed < 2"})
    a, b, fast, slow = splits(study.fields, [each.load() for each in study.fields], settings, None)
    assert {*a.trials[0].used.sum(axis=2).flat, *b.trials[1].used.sum(axis=2).flat} == {10}
    expected = np.minimum((speed > 4).sum(axis=2), (speed < 2).sum(axis=2))
    for split, allowed in (fast, speed > 4), (slow, speed < 2):
        np.testing.assert_array_equal(split.trials[0].used.sum(axis=2), expected)
        assert allowed[split.trials[0].used].all()


def test_conditions_lose_the_same_duplicates():
    fields = drug_fields(MICE[:1])
    for data in fields.values():
        data.responses[:, 1] = data.responses[:, 0] * 2
    after = fields["m1", "f1", "after"].responses
    after[:, 3] = after[:, 2] * 2
    surveys = survey_study(Study.from_responses(fields, compare="condition"), Settings())[2]
    assert [survey["duplicates"] for survey in surveys] == [[[1, 0]]] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 <= abs(speed) < 3", [1, 0, 1, 0, 0]),
        ("speed < -1 OR speed == 3 and not speed > 5", [1, 0, 0, 1, 0]),
        ("speed != 0", [1, 0, 1, 1, 0]),
    ],
)
def test_a_condition_chooses_its_trials(text, expected):
    data = with_speed(recording(0, n_trials=5), np.tile([-2, 0, 1, 3, np.nan], (1, 8, 1)))
    members = class_members(data, {"a": text})
    assert members["a"][0, 0].tolist() == expected
    assert not members["not a"][0, 0, 4]


@pytest.mark.parametrize(
    "text", ["", "speed", "speed = 2", "1 < 2", "print(1) > 2", "speed.real > 2", "pupil > 2"]
)
def test_other_text_is_refused(text):
    data = with_speed(recording(0), np.full((1, 8, 24), 2.0))
    with pytest.raises(InputError, match=r"trial_classes\.a"):
        class_members(data, {"a": text})


@pytest.mark.parametrize(
    ("keys", "compare", "message"),
    [
        ("m f a, m f b", (), "under `compare`, here `condition`"),
        ("m f a, n f b", "condition", "rename the column to `group`"),
        ("m f a, m g ", "condition", "has no condition"),
        ("m f a, m f A", "condition", "2 times"),
        ("m f a, m g b", "area", "expected one of"),
        ("m f a, m g b", "day", "`periods`"),
    ],
)
def test_a_sheet_that_cannot_be_compared_is_refused(tmp_path, keys, compare, message):
    fields = {tuple(key.split(" ")): recording(i) for i, key in enumerate(keys.split(", "))}
    sheet = sheet_of(fields, tmp_path)
    with pytest.raises(InputError, match=message):
        corrnet.analyze(corrnet.read_study(sheet, compare=compare), **QUICK)
    assert message in check_study(sheet, Settings.check({"compare": compare})).problems[0]


def test_conditions_on_different_days_are_not_read_as_one(tmp_path):
    lines = ["mouse,field,day,drug,path"]
    for day, drug in enumerate(["no", "yes", "no", "yes"]):
        table = recording(day).responses[0].to_dataframe("response").reset_index()
        table.drop(columns="day").to_csv(tmp_path / f"{day}.csv", index=False)
        lines.append(f"m,f,{day},{drug},{day}.csv")
    (sheet := tmp_path / "fields.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"Pass `compare` to `corrnet\.read_study`"):
        corrnet.analyze(corrnet.read_study(sheet), compare=["drug"], **QUICK)
    assert list(corrnet.read_study(sheet, compare="drug")["m", "f [drug: yes]"].day) == [1, 3]


def test_groups_are_cut_to_the_trials_of_the_poorer():
    def groups_of(n_trials):
        fields = {("m1", "f"): recording(0), ("m2", "f"): recording(1, 0, n_trials)}
        study = Study.from_responses(fields, groups={"m1": "a", "m2": "b"})
        _, settings, surveys = survey_study(study, Settings())
        return design_of(surveys, settings).groups

    assert groups_of(24) is None and groups_of(10).sizes.trials == 10
