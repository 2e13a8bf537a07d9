"""The whole fit, and its result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from tqdm.auto import tqdm

from corrnet.analysis.periods import period_names
from corrnet.analysis.survey import resolve, survey_field
from corrnet.analysis.tables import FORMAT_VERSION, Tables, combine, read_tables, write_tables
from corrnet.errors import InputError
from corrnet.fit.comparison import RANKING_COLUMNS, compare, conclusion
from corrnet.fit.search import recorded_table, search_model
from corrnet.fit.targets import targets_of
from corrnet.io.output import replacing, write_csv
from corrnet.models.catalog import load_model
from corrnet.models.interface import Model
from corrnet.settings import Settings
from corrnet.study import Study


@dataclass(frozen=True, repr=False)
class Fit:
    """The results of `corrnet.fit_models`. Every table has each period, baseline first."""

    tables: Tables

    @property
    def ranking(self) -> pd.DataFrame:
        """A row for each scenario of each model, best first within a period."""
        return self.tables["ranking"]

    @property
    def regions(self) -> pd.DataFrame:
        """Each parameter's best value, and its extent in the 90% plausible region."""
        return self.tables["regions"]

    @property
    def summaries(self) -> pd.DataFrame:
        """Each summary of each scenario at its best parameters, beside the data's."""
        return self.tables["summaries"]

    @property
    def conclusions(self) -> dict[str, str]:
        """What may be said of each period that could be fitted."""
        return {
            period: conclusion(rows) for period, rows in self.ranking.groupby("period", sort=False)
        }

    def save(self, folder: str | Path) -> None:
        """Write the tables as CSV, the summaries as NetCDF, and all that `load` needs."""
        for name in ("ranking", "regions", "summaries"):
            write_csv(self.tables[name], Path(folder, f"{name}.csv"))
        axes = ["period", "model", "scenario", "summary"]
        labelled = (
            self.summaries.set_index(axes).to_xarray() if len(self.summaries) else xr.Dataset()
        )
        with replacing(Path(folder, "summaries.nc")) as draft:
            labelled.assign_attrs(format_version=FORMAT_VERSION).to_netcdf(draft, engine="netcdf4")
        write_tables(self.tables, Path(folder, "fit.json"))

    @classmethod
    def load(cls, folder: str | Path) -> "Fit":
        """Open a folder that `save` or the workflow wrote, such as `results/demo/fit`."""
        return cls(read_tables(Path(folder, "fit.json")))

    def __repr__(self) -> str:
        return f"Fit({self.conclusions})"


def fit_models(
    study: Study,
    models: Sequence[str | Model] | None = None,
    *,
    progress: bool = True,
    **options: Any,
) -> Fit:
    """Rank the scenarios of circuit models by how well they reproduce a study.

    Each model runs on each field's first-day tuning, with the field's trials and days, and with
    its measurement noise matched. Parameters are chosen without one mouse and scored on that mouse.

    Parameters
    ----------
    study
        From `read_study`, `Study.from_responses` or `synthetic.study`.
    models
        Built-in names, "file.py:Name", or models themselves; by default the setting `models`.
    progress
        Show a progress bar once the work has taken two seconds.
    **options
        Any of `Settings`, such as `seed`, `periods` and `fit_effort`.
    """
    settings = Settings.check(options, "options")
    chosen = settings.models if models is None else [models] if isinstance(models, str) else models
    loaded = [load_model(model) for model in chosen]
    settings = resolve(settings, [survey_field(field, settings) for field in study.fields])
    bar = tqdm(loaded, "Models", delay=2, disable=not progress, leave=False)
    return assemble_fit([search_study(model, study, settings) for model in bar], settings)


def search_study(model: Model, study: Study, settings: Settings) -> Tables:
    """One model's searches in every period, with the `recorded` summaries that they aimed at."""
    parts = []
    for period in period_names(settings):
        if targets := targets_of(study, settings, period):
            recorded = recorded_table(targets).rename_axis("mouse").reset_index()
            tables = search_model(model, targets, settings)
            tables["scenarios"]["fit_effort"] = settings.fit_effort
            tables["recorded"] = recorded.melt("mouse", var_name="summary")
            parts.append({name: table.assign(period=period) for name, table in tables.items()})
    return combine(parts)


def assemble_fit(searches: Iterable[Tables], settings: Settings) -> Fit:
    """Compare the searches of all models, period by period."""
    tables = combine(searches)
    if tables and tables["scenarios"].duplicated(["period", "model", "scenario"]).any():
        raise InputError(
            "Two of the `models` have the same name. Give each its own, and list it once."
        )
    empty = pd.DataFrame(columns=["period"])
    parts = [
        {
            "ranking": pd.DataFrame(columns=RANKING_COLUMNS),
            "regions": empty,
            "summaries": empty,
            "recorded": empty,
        }
    ]
    for period in period_names(settings) if tables else ():
        own = {name: table[table["period"] == period] for name, table in tables.items()}
        if len(long := own["recorded"].drop_duplicates(["mouse", "summary"])):
            recorded = long.pivot(index="mouse", columns="summary", values="value")
            result = compare(own, recorded[long["summary"].unique()]) | {"recorded": long}
            parts.append({name: table.assign(period=period) for name, table in result.items()})
    return Fit(combine(parts))
