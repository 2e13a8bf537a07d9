"""`fit_models`, which ranks circuit models against a study, and `Fit`, which holds the results."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr
from tqdm.auto import tqdm

from corrnet._keywords import FitKeywords
from corrnet._threads import one_thread
from corrnet.analysis.cost import require_room
from corrnet.analysis.per_mouse import describe_field
from corrnet.analysis.survey import survey_study
from corrnet.errors import InputError, refuse
from corrnet.fit.background import Background
from corrnet.fit.comparison import RANKING_COLUMNS, WORKING_COLUMNS, conclusion, ingredients, rank
from corrnet.fit.recording import Recording, mouse_tables, recordings_of
from corrnet.fit.scenario_tables import fit_model
from corrnet.fit.simulation import WHITENING
from corrnet.io.netcdf import write_netcdf
from corrnet.io.output import write_csv
from corrnet.models._inputs import SHARED
from corrnet.models.catalog import load_model
from corrnet.models.interface import Model, scenarios_of
from corrnet.results.earlier import converted_fit, exported
from corrnet.results.manifest import Manifest, files_in, require_finished
from corrnet.results.names import FIT_EXPORTS, FIT_TABLES
from corrnet.results.ownership import Identity, digest, fit_origin
from corrnet.results.tables import FORMAT_VERSION, Tables, combine, read_tables, write_tables
from corrnet.settings import Settings
from corrnet.stats.periods import period_names
from corrnet.study import Study

SAME_NAME = "Two of the `models` have the same name. Give each its own, and list it once."
# A parameter becomes a column beside these.
RESERVED_NAMES = (*RANKING_COLUMNS, *WORKING_COLUMNS, *Background._fields, WHITENING)
OTHER_FOLDER = "Choose another folder, or first save this study's analysis with `replace=True`."


@dataclass(frozen=True, repr=False)
class Fit:
    """The results of `corrnet.fit_models`. Every table has each period, baseline first.

    Attributes
    ----------
    tables
        Those of the properties below. Also each scenario's fitted correlogram in `curves`, its
        index and stability by bin in `published`, the contenders' plausible parameters in `draws`,
        and each mouse's values in `recorded` and `recorded_curves`.
    origin
        Checksums of the data and settings, by which `Analysis.save` knows the fit as its own.
    """

    tables: Tables
    origin: dict[str, Any] | None = None

    @property
    def ranking(self) -> pd.DataFrame:
        """A row for each scenario of each model, best first within a period."""
        return self.tables["ranking"]

    @property
    def regions(self) -> pd.DataFrame:
        """Each parameter's best value, its extent in the 90% region, and any half-life in days."""
        return self.tables["regions"]

    @property
    def summaries(self) -> pd.DataFrame:
        """Each summary of each scenario at its best parameters, beside the data's."""
        return self.tables["summaries"]

    @property
    def ingredients(self) -> pd.DataFrame:
        """Whether the data need, allow or rule out input drift, network drift and learning."""
        return self.tables["ingredients"]

    @property
    def shares(self) -> pd.DataFrame:
        """In each scenario, how much of SC and of NC is the circuit's and how much background."""
        return self.tables["shares"]

    @property
    def conclusions(self) -> dict[str, str]:
        """What may be said of each period that could be fitted."""
        return {row.period: row.conclusion for row in self.tables["conclusions"].itertuples()}

    def save(self, folder: str | Path) -> None:
        """Write the tables as CSV, the summaries as NetCDF, and all that `load` needs.

        Parameters
        ----------
        folder
            Where to write, such as `results/demo/fit`. An earlier fit is replaced, and a report
            beside `fit/` that shows it is removed. Your own files are left alone.
        """
        is_shared = (path := Path(folder).absolute()).name == "fit"
        manifest = Manifest(path.parent if is_shared else folder)
        origin = self.origin or {}
        manifest.require_owner(Identity(checksums=origin.get("checksums", [])), OTHER_FOLDER)
        has_fit = "fit/fit.json" in manifest.files and (path / "fit.json").is_file()
        beside = fit_digest(Fit.read(path)) if has_fit else None
        with manifest.drafting() as draft:
            (inner := draft / "fit" if is_shared else draft).mkdir(exist_ok=True)
            self.write(inner)
            manifest.put(draft, "fit", files_in(draft), origin=origin.get("digest"))
        # A report that does not say which fit it shows was made from the one beside it.
        shown = {
            name: part.get("fit", beside)
            for name, part in manifest.parts.items()
            if name == "report" or name.startswith("figure/figures/")
        }
        manifest.remove(
            [name for name, own in shown.items() if own not in (None, fit_digest(self))]
        )

    def write(self, folder: Path) -> None:
        """Write the files of `save` into an empty folder, with no record."""
        for name, table in exported(self.tables, FIT_EXPORTS).items():
            write_csv(table, folder / f"{name}.csv")
        axes = ["period", "model", "scenario", "summary"]
        labelled = (
            self.summaries.set_index(axes).to_xarray() if len(self.summaries) else xr.Dataset()
        )
        write_netcdf(labelled.assign_attrs(format_version=FORMAT_VERSION), folder / "summaries.nc")
        origin = {"origin": pd.DataFrame({"json": [json.dumps(self.origin)]})}
        write_tables(self.tables | (origin if self.origin else {}), folder / "fit.json")

    @classmethod
    def load(cls, folder: str | Path) -> "Fit":
        """Open a saved fit.

        Parameters
        ----------
        folder
            One that `save` or the workflow wrote, such as `results/demo/fit`.
        """
        require_finished(path := Path(folder).absolute())
        if path.name == "fit":
            require_finished(path.parent)
        return cls.read(folder)

    @classmethod
    def read(cls, folder: str | Path) -> "Fit":
        """Like `load`, but it opens an unfinished folder too, whose files may be mixed."""
        tables = converted_fit(read_tables(Path(folder, "fit.json")))
        origin = tables.pop("origin", None)
        return cls(tables, None if origin is None else json.loads(origin["json"][0]))

    def __repr__(self) -> str:
        return "\n".join(self._lines()) or "Fit: there was nothing to fit."

    def _lines(self) -> Iterator[str]:
        for period, rows in self.ranking.groupby("period", sort=False):
            which = "" if period == "all" else f" of period {period}"
            yield f"Fit{which}: {self.conclusions[period]}."
            for row in rows[rows["fits"].astype(bool)][:1].itertuples():
                yield f"  Best scenario that fits: {row.model}, {row.scenario}"
            for row in self.ingredients.itertuples():
                if row.period == period:
                    yield f"  {row.ingredient.capitalize()}: {row.status}"


