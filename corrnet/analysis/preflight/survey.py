"""A first look at every field, for the decisions that are made once a study."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from corrnet.analysis.preflight.copies import copies, fingerprints
from corrnet.analysis.sizes import sizes_of
from corrnet.analysis.trial_classes import class_members, shared_counts
from corrnet.errors import InputError, refuse
from corrnet.io.labels import labels
from corrnet.io.levels import level_problems, with_unified_levels
from corrnet.settings import MIN_EXPOSURE_STIMULI, Settings
from corrnet.stats import periods
from corrnet.stats.exposure_sets import design_problems, stimulus_sets
from corrnet.study import Field, Study, site_of, spelling, two_spellings, without_duplicates

MIN_CLASS_TRIALS = 4  # two in each half
MAX_LABELS = 12  # which make 78 classes of pairs


def survey_study(study: Study, settings: Settings) -> tuple[Study, Settings, list[dict[str, Any]]]:
    """The study without its duplicate cells, the settings resolved, and each field's survey."""
    if settings.reading.model_dump(exclude_defaults=True) and not any(
        f.files for f in study.fields
    ):
        raise InputError("options: `reading` is set, but this study has no files. Remove it.")
    settings = settings.model_copy(update={"compare": settings.compare or study.compare})
    refuse("The study", level_problems(study.fields, settings.compare))
    study = Study(with_unified_levels(study.fields, settings.compare))
    surveys = [survey_field(field, settings, study.fields) for field in study.fields]
    refuse("The study", copies(surveys))
    fields = (f.without(s["duplicates"]) for f, s in zip(study.fields, surveys, strict=True))
    return Study(fields), resolve(settings, surveys), surveys


def survey_field(field: Field, settings: Settings, others: Sequence[Field] = ()) -> dict[str, Any]:
    """Check a field, find its duplicate cells, and count and describe the rest.

    Among the study's `others` may be the same field of view in other conditions.
    """
    # Imported here, because a run with nothing to do needs no compiler.
    from corrnet.analysis.quality import match_checks
    from corrnet.stats._sessions import count_flat
    from corrnet.stats.controls import unmet_controls

    data = field.load()
    refuse(field, unmet_controls(data, settings))
    stimuli = labels(data["stimulus"].values)
    if len(unnamed := data["stimulus"].values[stimuli == ""]):
        raise InputError(
            f"{field}: a stimulus has the id {str(unnamed[0])!r}, which stands for a missing "
            "value. Name it, or remove its trials."
        )
    marks = [fingerprints(day) for day in data.responses.values]
    duplicates = _duplicates(field, data, others, settings)
    data = without_duplicates(data, duplicates)
    flat, active = count_flat(data.responses.values, settings.min_active_trials)
    days = data["day"].values.astype(float).tolist()
    seen = np.array([np.isfinite(day).any(axis=(1, 2)) for day in data.responses.values])
    matches = match_checks(data.responses.values, settings.min_active_trials)
    return {
        "mouse": field.mouse,
        "field": field.name,
        "group": spelling(field.columns.get("group", "")),
        "duplicates": duplicates,
        "fingerprints": marks,
        "tracked": (seen[:-1] & seen[1:]).sum(axis=1).tolist(),
        "unmatched": [
            ends for ends, (_, doubtful) in zip(pairwise(days), matches, strict=True) if doubtful
        ],
        "rates": [
            reason if day is None else f"day {day:g}: {reason}"
            for day, what, reason, *_ in json.loads(data.attrs.get("notes", "[]"))
            if what == "rate"
        ],
        "flat": flat,
        "active": active,
        "any_response": bool(seen.any()),
        "days": days,
        "stimuli": stimuli.tolist(),
        "stimuli_not_found": json.loads(data.attrs.get("stimuli_not_found", "[]")),
        "labels": sorted(set(labels(data[label].values).tolist()) - {""})
        if (label := settings.pair_label)
        else [],
        "shape": list(data.responses.shape),
        "sizes": list(sizes_of(data.responses.values)),
        "class_stimuli": _class_stimuli(field, data, settings),
    }


def _duplicates(
    field: Field, data: xr.Dataset, others: Sequence[Field], settings: Settings
) -> list[list[int]]:
    """A field's duplicate cells, judged over all conditions that have its neurons.

    Otherwise a drug that raises correlations would lose its most correlated cells.
    """
    from corrnet.stats.duplicates import find_duplicates

    days: Any = []
    site = field.mouse, site_of(field.name)
    same = {each.name: each for each in others if (each.mouse, site_of(each.name)) == site}
    for name in sorted({*same, field.name}):
        with suppress(InputError):  # its own survey says what is wrong with it
            own = data if name == field.name else same[name].load()
            if own.indexes["neuron"].equals(data.indexes["neuron"]):
                days += list(own.responses.values)
    return find_duplicates(days, settings.duplicate_threshold, settings.min_active_trials)


def _class_stimuli(field: Field, data: xr.Dataset, settings: Settings) -> list[int]:
    """For each day, the stimuli that have enough trials of every one of `trial_classes`."""
    if not settings.trial_classes:
        return []
    try:
        counts = shared_counts(class_members(data, settings.trial_classes))
    except InputError as error:
        raise InputError(f"{field}: {error}") from None
    return (counts >= MIN_CLASS_TRIALS).sum(axis=1).tolist()


