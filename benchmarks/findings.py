"""How often the report states a finding: python benchmarks/findings.py [--pool N] [--only TEXT].

Each row draws studies of six mice from a pool that `calcium.py` simulates, and counts what the
report's own paragraphs state. Only the statistics and controls that a row's paragraph reads are
computed. `tests/report/test_findings.py` runs a small version.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import Pool
from typing import Any, NamedTuple

import exposure
import numpy as np
import pandas as pd
import xarray as xr

from corrnet import Analysis, Study
from corrnet._seeds import generator
from corrnet.analysis.assemble import corrected_tests
from corrnet.analysis.correlate import correlate_controlled
from corrnet.analysis.over_mice import UnitValues, animal_tests
from corrnet.analysis.per_mouse import values_of
from corrnet.analysis.robustness import robustness_values
from corrnet.analysis.sizes import equalising
from corrnet.analysis.survey import survey_study
from corrnet.report.comparisons import comparison_answer
from corrnet.report.drift import drift_answer
from corrnet.report.exposure import exposure_answer
from corrnet.report.one_day import one_day_answer
from corrnet.settings import Settings
from corrnet.stats.catalog import DECODING, DRIFT, EXPOSURE, ONE_DAY, RATES, RECORDS, SESSIONS
from corrnet.stats.controls import ControlledField
from corrnet.stats.periods import interval_sets_of
from corrnet.stats.subject import Subject
from corrnet.study import DIMS

from calcium import DFF, MESSY
from worlds import imaged

N_MICE, HALF_LIFE = 6, 10
World = Callable[[np.random.Generator], xr.Dataset]


class Row(NamedTuple):
    """A truth: one world, or two that are compared as groups or as levels."""

    worlds: list[World]
    count: Callable[[Analysis], dict[str, bool]]
    options: dict[str, Any]


def drift_claimed(analysis: Analysis) -> dict[str, bool]:
    """Whether the answer says that a loss grows with time."""
    stated = drift_answer(analysis).findings
    return {"drift": any(each.sign > 0 and each.statistic in RATES.values() for each in stated)}


def drift_surviving(analysis: Analysis) -> dict[str, bool]:
    """The same, and whether the sentence has no word of wrong matches."""
    stated = [each for each in drift_answer(analysis).findings if each.statistic in RATES.values()]
    plain = any(each.sign > 0 and "match" not in each.caution for each in stated)
    return drift_claimed(analysis) | {"surviving on confirmed cells": plain}


def drift_measured(analysis: Analysis) -> dict[str, bool]:
    """The same, and whether the interval of the tuning's half-life covers the truth."""
    rows = analysis.tests.query("statistic == 'half_life_tuning_curve'")
    covers = (rows["ci_low"] <= HALF_LIFE) & (rows["ci_high"] >= HALF_LIFE)
    return drift_claimed(analysis) | {"half-life covered": covers.any()}


def _stated(word: str, findings: list, sign: Callable[[int], bool] = bool) -> dict[str, bool]:
    clear = [each for each in findings if sign(each.sign)]
    return {word: bool(clear), "without a caution": any(not each.caution for each in clear)}


def relation_claimed(analysis: Analysis) -> dict[str, bool]:
    """Whether the answer relates SC to NC."""
    return _stated("a relation", one_day_answer(analysis).findings)


def difference_claimed(analysis: Analysis) -> dict[str, bool]:
    """Whether the answer states any difference between the two sides."""
    return _stated(
        "a difference", [f for each in comparison_answer(analysis) for f in each.findings]
    )


def exposure_claimed(analysis: Analysis) -> dict[str, bool]:
    """Whether the answer is “yes”, which takes a positive score without a caution."""
    [paragraph] = exposure_answer(analysis)
    return {"yes": ": yes." in paragraph.text}


def _unequal_lists(rng: np.random.Generator) -> xr.Dataset:
    return xr.Dataset({"responses": (DIMS, exposure.unequal_sets(rng))})


def _plastic(rng: np.random.Generator) -> xr.Dataset:
    return xr.Dataset(
        {"responses": (DIMS, exposure.simulated(rng, pull=0.3, noise=0.8, active_share=1))}
    )


