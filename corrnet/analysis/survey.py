"""A first look at every field, for the decisions that are made once a study."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._seeds import generator
from corrnet.analysis.sizes import sizes_of
from corrnet.analysis.trial_classes import class_members, shared_counts, with_kept_trials
from corrnet.errors import InputError, refuse
from corrnet.io.labels import labels
from corrnet.io.levels import level_problems, with_unified_levels
from corrnet.settings import MIN_EXPOSURE_STIMULI, Settings
from corrnet.stats import periods
from corrnet.stats.exposure_sets import design_problems, stimulus_sets
from corrnet.study import Field, Study, field_of_view, spelling, two_spellings, without_duplicates

# Recordings that a study holds twice, found from a small fingerprint of each neuron and day.
#
# A checksum would miss a copy that was rounded. A fingerprint moves little when responses do, and
# does not depend on a neuron's scale, offset or id, on the order of neurons or, given enough
# trials, on that of stimuli.


N_WAVES = 16
FINGERPRINT = np.dtype(
    [("waves", "<f2", N_WAVES), ("spread", "<f4"), ("skew", "<f4"), ("telling", "?")]
)
# How far each part of a copy's fingerprint may lie from the original's. A wave's SD is 0.7.
TOLERANCES = {"waves": 0.2, "spread": 0.02, "skew": 0.08}
MIN_ACTIVE_TRIALS = 8
MIN_CELLS = 3
NEIGHBOURS = 8
MAX_LISTED = 10


def fingerprints(responses: np.ndarray) -> str:
    """Those of a day's neurons as text, without the neurons that could be equal by chance."""
    from corrnet.stats.duplicates import trial_noise  # a run with nothing to do needs no compiler

    neurons, residuals, noise = trial_noise(responses, MIN_ACTIVE_TRIALS)
    counts = np.isfinite(residuals).sum(axis=2)
    n_trials, n_stimuli = counts.sum(axis=1), (counts > 0).sum(axis=1)
    residuals = np.nan_to_num(residuals, copy=False)
    values = responses[neurons].reshape(len(neurons), responses[0].size).astype(float)
    values = np.sort(np.where(np.isfinite(values), values, np.nan), axis=1)
    n_distinct = 1 + (np.diff(values, axis=1) > 0).sum(axis=1)
    n_carrying = n_trials**2 / np.square(residuals**2).sum(axis=(1, 2))  # 1 for a single event
    # Each stimulus's trials set the phases of some waves, which are summed over stimuli.
    by_stimulus, by_trial = (
        generator(0, "fingerprints", axis).standard_normal((size, N_WAVES), np.float32)
        for axis, size in enumerate(responses.shape[1:])
    )
    phases = residuals @ by_trial * (2 / np.sqrt(counts.clip(1), dtype=np.float32))[..., None]
    # A few trials of a few values form so few patterns that the stimuli's order has to count.
    plain = n_trials < np.where(n_distinct < 8, 8, 4) * n_stimuli
    shifts = plain[:, None, None] * 3 * by_stimulus.astype(float)
    found = np.empty(len(neurons), FINGERPRINT)
    # Silent stimuli must not shrink the waves, or all sparse neurons would look alike.
    power = np.square(residuals).sum(axis=2)
    n_varying = power.sum(axis=1) ** 2 / np.square(power).sum(axis=1)
    found["waves"] = (np.sin(phases + shifts) - np.sin(shifts)).sum(1) / np.sqrt(n_varying)[:, None]
    found["spread"] = np.log(np.nanstd(values / noise[:, None], axis=1))
    found["skew"] = np.arcsinh((residuals**2 * residuals).sum(axis=(1, 2)) / n_trials)
    graded = (n_distinct >= 8) & (n_carrying >= 4) & (n_trials >= 32)
    found["telling"] = (graded | (n_carrying >= 16) & (n_trials >= 128)) & ~plain
    usable = (n_carrying >= 2) & ((n_distinct >= 8) | (n_trials >= 32))
    return b64encode(found[usable].tobytes()).decode()


