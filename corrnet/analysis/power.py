"""The chance of each verdict, against the numbers of mice, neurons and trials."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Unpack

import numpy as np
import pandas as pd
from pydantic import Field
from tqdm.auto import tqdm

from corrnet._keywords import SettingsKeywords
from corrnet._seeds import generator
from corrnet.analysis.planning.mice import Population, evidence_in
from corrnet.analysis.planning.pilot import Pilot
from corrnet.analysis.planning.simulation import Simulation
from corrnet.settings import MAX_SIMULATED, MIN_MICE, Options, Settings
from corrnet.stats.inference import t_test
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import period_names
from corrnet.stats.verdict import VERDICTS, judge
from corrnet.study import Study

MICE_AT_ONCE = 20_000  # bounds the memory


class Size(Options):
    """One planned study."""

    mice: int = Field(ge=1, le=1000)
    neurons: int = Field(ge=2, le=MAX_SIMULATED)
    trials: int = Field(ge=4, le=10_000)
    n_simulations: int = Field(ge=10, le=100_000)
    n_studies: int = Field(ge=1, le=100_000)


def power(
    pilot: Study | None = None,
    *,
    mice: Sequence[int] = (3, 4, 6, 10, 15, 20),
    neurons: Sequence[int] | None = None,
    trials: Sequence[int] | None = None,
    n_simulations: int = 100,
    n_studies: int = 200,
    progress: bool = True,
    **options: Unpack[SettingsKeywords],
) -> pd.DataFrame:
    """How often studies of each size would reach each verdict, with one field a mouse.

    Studies draw their mice from a normal distribution. Without a pilot, it is that of mice
    simulated at each size. With one, random cuts of its fields show how a mouse's evidence depends
    on its neurons and trials, and that dependence is carried beyond the pilot's size. A pilot's
    effect is taken as true, so a small pilot can promise too much or, more often, too little.

    Parameters
    ----------
    pilot
        Recordings to plan from. Without one, the setting `synthetic` describes the truth. Fields
        that are much smaller than the others are left out, with a notice.
    mice
        The numbers of mice to try. If the pilot has groups, these are the mice in one group.
    neurons, trials
        The sizes to try. By default they are one, two and four times those of the pilot's median
        field, and the limit is five times. Without a pilot, the defaults are a quarter, a half and
        all of the simulation's neurons, and half and all of its trials.
    n_simulations
        Mice simulated at each size, or cuts made of a pilot (at least 50).
    n_studies
        Studies drawn at each size.
    progress
        Show a progress bar once the work has taken two seconds.
    **options
        Any of `Settings`, so a whole settings file can be passed, as to `analyze`. Only those that
        affect the verdict or the `exposure` test matter, such as `seed`, `n_halvings` and the
        controls. The plan is for the first of the `periods`, and for its commonest gap between
        imaging days. As in `analyze`, the verdict allows for the number of periods and groups.

    Returns
    -------
    pandas.DataFrame
        `direction`, `mice`, `neurons`, `trials`, the chance of each verdict, and `simulated`.
        `extrapolated` marks sizes beyond the pilot's, and `with_many_mice` is the verdict that ever
        more mice would tend to. With the setting `exposure`, the column `exposure` is the chance of
        a significantly positive test over mice; it is empty for `noise_to_signal`.

    Examples
    --------
    >>> power(mice=[2], neurons=[30], trials=[8], n_simulations=10).undetermined.tolist()
    [1.0, 1.0]
    """
    settings = Settings.check(options, "options")
    source = (
        Simulation(settings, n_simulations)
        if pilot is None
        else Pilot(pilot, settings, n_simulations, progress)
    )
    asked = product(mice, neurons or source.neurons, trials or source.trials)
    planned = [
        Size.check(
            dict(zip(Size.model_fields, (*size, n_simulations, n_studies), strict=True)), "power"
        )
        for size in asked
    ]
    by_field: dict[tuple[int, int], list[Size]] = {}
    for size in planned:
        source.check(size.neurons, size.trials)
        by_field.setdefault((size.neurons, size.trials), []).append(size)
    rows, n_verdicts = [], len(period_names(settings)) * source.n_groups
    for field, sizes in tqdm(by_field.items(), "Sizes", delay=2, disable=not progress, leave=False):
        population = source.population(*field)
        marks = {"simulated": source.simulated, "extrapolated": source.extrapolates(*field)}
        own = [row for size in sizes for row in _chances(population, size, n_verdicts, settings)]
        own.sort(key=lambda row: list(DIRECTIONS).index(row["direction"]))
        limits = dict(zip(DIRECTIONS, _with_many_mice(population), strict=True))
        rows += [row | marks | {"with_many_mice": limits[row["direction"]]} for row in own]
    return pd.DataFrame(rows)


def _chances(
    population: Population, size: Size, n_verdicts: int, settings: Settings
) -> Iterator[dict[str, Any]]:
    """A row for each direction."""
    rng = generator(settings.seed, "power", size.mice, size.neurons, size.trials)
    verdicts, positive, step = [], [], MICE_AT_ONCE // size.mice
    for start in range(0, size.n_studies, step):
        studies = population.draw(min(step, size.n_studies - start), size.mice, rng)
        verdicts.append(judge(evidence_in(studies), n_verdicts).verdict)
        if settings.exposure:
            positive += [t_test(scores, MIN_MICE).ci_low > 0 for scores in studies[..., -1, 0]]
    for direction, found in zip(DIRECTIONS, np.hstack(verdicts), strict=True):
        row = {"direction": direction} | size.model_dump(include={"mice", "neurons", "trials"})
        row |= {verdict: np.mean(found == verdict) for verdict in VERDICTS}
        if settings.exposure:
            row["exposure"] = np.mean(positive) if direction == "signal_to_noise" else np.nan
        yield row


def _with_many_mice(population: Population) -> list[str]:
    """Each direction's verdict if the intervals over mice had no width."""
    usable = population.known[:, 0].any(axis=-1).mean() >= 0.5
    alike = np.array([population.mean if usable else np.nan * population.mean] * MIN_MICE)
    return judge(evidence_in(alike)).verdict.tolist()