def rows() -> Iterator[tuple[str, Row]]:
    """Every truth, by name."""
    frozen = {"clean": {}, "all nuisances": MESSY, "all nuisances, ΔF/F": MESSY | DFF}
    for name, options in (frozen | {key: {key: MESSY[key]} for key in MESSY}).items():
        yield f"frozen: {name}", Row([partial(imaged, **options)], drift_claimed, {})
    drifting = partial(imaged, **MESSY, tuning_half_life=HALF_LIFE)
    yield "drifting: a half-life of 10 days", Row([drifting], drift_measured, {})
    accumulating = partial(imaged, **MESSY | {"mismatched": 0.05, "chained": True})
    for name, world in {"wrong ones accumulate": accumulating, "true drift": drifting}.items():
        yield f"matches: {name}", Row([world], drift_surviving, {"robustness": True})
    signals = {"events": {}, "ΔF/F": {"imaging_noise": 0.3}, "ΔF/F with neuropil": DFF}
    for name, options in signals.items():
        for words, carried in {"": 0, ", carry-over": 0.15}.items():
            world = partial(imaged, shared_noise=0, carry_over=carried, **options)
            yield (
                f"independent: {name}{words}",
                Row([world], relation_claimed, {"robustness": True}),
            )
    sides = {
        "10 and 30 trials": ({"n_trials": 10}, {"n_trials": 30}),
        "60 and 100 cells": ({"n_neurons": 60}, {}),
        "twice the imaging noise": ({"imaging_noise": 0.3}, {"imaging_noise": 0.6}),
        "half the events": ({}, {"spontaneous": 0.03, "evoked": 0.4}),
        "half as much shared noise again": ({}, {"shared_noise": 1.5}),
        "half the shared noise": ({}, {"shared_noise": 0.5}),
    }
    for name, both in sides.items():
        worlds = [partial(imaged, **MESSY | own) for own in both]
        if "shared" not in name:
            yield f"groups: {name}", Row(worlds, difference_claimed, {})
        yield f"areas: {name}", Row(worlds, difference_claimed, {"compare": ["area"]})
    lists = {"exposure": exposure.EXPOSURE}
    resized = {
        "n_stimuli": 34,
        "exposed": tuple(exposure.EXPOSURE["exposed"]),
        "exposed_change": 0.8,
    }
    for name, options in {
        "a growing gain": {"gain": 0.3, "gain_growth": 0.3},
        "carry-over": {"carry_over": 0.3},
    }.items():
        world = partial(imaged, **resized, **options)
        yield f"exposure: smaller responses, {name}", Row([world], exposure_claimed, lists)
    yield (
        "exposure: unequal lists, growing synchrony",
        Row([_unequal_lists], exposure_claimed, lists),
    )
    yield "exposure: learning", Row([_plastic], exposure_claimed, lists)


def pool_of(name: str, row: Row, size: int, seed: int) -> tuple[pd.DataFrame, Settings, dict]:
    """The values of a pool of mice, with the settings and each mouse's group."""
    fields, groups = {}, {}
    for index in range(size):
        rng, mouse = generator(seed, "findings", name, index), f"m{index:03}"
        if "compare" in row.options:
            fields |= {
                (mouse, area, area): world(rng)
                for area, world in zip("ab", row.worlds, strict=True)
            }
        else:
            side = index % len(row.worlds)
            fields[mouse, "f"], groups[mouse] = row.worlds[side](rng), "ab"[side]
    groups = groups if len(row.worlds) > 1 else {}
    study = Study.from_responses(
        fields, groups=groups or None, compare=row.options.get("compare", ())
    )
    quick = {"robustness": False, "n_resamples": 10, "duplicate_threshold": None}
    study, settings, surveys = survey_study(study, Settings.check(quick | row.options))
    questions = {
        relation_claimed: [ONE_DAY],
        difference_claimed: [
            ONE_DAY,
            DRIFT,
            SESSIONS,
            DECODING,
            "reliability",
            "cross-lag weights",
        ],
        exposure_claimed: [],
    }.get(row.count, [DRIFT])
    records = [each for each in RECORDS if each.question in questions or each.name in EXPOSURE]
    equal, tables = equalising(groups, surveys), []
    for mouse, own in study.mice.items():
        prepared = [ControlledField(each.load(), settings, mouse, each.name) for each in own]
        sets = interval_sets_of([each.days for each in prepared], settings)[:1]
        stored = [correlate_controlled(each, extras=False) for each in prepared]
        main = values_of(Subject(prepared, stored, sets), records).assign(
            control="none", mouse=mouse
        )
        tables += [
            main,
            robustness_values(own, stored, settings, "mouse", equal, records)["values"],
        ]
    values = pd.concat(each for each in tables if len(each))
    return values.query("period == 'all' and bin == 'all'"), settings, groups


def analysis_of(values: pd.DataFrame, settings: Settings, groups: dict[str, str]) -> Analysis:
    """As much of an analysis of some mice as the answer's paragraphs read."""
    units = UnitValues(values, {}, "mouse", groups)
    tables = corrected_tests(list(animal_tests(units, ["all"], settings.robustness)), ["all"])
    tables |= {
        "mice": values.assign(group=[groups.get(mouse, "") for mouse in values["mouse"]]),
        "fields": pd.DataFrame({"mouse": units.mice, "field": "f"}),
        "quality": pd.DataFrame({"day": [1]}),
        "sessions": pd.DataFrame(columns=["mouse"]),
        "periods": pd.DataFrame({"label": ["all"], "gap": 2, "main": True}),
        "verdicts": tables["tests"][["control"]].drop_duplicates(),
    }
    return Analysis(tables, {"settings": settings.model_dump(mode="json")}, None)


def rates(name: str, size: int, n_studies: int, seed: int = 0) -> pd.Series:
    """The share of studies with each of a row's outcomes. Groups have six mice each."""
    row, rng = dict(rows())[name], generator(seed, "studies", name)
    values, settings, groups = pool_of(name, row, size, seed)
    mice, outcomes = values["mouse"].unique(), []
    for _ in range(n_studies):
        sides = [mice[0::2], mice[1::2]] if groups else [mice]
        chosen = np.concatenate([rng.choice(side, N_MICE, replace=False) for side in sides])
        outcomes.append(
            row.count(analysis_of(values[values["mouse"].isin(chosen)], settings, groups))
        )
    return pd.DataFrame(outcomes).mean()


def main() -> None:
    """Print the table, in percent."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", type=int, default=120, help="mice of each truth")
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the truths whose names hold this text")
    options = parser.parse_args()
    names = [name for name, _ in rows() if options.only in name]
    measure = partial(rates, size=options.pool, n_studies=options.studies, seed=options.seed)
    with Pool() as workers:
        for name, found in zip(names, workers.imap(measure, names), strict=True):
            cells = (f"{word}: {100 * share:.0f}" for word, share in found.items())
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