def fit_models(
    study: Study,
    models: Sequence[str | Model] | str | Model | None = None,
    *,
    progress: bool = True,
    **options: Unpack[FitKeywords],
) -> Fit:
    """Rank the scenarios of circuit models by how well they reproduce a study's correlogram.

    Each model runs on the fields' first-day tuning, with the study's days. Beside the circuit, each
    may have a background that is fixed, new each day, or from outside. A period whose verdict is
    undetermined is not ranked.

    Parameters
    ----------
    study
        From `read_study`, `Study.from_responses` or `synthetic.study`.
    models
        Built-in names, "file.py:Name", or models themselves; by default the setting `models`.
    progress
        Show a progress bar once the work has taken two seconds.
    **options
        Any of `Settings`, such as `seed`, `periods` and `fit_effort`. A whole settings file can be
        passed. Give the same settings as to `analyze`, since the fit uses its verdict and bins.

    Returns
    -------
    Fit
        Its tables are empty if no field has ten tuned neurons on a period's first day and on a
        later one.
    """
    if not isinstance(study, Study):
        raise InputError(
            f"study: found a {type(study).__name__}; expected a Study. Make one with "
            "`corrnet.read_study` or `corrnet.Study.from_responses`."
        )
    settings = Settings.check(options, "options")
    study.require_made_with(settings)
    chosen: Any = settings.models if models is None else models
    several = isinstance(chosen, Iterable) and not isinstance(chosen, str)
    loaded = [load_model(model) for model in (chosen if several else [chosen])]
    # Checked now, so that a slip in the last model does not wait for the others' searches.
    for model in loaded:
        _check_scenarios(model)
    if len({model.name for model in loaded}) < len(loaded):
        raise InputError(SAME_NAME)
    study, settings, surveys = survey_study(study, settings)
    require_room(surveys, settings)
    bar: dict[str, Any] = {"delay": 2, "disable": not progress, "leave": False}
    searches = []
    if loaded:
        mice = [mouse_tables(own, settings) for own in tqdm(study.mice.values(), "Mice", **bar)]
        recordings = list(recordings_of(study, mice, settings))
        searches = [
            search_study(each, recordings, settings) for each in tqdm(loaded, "Models", **bar)
        ]
        searches += [{"fields": own["fields"]} for own in mice]
    return assemble_fit(searches, study, settings)