def copies(surveys: Sequence[dict[str, Any]]) -> Iterator[str]:
    """A problem for each day of a field whose responses an earlier one has too."""
    names = [
        f"mouse {survey['mouse']}, field {survey['field']}, day {day:g}"
        for survey in surveys
        for day in survey["days"]
    ]
    days = [np.frombuffer(b64decode(x), FINGERPRINT) for s in surveys for x in s["fingerprints"]]
    n_cells = [survey["shape"][1] + len(survey["duplicates"]) for survey in surveys]
    n_cells = np.repeat(n_cells, [len(survey["days"]) for survey in surveys]).tolist()
    found: dict[int, str] = {}
    for (later, first), equal in _equal_cells(days).groupby(["later", "first"]):
        count = equal[["cell", "original"]].nunique().min()
        telling = equal.loc[equal["telling"], ["cell", "original"]].nunique().min()
        least = min(MIN_CELLS, n_cells[first], n_cells[later])
        # Sparse counts and short sessions can be equal by chance, but not in most of the cells.
        if telling >= least or count >= max(least, min(len(days[first]), len(days[later])) / 2):
            found.setdefault(
                later,
                f"{names[later]} has the same responses as {names[first]}, in at least {count:,} "
                "of its cells, apart from any scale or offset. One recording must count once: "
                "correct the file or path of one of them, or remove it.",
            )
    yield from list(found.values())[:MAX_LISTED]
    if len(found) > MAX_LISTED:
        yield f"{len(found) - MAX_LISTED:,} more days of a field repeat another's responses."


def _equal_cells(days: list[np.ndarray]) -> pd.DataFrame:
    """A row for each two fingerprints of different days that agree."""
    from scipy.spatial import KDTree  # slow to import

    cells = np.concatenate(days)
    owner = np.repeat(np.arange(len(days)), [len(day) for day in days])
    points = np.column_stack([cells[part].astype(float) / far for part, far in TOLERANCES.items()])
    # A few neighbours each keep this linear, however many copies there are.
    near = KDTree(points).query(points, NEIGHBOURS, p=np.inf, distance_upper_bound=1)[1]
    cell, rank = np.nonzero(near < len(points))
    original, cell = np.sort([cell, near[cell, rank]], axis=0)
    columns = {"later": owner[cell], "first": owner[original], "cell": cell, "original": original}
    return pd.DataFrame(columns | {"telling": cells["telling"][cell]})[
        owner[cell] != owner[original]
    ]


SCRAMBLED = (
    "two halves of one day identify its cells, but no two days do, by tuning or by noise "
    "correlations. Most likely the matches are wrong: the table is another field's, its columns "
    "are in another order (`match_column`), it counts ROIs otherwise (`match_base`, "
    "`match_among`), or `match: aligned` does not hold. If the cells really remapped, set "
    "`remapping: true`."
)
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
    fields = (as_analysed(f, s, settings) for f, s in zip(study.fields, surveys, strict=True))
    return Study(fields), resolve(settings, surveys), surveys


def as_analysed(field: Field, survey: dict[str, Any], settings: Settings) -> Field:
    """A field with only the trials that are kept, and without its duplicate cells."""
    return with_kept_trials(field, settings.keep_trials).without(survey["duplicates"])


def survey_field(field: Field, settings: Settings, others: Sequence[Field] = ()) -> dict[str, Any]:
    """Check a field, find its duplicate cells, and count and describe the rest.

    Among the study's `others` may be the same field of view in other conditions.
    """
    # Imported here, because a run with nothing to do needs no compiler.
    from corrnet.stats._sessions import count_flat
    from corrnet.stats.controls import unmet_controls
    from corrnet.stats.matches import is_scrambled, tuning_checks

    data = with_kept_trials(field, settings.keep_trials).load()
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
    matches = list(tuning_checks(data.responses.values, settings.min_active_trials))
    if not settings.remapping and is_scrambled(data.responses.values, settings.min_active_trials):
        raise InputError(f"mouse {field.mouse}, field {field.name}: {SCRAMBLED}")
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
    site = field.mouse, field_of_view(field.name)
    same = {each.name: each for each in others if (each.mouse, field_of_view(each.name)) == site}
    for name in sorted({*same, field.name}):
        with suppress(InputError):  # its own survey says what is wrong with it
            other = with_kept_trials(same.get(name, field), settings.keep_trials)
            own = data if name == field.name else other.load()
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
    if settings.confirmed_only and all(len(survey["days"]) < 2 for survey in surveys):
        raise InputError("`confirmed_only` needs two days, whose matches it confirms. Unset it.")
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