def doubts(survey: dict[str, Any]) -> Iterator[str]:
    """What does not stop a run, but should be looked at before it."""
    name = "mouse {mouse}, field {field}".format_map(survey)
    for day, next_day in survey["unmatched"]:
        yield (
            f"{name}, day {day:g} to {next_day:g}: cells resemble their matches no more than other "
            "cells. Check the match table, unless tuning remapped fully."
        )
    yield from (f"{name}, {conflict}." for conflict in survey["rates"])
    for day, count in zip(survey["days"], survey["class_stimuli"], strict=False):
        if count < survey["shape"][2] / 2:
            yield (
                f"{name}, day {day:g}: only {count} of {survey['shape'][2]} stimuli have "
                f"{MIN_CLASS_TRIALS} trials in every one of `trial_classes`."
            )
    if len(survey["duplicates"]) > survey["shape"][1] / 4:
        yield (
            f"{name}: {len(survey['duplicates']):,} cells are left out as duplicates, and "
            f"{survey['shape'][1]:,} stay. If they only share a strong signal, such as neuropil or "
            "motion, remove it or raise `duplicate_threshold`."
        )
    if len(gaps := np.unique(periods.gaps(survey["days"]))) > 1:
        yield (
            f"{name}: unequal gaps of {', '.join(f'{gap:g}' for gap in gaps)} days; see "
            "`pool_gaps`."
        )


def resolve(settings: Settings, surveys: Sequence[dict[str, Any]]) -> Settings:
    """The settings with `center` decided, or an error if nothing could be computed under them."""
    if not any(survey["any_response"] for survey in surveys):
        raise InputError("Every response is NaN or infinite; expected numbers. Check the export.")
    flat, active = (sum(survey[name] for survey in surveys) for name in ("flat", "active"))
    if not active:
        raise InputError(
            f"No neuron has {settings.min_active_trials} trials on a day that differ from its "
            "commonest value. Check the responses, or lower `min_active_trials`."
        )
    for name, (first, last) in settings.periods.items():
        if not any(
            sum(first <= day <= last for day in s["days"]) > (first < last) for s in surveys
        ):
            days = sorted({day for survey in surveys for day in survey["days"]})
            raise InputError(
                f"Period `{name}` runs from day {first:g} to {last:g}, which holds no "
                f"{'interval' if first < last else 'session'}; "
                f"the imaging days are {', '.join(f'{day:g}' for day in days)}. Correct `periods`."
            )
    if settings.trial_classes and not any(any(survey["class_stimuli"]) for survey in surveys):
        raise InputError(
            f"No stimulus has {MIN_CLASS_TRIALS} trials on one day in every one of "
            f"`trial_classes`, {settings.trial_classes}. Check the covariate's unit, or widen them."
        )
    refuse("settings", _unknown_ids(settings, surveys))
    refuse("settings", _exposure_problems(settings, surveys))
    return settings.with_center(flat, active)


def _exposure_problems(settings: Settings, surveys: Sequence[dict[str, Any]]) -> Iterator[str]:
    if not (exposure := settings.exposure):
        return
    mice = sorted({survey["mouse"] for survey in surveys})
    if unknown := sorted(set(labels(np.array(exposure.swapped))) - set(labels(np.array(mice)))):
        yield f"`exposure.swapped` names {[*map(str, unknown)]}; expected some of {mice[:40]}."
    stimuli = np.concatenate([survey["stimuli"] for survey in surveys])
    if problems := list(design_problems(exposure, stimuli, settings.noise_stimuli)):
        yield from problems
    elif not any(
        stimulus_sets(exposure, np.array(s["stimuli"]), (), settings.noise_stimuli).are_enough
        for s in surveys
    ):
        yield (
            f"No field has {MIN_EXPOSURE_STIMULI} exposed stimuli, {MIN_EXPOSURE_STIMULI} withheld "
            "ones and a probe. Give each stimulus one name in all fields, or correct `exposure`."
        )


def _unknown_ids(settings: Settings, surveys: Sequence[dict[str, Any]]) -> Iterator[str]:
    stimuli, classes = ({x for s in surveys for x in s[name]} for name in ("stimuli", "labels"))
    wanted = {
        "noise_stimuli": (settings.noise_stimuli, stimuli),
        "pair_class": (settings.pair_class or (), classes),
    } | {
        f"stimulus_subsets.{name}": (ids, stimuli)
        for name, ids in settings.stimulus_subsets.items()
    }
    for name, (ids, known) in wanted.items():
        if unknown := sorted(x for x in ids if labels(np.array(x))[0] not in known):
            yield f"`{name}` names {unknown}; expected some of {sorted(known)[:40]}."
    if absent := set.intersection(*(set(survey["stimuli_not_found"]) for survey in surveys)):
        yield (
            f"`stimuli` or `exclude_stimuli` names {sorted(absent)}, which no trial of any field "
            f"has; the trials that are kept have {sorted(stimuli)[:40]}. Correct it."
        )
    yield from two_spellings("the values of `pair_label`", sorted(classes))
    if len(classes) > MAX_LABELS and not settings.pair_class:
        yield f"`pair_label` has {len(classes)} values; the limit is {MAX_LABELS}. Merge some."