@one_thread()
def search_study(model: Model, recordings: Iterable[Recording], settings: Settings) -> Tables:
    """One model's scenarios, fitted to every period."""
    _check_scenarios(model)
    try:
        return combine(fit_model(model, recording, settings) for recording in recordings)
    finally:
        SHARED.clear()  # the process may go on to other work


def fit_digest(fit: Fit) -> str:
    """A hash that tells one fit from another."""
    return digest(fit.ranking)


def assemble_fit(searches: Iterable[Tables], study: Study, settings: Settings) -> Fit:
    """Compare the searches of all models, period by period.

    The study is read for its checksums only if no search brings the mice's table `fields`.
    """
    tables = combine(searches)
    if (fields := tables.pop("fields", None)) is None:
        fields = pd.concat([describe_field(field, field.load()) for field in study.fields])
    scenarios = tables.pop("scenarios", pd.DataFrame(columns=["period", "model", "scenario"]))
    if scenarios.duplicated(["period", "model", "scenario"]).any():
        raise InputError(SAME_NAME)
    empty = {name: pd.DataFrame(columns=["period"]) for name in FIT_TABLES}
    parts = [empty | {"ranking": pd.DataFrame(columns=RANKING_COLUMNS)}]
    for period in period_names(settings):
        if len(own := scenarios[scenarios["period"] == period]):
            parts.append(_compared(period, rank(own), tables))
    return Fit(combine(parts), fit_origin(fields.drop_duplicates(["mouse", "field"]), settings))


def _compared(period: str, ranking: pd.DataFrame, searched: Tables) -> Tables:
    """One period's tables."""
    tables = {name: table[table["period"] == period] for name, table in searched.items()}
    for name in {"recorded", "recorded_curves"} & set(tables):  # each model's search repeats them
        tables[name] = tables[name].drop_duplicates()
    if "draws" in tables:
        contenders = ranking.loc[ranking["contender"], ["model", "scenario"]]
        tables["draws"] = tables["draws"].merge(contenders)
    rows = [(period, *row) for row in ingredients(ranking)]
    tables["ingredients"] = pd.DataFrame(rows, columns=["period", "ingredient", "status"])
    # Stored, so that a fit keeps its conclusion if a later release draws them differently.
    tables["conclusions"] = pd.DataFrame({"period": [period], "conclusion": conclusion(ranking)})
    return tables | {"ranking": ranking.drop(columns=WORKING_COLUMNS)}


def _check_scenarios(model: Model) -> None:
    refuse(f"model `{model.name}`", dict.fromkeys(_scenario_problems(model)))


def _scenario_problems(model: Model) -> Iterator[str]:
    scenarios = scenarios_of(model)
    if not scenarios or len({each.name for each in scenarios}) < len(scenarios):
        yield "`scenarios` must hold at least one, and each needs a name of its own."
    for name in (name for scenario in scenarios for name in scenario.free):
        if name in RESERVED_NAMES:
            yield f"the parameter `{name}` has a name that the ranking uses. Rename it."
        elif not _is_range(found := model.parameters.get(name)):
            yield f"`parameters` gives {found!r} for `{name}`; expected its range, (low, high)."


def _is_range(ends: Any) -> bool:
    try:
        low, high = ends
        return bool(-np.inf < low <= high < np.inf)
    except (TypeError, ValueError):
        return False
