"""From the mice's summaries and the pooled results to an Analysis."""

import json
import platform
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from statsmodels.stats.multitest import multipletests

from corrnet.analysis import histograms
from corrnet.analysis.control_names import SUBSETS
from corrnet.analysis.design import unit_of
from corrnet.analysis.example import example
from corrnet.analysis.over_mice import UnitValues, animal_tests
from corrnet.analysis.pooled import by_period, curves, published_tests
from corrnet.analysis.verdicts import count_verdicts, trends, verdict_tests, verdicts
from corrnet.results.analysis import Analysis
from corrnet.results.tables import FORMAT_VERSION, Tables, combine
from corrnet.settings import UNTESTED, Settings
from corrnet.stats.catalog import STATISTICS
from corrnet.stats.correlogram import COLUMNS as CORRELOGRAM_COLUMNS
from corrnet.stats.measures import OVERALL_BINS
from corrnet.stats.periods import NO_GAP, label_periods, period_names
from corrnet.study import Study

TEST_COLUMNS = [
    *("statistic", "direction", "period", "group", "bin", "control", "against", "unit", "n"),
    *("estimate", "ci_low", "ci_high", "test", "p", "family", "p_bonferroni"),
]
MOUSE_COLUMNS = [
    *("mouse", "group", "statistic", "direction", "period", "bin", "control"),
    *("value", "label_shuffle", "trial_shuffle", "n_pairs", "pairs_kept", "usable"),
]
EFFECTS = ("hedges_g", "g_low", "g_high")
LIBRARIES = ("corrnet", "numpy", "scipy", "pandas", "xarray", "numba", "statsmodels")


def assemble(
    study: Study,
    parts: Iterable[Tables],
    stored: Callable[[str, str], xr.Dataset],
    settings: Settings,
) -> Analysis:
    """Run every test on the tables of the earlier steps."""
    tables = histograms.add_up(combine(parts))
    intervals = [ends for days in tables["fields"]["days"] for ends in pairwise(days)]
    periods = tables["periods"] = label_periods(pd.DataFrame(sorted(intervals)), settings)
    unit, main = unit_of(len(study.mice)), list(periods["label"][periods["main"]])
    if unit == "field":
        tables["field_values"] = _with_only_fields(tables, study)
    for name in {"values", "field_values", "evidence"} & set(tables):
        tables[name] = _labelled(tables[name], periods, settings)
    pooled = by_period(tables.pop("replicates"), periods, settings)
    groups, leave_out = study.groups, settings.robustness
    mice = UnitValues(tables["values"], pooled, "mouse", groups)
    units = mice if unit == "mouse" else UnitValues(tables["field_values"], pooled, unit, groups)
    rows = [*animal_tests(units, period_names(settings), leave_out), *published_tests(pooled, main)]
    n_verdicts = count_verdicts(mice.mice, groups, len(main))
    tables["verdicts"] = verdicts(tables["evidence"], mice, main, n_verdicts, leave_out)
    rows += verdict_tests(tables["verdicts"], tables["evidence"], groups)
    tables |= corrected_tests(rows, main)
    tables["trends"] = trends(tables["quality"])
    values = tables.pop("values")
    values["group"] = [groups.get(mouse, "") for mouse in values["mouse"]]
    tables["mice"] = values[MOUSE_COLUMNS]
    correlogram = tables["correlogram"]
    correlogram["group"] = [groups.get(mouse, "") for mouse in correlogram["mouse"]]
    tables["correlogram"] = correlogram[["mouse", "group", *CORRELOGRAM_COLUMNS]]
    tables["curves"] = curves(pooled)
    for field in study.fields:
        with stored(field.mouse, field.name) as correlations:
            if shown := example(field.load(), correlations, settings):
                tables |= shown
                break
    return Analysis(dict(sorted(tables.items())), _provenance(study, tables, settings), stored)


