"""Planned mice without a pilot: each is simulated at the planned size."""

from corrnet import synthetic
from corrnet.analysis.planning.mice import Population, measure, planned_intervals
from corrnet.analysis.preflight.survey import survey_study
from corrnet.errors import InputError
from corrnet.settings import Recording, Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.duplicates import find_duplicates
from corrnet.study import without_duplicates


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
