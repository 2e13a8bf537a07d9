"""A first look at every field, for the decisions that are made once a study."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.settings import Settings
from corrnet.study import Field


def survey_field(field: Field, min_active_trials: int) -> dict[str, Any]:
    """Check a field, and count its active neurons and its flat median tuning curves."""
    from corrnet.stats.correlations import count_flat  # a run with nothing to do needs no compiler

    data = field.load()
    flat, active = count_flat(data.responses.values, min_active_trials)
    return {
        "flat": flat,
        "active": active,
        "any_response": bool(np.isfinite(data.responses.values).any()),
        "days": data["day"].values.astype(float).tolist(),
        "shape": list(data.responses.shape),
    }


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
        if not any(sum(first <= day <= last for day in s["days"]) > 1 for s in surveys):
            days = sorted({day for survey in surveys for day in survey["days"]})
            raise InputError(
                f"Period `{name}` runs from day {first:g} to {last:g}, which holds no interval; "
                f"the imaging days are {', '.join(f'{day:g}' for day in days)}. Correct `periods`."
            )
    return settings.with_center(flat, active)