def _with_only_fields(tables: Tables, study: Study) -> pd.DataFrame:
    """The values of all fields. Those of a mouse's only field are the mouse's own."""
    only = {mouse: fields[0].name for mouse, fields in study.mice.items() if len(fields) == 1}
    own = tables["values"][tables["values"]["mouse"].isin(only)]
    parts = [{"field_values": own.assign(field=own["mouse"].map(only))}, tables]
    values = combine(parts)["field_values"]
    return values.sort_values("mouse", kind="stable", ignore_index=True)


def _labelled(values: pd.DataFrame, periods: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """With each (period, gap) replaced by its label, in order, and controls last."""
    labels = dict(
        zip(zip(periods["period"], periods["gap"], strict=True), periods["label"], strict=True)
    )
    keys = list(zip(values["period"], values["gap"], strict=True))
    days = {key for key in keys if key[1] == NO_GAP}
    labels |= {key: key[0] for key in sorted(days, key=partial(_place, period_names(settings)))}
    names = dict.fromkeys([*period_names(settings), *labels.values()])
    position = {name: index for index, name in enumerate(names)}
    order = np.array([position[labels[key]] for key in keys], int)
    labelled = values.assign(period=[labels[key] for key in keys]).drop(columns="gap")
    varied = (values["control"] != "none").to_numpy(bool)
    return labelled.iloc[np.lexsort((order, varied))].reset_index(drop=True)


def _place(periods: list[str], key: tuple[str, float]) -> tuple[int, float]:
    """Periods in their order, and then single days in theirs."""
    return (0, periods.index(key[0])) if key[0] in periods else (1, float(key[0].split()[1]))


def corrected_tests(rows: list[dict[str, Any]], periods: list[str]) -> Tables:
    """`tests`, and `comparisons`: the contrasts among them, with standardised effect sizes."""
    defaults = {"group": "all", "control": "none", "kind": None}
    rows = [defaults | row for row in rows if np.isfinite(row["estimate"])]
    for row in rows:
        row |= {"family": row.get("family") or _family(row, periods)} | dict(
            zip(EFFECTS, row.get("effect", ()), strict=False)
        )
    table = pd.DataFrame(rows, columns=[*TEST_COLUMNS, "kind", *EFFECTS])
    tested = table["p"].dropna().astype(float).groupby(table["family"])
    table["p_bonferroni"] = tested.transform(lambda p: multipletests(p, method="bonferroni")[1])
    contrasts = table[table["kind"].notna() & (table["unit"] != "pair")]
    return {"tests": table[TEST_COLUMNS], "comparisons": contrasts.reset_index(drop=True)}


def _family(row: dict[str, Any], periods: list[str]) -> str:
    """The tests that Bonferroni corrects together: those that answer one question."""
    scope = "overall" if row["bin"] in OVERALL_BINS else "by bin"
    # The experiment has worked if it has in any period or group.
    anywhere = row["statistic"] == "exposure" and not row["kind"] and row["period"] in periods
    parts = [
        f"{STATISTICS[row['statistic']].question or row['statistic']} {scope}",
        f"between {row['kind']}" if row["kind"] else f"against {row['against']}",
        None if anywhere or row["kind"] == "periods" else f"period {row['period']}",
        None
        if anywhere or row["kind"] == "groups" or row["group"] == "all"
        else f"group {row['group']}",
        None if row["kind"] in SUBSETS or row["control"] == "none" else row["control"],
        f"by {row['unit']}",
    ]
    return "; ".join(filter(None, parts))


def _provenance(study: Study, tables: Tables, settings: Settings) -> dict[str, Any]:
    inputs = tables["fields"][["mouse", "field", "simulated", "sha256"]].to_dict("records")
    for row, applied in zip(inputs, tables["fields"]["reading"], strict=True):
        row["reading"] = json.loads(applied)
    simulated = any(field["simulated"] for field in inputs)
    return {
        "format_version": FORMAT_VERSION,
        "simulated": simulated,
        "seed": settings.seed,
        "settings": settings.model_dump(mode="json", exclude=UNTESTED | {"synthetic"})
        | settings.model_dump(mode="json", include={"synthetic"} & settings.model_fields_set),
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "inputs": [dict(f.columns) | row for f, row in zip(study.fields, inputs, strict=True)],
    }
