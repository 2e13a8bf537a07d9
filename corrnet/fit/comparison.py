"""The ranking of one period's scenarios, and what it allows to be said."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test

CLEARLY_WORSE = 6  # a gap in score that makes a scenario 20 times less likely
# What follows if only plastic scenarios contend, under each verdict that finds an arrow of time.
LEADING = {"directional": "plasticity", "asymmetric": "plasticity or a fading disturbance"}
DRIFTS = {"input drift": "input_drift", "network drift": "network_drift"}
RANKING_COLUMNS = [
    *("period", "model", "scenario", "class", "plastic"),
    *("score", "score_se", "gap_low", "gap_high", "contender"),
    *("misfit", "p_fit", "fits", "misses", "background_parts", "n_parameters", "verdict"),
    *("n_mice", "n_simulations", "n_unstable", "fit_effort"),
]
WORKING_COLUMNS = ["twin", "has", "lacks", "mouse_scores"]


def rank(scenarios: pd.DataFrame) -> pd.DataFrame:
    """One period's rows of `ranking`, best first, with the `WORKING_COLUMNS`."""
    columns = dict.fromkeys([*RANKING_COLUMNS, *WORKING_COLUMNS, *scenarios.columns])
    table = scenarios.reindex(columns=list(columns)).assign(contender=False)
    table["fits"] = table["fits"].eq(True)
    table[["misses", "background_parts"]] = (
        table[["misses", "background_parts"]].astype(object).fillna("")
    )
    rows = table.sort_values(["score", "plastic"], kind="stable").to_dict("records")
    scored = [row for row in rows if np.isfinite(row["score"])]
    for row in scored:
        row |= _standing(row, next((each for each in scored if each["fits"]), scored[0]))
    return pd.DataFrame([each for row in rows for each in _with_twin(row)])


def conclusion(ranking: pd.DataFrame) -> str:
    """What one period's ranking allows to be said.

    `plasticity` needs a scenario that fits, rivals without plasticity that are all clearly worse,
    and the verdict `directional`. A disturbance that fades gives `asymmetric` too, so under that
    verdict the same ranking gives `plasticity or a fading disturbance`.
    """
    if ranking.empty or ranking["n_mice"].iloc[0] < MIN_MICE:
        return "undetermined"
    verdict, scored = ranking["verdict"].iloc[0], ranking[ranking["score"].notna()]
    if verdict == "undetermined" or (scored.empty and not ranking["n_unstable"].any()):
        return "undetermined"
    contenders = ranking[ranking["contender"].astype(bool)]
    if not contenders["fits"].any():
        return "no model fits"
    if contenders["plastic"].all() and not scored["plastic"].all() and verdict in LEADING:
        return LEADING[verdict]
    return "cannot be told apart" if contenders["plastic"].any() else "no plasticity needed"


def ingredients(ranking: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Whether the data need, allow or rule out each ingredient, if a model fits."""
    if (outcome := conclusion(ranking)) in ("undetermined", "no model fits"):
        return
    scored = ranking.dropna(subset="score")
    flags = {
        name: [np.array([parameter in own for own in scored[side]]) for side in ("has", "lacks")]
        for name, parameter in DRIFTS.items()
    }
    flags["learning"] = [plastic := scored["plastic"].to_numpy(bool), ~plastic]
    contends = scored["contender"].to_numpy(bool)
    for name, (has, lacks) in flags.items():
        if not (has.any() and lacks.any()):
            yield name, "not tested"
        elif has[contends].all() and (name != "learning" or outcome == "plasticity"):
            yield name, "needed"
        else:
            yield name, "ruled out" if lacks[contends].all() else "allowed"


def _standing(row: dict[str, Any], best: dict[str, Any]) -> dict[str, Any]:
    """A scenario's gap to the best. It is no contender if that is large, and holds over mice."""
    scores = np.array(row["mouse_scores"])
    gap = t_test(scores - best["mouse_scores"], MIN_MICE)
    return {
        "score_se": scores.std(ddof=1) / np.sqrt(len(scores)),
        "gap_low": gap.ci_low,
        "gap_high": gap.ci_high,
        "contender": not (gap.estimate > CLEARLY_WORSE and gap.ci_low > 0),
    }


def _with_twin(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The row, and one for the rival that is the same process under another name."""
    twin = row["twin"] if isinstance(row["twin"], str) else None
    row = row | {"class": f"{row['scenario']}, or {twin}" if twin else row["scenario"]}
    yield row
    if twin:
        yield row | {"scenario": twin, "plastic": False}
