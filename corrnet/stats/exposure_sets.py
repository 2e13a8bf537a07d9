"""Which stimuli the setting `exposure` names, and whether they make an experiment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corrnet.io.labels import labels, natural_key
from corrnet.settings import MIN_EXPOSURE_STIMULI, Exposure


class StimulusSets(NamedTuple):
    """Masks over a field's stimuli."""

    exposed: np.ndarray
    withheld: np.ndarray
    probes: np.ndarray

    @property
    def are_enough(self) -> bool:
        """Whether they allow a score."""
        fewest = min(self.exposed.sum(), self.withheld.sum())
        return bool(fewest >= MIN_EXPOSURE_STIMULI and self.probes.any())


def stimulus_sets(
    exposure: Exposure,
    stimuli: np.ndarray,
    identity: Sequence[str] = (),
    noise_stimuli: Sequence[str] = (),
) -> StimulusSets:
    """The role of each of a field's stimuli. Its `identity` begins with the mouse."""
    ids = labels(stimuli)
    exposed, withheld, chosen = (
        np.isin(ids, list(_spelled(names)))
        for names in (exposure.exposed, exposure.withheld, noise_stimuli or ids.tolist())
    )
    if identity and is_swapped(exposure, identity[0]):
        exposed, withheld = withheld, exposed
    return StimulusSets(exposed, withheld, chosen & ~exposed & ~withheld)


def is_swapped(exposure: Exposure, mouse: str) -> bool:
    """Whether the two lists changed roles in a mouse."""
    return bool(_spelled([mouse]) & _spelled(exposure.swapped))


def design_problems(
    exposure: Exposure, stimuli: np.ndarray, noise_stimuli: Sequence[str] = ()
) -> Iterator[str]:
    """Why the experiment, if there is one, cannot be done with these stimuli."""
    if not exposure:
        return
    known = set(labels(stimuli).tolist())
    exposed, withheld = _spelled(exposure.exposed), _spelled(exposure.withheld)
    for name, own in {"exposed": exposed, "withheld": withheld}.items():
        if own - known:
            yield (
                f"`exposure.{name}` names {_listed(own - known)}; expected some of "
                f"{_listed(known)}. Correct it."
            )
        elif len(own) < MIN_EXPOSURE_STIMULI:
            yield (
                f"`exposure.{name}` names {_listed(own) or 'no stimulus'}; a signal correlation "
                f"needs {MIN_EXPOSURE_STIMULI} different stimuli or more. List them all."
            )
    if both := exposed & withheld:
        yield f"`exposure` has {_listed(both)} as both exposed and withheld. Keep each in one list."
    if not (probes := known - exposed - withheld):
        yield (
            "`exposure` names every stimulus, so none is left as a probe for the noise "
            "correlations. Take some of those that were not played out of their list."
        )
    elif noise_stimuli and not probes & _spelled(noise_stimuli):
        yield (
            "`noise_stimuli` has only exposed and withheld stimuli, but `exposure` takes noise "
            f"correlations from the others. Add some of {_listed(probes)}, or unset it."
        )


def _spelled(names: Sequence[str]) -> set[str]:
    return set(labels(np.array(names, str)).tolist())


def _listed(names: set[str]) -> list[str]:
    return sorted(names, key=natural_key)[:40]
