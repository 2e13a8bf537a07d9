"""The whole analysis in one process."""

import shutil
import weakref
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Unpack

import xarray as xr
from tqdm.auto import tqdm

from corrnet._keywords import SettingsKeywords
from corrnet._memory import SMALL_BYTES
from corrnet.analysis.assemble import assemble
from corrnet.analysis.correlate import correlate_field
from corrnet.analysis.cost import require_room, stored_bytes
from corrnet.analysis.design import design_of
from corrnet.analysis.per_mouse import summarize_fields, summarize_mouse
from corrnet.analysis.pooled import pool
from corrnet.analysis.robustness import robustness_values
from corrnet.analysis.survey import survey_study
from corrnet.errors import InputError
from corrnet.io.output import file_name
from corrnet.results.analysis import Analysis
from corrnet.results.correlations import open_stored, stored_name, write_mouse
from corrnet.settings import Settings
from corrnet.stats.measures import DIRECTIONS
from corrnet.study import Field, Study


def analyze(
    study: Study, *, progress: bool = True, **options: Unpack[SettingsKeywords]
) -> Analysis:
    """Compute correlations, their statistics across days, and every test.

    The numbers are those that the workflow gives for the same study and settings. A study
    that cannot fit in memory is refused at once. Correlations of over 256 MiB are kept in the
    system's temporary folder for as long as the result lives.

    Parameters
    ----------
    study
        From `read_study`, `Study.from_responses` or `synthetic.study`.
    progress
        Show a progress bar once the work has taken two seconds.
    **options
        Any of `Settings`, such as `n_resamples`, `seed`, `bins` and `periods`. A whole settings
        file can be passed, so those of other steps are allowed: `models` and `fit_effort` are for
        `fit_models`, and `fields` and `deposit` tell the workflow where to find the study.
        `reading` and `synthetic` must agree with how `study` was made.

    Returns
    -------
    Analysis
        Start with its `verdicts` and `tests`. `save` writes it to a folder.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> analysis = analyze(synthetic.study(n_mice=3, n_neurons=30), n_resamples=10, progress=False)
    >>> sorted(set(analysis.tests["unit"]))
    ['mouse', 'pair']
    """
    if not isinstance(study, Study):
        raise InputError(
            f"Found a {type(study).__name__}; expected a Study. "
            "Make one with corrnet.read_study or corrnet.Study.from_responses."
        )
    settings = Settings.check(options, "options")
    study.require_made_with(settings)
    study, settings, surveys = survey_study(study, settings)
    require_room(surveys, settings.model_copy(update={"models": ()}))
    stored = _Correlations(on_disk=stored_bytes(surveys, settings) > SMALL_BYTES)
    design, parts = design_of(surveys, settings), []
    bar: dict[str, Any] = {"delay": 2, "disable": not progress, "leave": False}
    for fields in tqdm(study.mice.values(), "Mice", **bar):
        own = stored.add(fields, settings)
        parts += [
            summarize_mouse(fields, own, settings),
            robustness_values(fields, own, *design),
        ]
        if design.needs_fields(len(fields)):
            parts.append(summarize_fields(fields, own, settings))
    for direction in tqdm(DIRECTIONS, "Pooled pairs", **bar):
        parts.append(pool([stored(*names) for names in study], direction, settings))
    return assemble(study, parts, stored, settings)


class _Correlations:
    """Each field's correlations, in memory or in a temporary folder that lasts as long as this."""

    def __init__(self, on_disk: bool) -> None:
        self.fields: dict[tuple[str, str], xr.Dataset] = {}
        self.folder = Path(mkdtemp(prefix="corrnet-")) if on_disk else None
        if self.folder:
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def add(self, fields: list[Field], settings: Settings) -> list[xr.Dataset]:
        """Correlate one mouse's fields."""
        mouse, made = fields[0].mouse, (correlate_field(field, settings) for field in fields)
        if self.folder:
            write_mouse(made, self.folder / file_name(mouse))
        else:
            self.fields |= {(mouse, each.attrs["field"]): each for each in made}
        return [self(mouse, field.name) for field in fields]

    def __call__(self, mouse: str, field: str) -> xr.Dataset:
        if self.folder:
            return open_stored(self.folder / stored_name(mouse, field))
        return self.fields[mouse, field]
