"""The whole analysis in one process."""

from typing import Any

import xarray as xr
from tqdm.auto import tqdm

from corrnet.analysis.assemble import assemble
from corrnet.analysis.fields import correlate_field
from corrnet.analysis.mouse import summarize_fields, summarize_mouse
from corrnet.analysis.pooled import pool, unit_of
from corrnet.analysis.result import Analysis
from corrnet.analysis.robustness import vary_mouse
from corrnet.analysis.survey import resolve, survey_field
from corrnet.errors import InputError
from corrnet.settings import Settings
from corrnet.stats.prediction import DIRECTIONS
from corrnet.study import Study


def analyze(study: Study, *, progress: bool = True, **options: Any) -> Analysis:
    """Compute correlations, their statistics across days, and every test.

    The numbers are those that the workflow gives for the same study and settings.

    Parameters
    ----------
    study
        From `read_study`, `Study.from_responses` or `synthetic.study`.
    progress
        Show a progress bar once the work has taken two seconds.
    **options
        Any of `Settings`, such as `n_resamples`, `seed`, `bins` and `periods`.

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
    settings = resolve(settings, [survey_field(f, settings) for f in study.fields])
    stored: dict[tuple[str, str], xr.Dataset] = {}
    parts = []
    bar: dict[str, Any] = {"delay": 2, "disable": not progress, "leave": False}
    for mouse, fields in tqdm(study.mice.items(), "Mice", **bar):
        own = [correlate_field(field, settings) for field in fields]
        stored |= {(mouse, field.name): each for field, each in zip(fields, own, strict=True)}
        parts.append(summarize_mouse(fields, own, settings))
        parts.append(vary_mouse(fields, own, settings, unit_of(len(study.mice))))
        if unit_of(len(study.mice)) == "field":
            parts.append(summarize_fields(fields, own, settings))
    for direction in tqdm(DIRECTIONS, "Pooled pairs", **bar):
        parts.append(pool(list(stored.values()), direction, settings))
    return assemble(study, parts, lambda *names: stored[names], settings)
