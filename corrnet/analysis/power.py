"""The chance of each verdict, against the numbers of mice, neurons and trials."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Unpack

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field
from tqdm.auto import tqdm

from corrnet import synthetic
from corrnet._keywords import SettingsKeywords
from corrnet._seeds import generator
from corrnet.analysis.preflight.survey import survey_study
from corrnet.analysis.values import evidence_table
from corrnet.errors import InputError
from corrnet.settings import MAX_NEURONS, MIN_MICE, Options, Recording, Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.duplicates import find_duplicates
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import interval_sets_of, period_names
from corrnet.stats.unit import Unit
from corrnet.stats.verdict import TERMS, VERDICTS, judge
from corrnet.study import Study, without_duplicates


class Size(Options):
    """One planned study."""

    mice: int = Field(ge=1, le=1000)
    neurons: int = Field(ge=2, le=MAX_NEURONS)
    trials: int = Field(ge=4, le=10_000)
    n_simulations: int = Field(ge=10, le=100_000)
    n_studies: int = Field(ge=1, le=100_000)


def power(
    pilot: Study | None = None,
    *,
    mice: Sequence[int] = (3, 4, 6, 10),
    neurons: Sequence[int] | None = None,
    trials: Sequence[int] | None = None,
    n_simulations: int = 200,
    n_studies: int = 200,
    progress: bool = True,
    **options: Unpack[SettingsKeywords],
) -> pd.DataFrame:
    """How often studies of each size would reach each verdict, with one field a mouse.

    At each size, `n_simulations` mice are made: simulated, or a pilot's fields cut to random
    neurons and consecutive trials. Studies then draw mice from a normal distribution with those
    mice's weights and chance of being usable. A pilot's effect is taken as true.

    Parameters
    ----------
    pilot
        Recordings to plan from. Without one, the setting `synthetic` describes the truth.
    mice, neurons, trials
        The sizes to try. Neurons and trials cannot exceed the pilot's; by default they are a
        quarter, a half and all of its neurons, and half and all of its trials. A pilot of under
        three mice allows half of its neurons, and knows nothing of differences between animals.
    n_simulations, n_studies
        Mice made, and studies drawn, at each size.
    progress
        Show a progress bar once the work has taken two seconds.
    **options
        Any of `Settings`, so a whole settings file can be passed, as to `analyze`. Only those that
        affect the verdict of `cross_lag` matter, such as `seed`, `n_halvings` and the controls. The
        plan is for the first of the `periods`, and for its commonest gap between imaging days.

    Returns
    -------
    pandas.DataFrame
        `direction`, `mice`, `neurons`, `trials`, the chance of each verdict, and `simulated`.

    Examples
    --------
    >>> power(mice=[2], neurons=[30], trials=[8], n_simulations=10).undetermined.tolist()
    [1.0, 1.0]
    """
    settings = Settings.check(options, "options")
    source = _Simulation(settings) if pilot is None else _Pilot(pilot, settings)
    neurons = neurons or sorted({max(source.neurons // part, 2) for part in (4, 2, 1)})
    trials = trials or sorted({max(source.trials // part, 4) for part in (2, 1)})
    for size in product(mice, neurons, trials, [n_simulations], [n_studies]):
        source.check(Size.check(dict(zip(Size.model_fields, size, strict=True)), "power"))
    rows = []
    sizes = list(product(neurons, trials))
    for n_neurons, n_trials in tqdm(sizes, "Sizes", delay=2, disable=not progress, leave=False):
        rng = generator(settings.seed, "power", n_neurons, n_trials)
        made = (source.mouse(n_neurons, n_trials, index, rng) for index in range(n_simulations))
        weights = np.array([_weights(field) for field in made])
        for (index, direction), n_mice in product(enumerate(DIRECTIONS), mice):
            studies = _studies(weights[:, index], source.spread, n_mice, n_studies, rng)
            counts = Counter(judge(np.array(list(studies))[:, :, None]).verdict)
            rows.append(
                (direction, n_mice, n_neurons, n_trials, *(counts[v] / n_studies for v in VERDICTS))
            )
    table = pd.DataFrame(rows, columns=["direction", "mice", "neurons", "trials", *VERDICTS])
    return table.assign(simulated=source.simulated)


class _Simulation:
    simulated, spread = True, 1.0

    def __init__(self, settings: Settings) -> None:
        if settings.fields or settings.deposit.doi or settings.deposit.path:
            raise InputError(
                "power: the settings name recordings, but no pilot was given. Pass "
                "`corrnet.read_study(...)` as the first argument, or remove `fields` and `deposit` "
                "to plan from a simulation."
            )
        self.options = settings.synthetic.model_dump(include=set(Recording.model_fields))
        self.neurons, self.trials = self.options["n_neurons"], self.options["n_trials"]
        example = synthetic.study(seed=settings.seed, n_mice=1, fields_per_mouse=1, **self.options)
        self.settings = survey_study(example, settings)[1]

    def check(self, size: Size) -> None:
        """Any size can be simulated."""

    def mouse(
        self, neurons: int, trials: int, index: int, rng: np.random.Generator
    ) -> ControlledField:
        recording = Recording.check(self.options | {"n_neurons": neurons, "n_trials": trials})
        name = f"planned mouse {index}"
        field, settings = synthetic.field(recording, self.settings.seed, name), self.settings
        duplicates = find_duplicates(
            field.responses.values, settings.duplicate_threshold, settings.min_active_trials
        )
        return ControlledField(without_duplicates(field, duplicates), settings, name)


class _Pilot:
    def __init__(self, study: Study, settings: Settings) -> None:
        if settings.synthetic.model_dump(exclude_defaults=True):
            raise InputError("power: a pilot and `synthetic` each name a study. Keep one.")
        study.require_made_with(settings)
        study, self.settings, _ = survey_study(study, settings)
        self.mice = [[field.load() for field in fields] for fields in study.mice.values()]
        fields = [field for fields in self.mice for field in fields]
        self.simulated = any("simulated" in field.attrs for field in fields)
        self.trials = min(field.sizes["trial"] for field in fields)
        self.neurons = min(field.sizes["neuron"] for field in fields)
        # Few mice vary less among themselves than new ones would. So do subsets of the same cells:
        # by half, when each has half of them.
        self.spread = len(self.mice) / (len(self.mice) - 1) if len(self.mice) >= MIN_MICE else 2.0
        self.neurons //= 1 if len(self.mice) >= MIN_MICE else 2

    def check(self, size: Size) -> None:
        if size.neurons > self.neurons or size.trials > self.trials:
            raise InputError(
                f"power: asked for {size.neurons} neurons and {size.trials} trials; this pilot "
                f"allows {self.neurons} and {self.trials}. Ask for fewer, or plan without a pilot."
            )

    def mouse(
        self, neurons: int, trials: int, index: int, rng: np.random.Generator
    ) -> ControlledField:
        fields = self.mice[index % len(self.mice)]
        field: xr.Dataset = fields[rng.integers(len(fields))]
        chosen = np.sort(rng.choice(field.sizes["neuron"], neurons, replace=False))
        # Sessions are padded at their ends, so the first trials are those that every day has.
        field = field.isel(neuron=chosen, trial=slice(trials))
        return ControlledField(field, self.settings, f"planned mouse {index}")


def _weights(field: ControlledField) -> np.ndarray:
    """(direction, `TERMS`) in the first period; NaN if the mouse is not usable."""
    first = period_names(field.settings)[0]
    own = [span for span in interval_sets_of([field.days], field.settings) if span.period == first]
    if not own:
        return np.full((2, len(TERMS)), np.nan)
    rows = evidence_table(Unit([field], [], [max(own, key=lambda span: len(span.members))]))
    means = rows.groupby("direction", sort=False)[list(TERMS)].mean().to_numpy()
    return np.where(rows["usable"].all(), means, np.nan)


def _studies(
    weights: np.ndarray, spread: float, n_mice: int, n_studies: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    usable = weights[np.isfinite(weights).all(axis=1)]
    if len(usable) < MIN_MICE:
        return iter(np.full((n_studies, n_mice, len(TERMS)), np.nan))
    studies = rng.multivariate_normal(
        usable.mean(axis=0), spread * np.cov(usable.T), (n_studies, n_mice)
    )
    studies[rng.random((n_studies, n_mice)) >= len(usable) / len(weights)] = np.nan
    return iter(studies)
