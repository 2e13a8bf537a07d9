"""The chance of each verdict, against the numbers of mice, neurons and trials."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Unpack

import numpy as np
import pandas as pd
from pydantic import Field
from tqdm.auto import tqdm

from corrnet import synthetic
from corrnet._keywords import SettingsKeywords
from corrnet._seeds import generator
from corrnet.analysis.pilot import Pilot, Population, evidence_in, measure, planned_intervals
from corrnet.analysis.survey import survey_study
from corrnet.errors import InputError
from corrnet.settings import MAX_SIMULATED, MIN_MICE, Options, Recording, Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.duplicates import find_duplicates
from corrnet.stats.inference import t_test
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import period_names
from corrnet.stats.verdict import VERDICTS, judge
from corrnet.study import Study, without_duplicates

# Planned mice without a pilot: each is simulated at the planned size.


class Simulation:
    """The truth that the setting `synthetic` describes."""

    simulated, n_groups = True, 1

    def __init__(self, settings: Settings, n_simulations: int) -> None:
        if settings.fields or settings.deposit.doi or settings.deposit.path:
            raise InputError(
                "power: the settings name recordings, but no pilot was given. Pass "
                "`corrnet.read_study(...)` as the first argument, or remove `fields` and `deposit` "
                "to plan from a simulation."
            )
        self.options = settings.synthetic.model_dump(include=set(Recording.model_fields))
        example = synthetic.study(seed=settings.seed, n_mice=1, fields_per_mouse=1, **self.options)
        # No planned mouse has a name, and in a simulation the two sets of stimuli are alike.
        exposure = settings.exposure.model_copy(update={"swapped": ()})
        self.settings = survey_study(example, settings.model_copy(update={"exposure": exposure}))[1]
        self.n_simulations = n_simulations
        self.neurons = sorted({max(self.options["n_neurons"] // part, 2) for part in (4, 2, 1)})
        self.trials = sorted({max(self.options["n_trials"] // part, 4) for part in (2, 1)})

    def check(self, neurons: int, trials: int) -> None:
        """Any size can be simulated."""

    def extrapolates(self, neurons: int, trials: int) -> bool:
        """Never."""
        return False

    def population(self, neurons: int, trials: int) -> Population:
        """The mice of one size."""
        recording = Recording.check(self.options | {"n_neurons": neurons, "n_trials": trials})
        settings, mice = self.settings, []
        [intervals] = planned_intervals([recording.days], settings)
        assert intervals  # the only field has the commonest gap
        for index in range(self.n_simulations):
            name = f"planned mouse {index}"
            data = synthetic.field(recording, settings.seed, name, exposure=settings.exposure)
            duplicates = find_duplicates(
                data.responses.values, settings.duplicate_threshold, settings.min_active_trials
            )
            field = ControlledField(without_duplicates(data, duplicates), settings, name)
            mice.append(measure(field, intervals, len(recording.days) - 1))
        return Population.like(mice)


# The mice that a planned study would have: simulated, or inferred from a pilot.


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
