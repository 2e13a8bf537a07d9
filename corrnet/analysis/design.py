"""What the surveys of all fields decide for the steps that see only one mouse."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from corrnet.analysis.sizes import Equalising, equalising
from corrnet.analysis.survey import resolve
from corrnet.settings import MIN_MICE, Settings


class Design(NamedTuple):
    """The settings with `center` resolved, the unit of the tests, and how groups are made equal."""

    settings: Settings
    unit: str
    groups: Equalising | None

    def needs_fields(self, n_fields: int) -> bool:
        """Whether a mouse's fields are also summarised one by one."""
        return self.unit == "field" and n_fields > 1


def design_of(surveys: Sequence[dict[str, Any]], settings: Settings) -> Design:
    """That of a study, from each field's survey."""
    groups = {each["mouse"]: each["group"] for each in surveys if each["group"]}
    unit = unit_of(len({each["mouse"] for each in surveys}))
    return Design(resolve(settings, surveys), unit, equalising(groups, surveys))


def unit_of(n_mice: int) -> str:
    """What tests treat as independent."""
    return "mouse" if n_mice >= MIN_MICE else "field"
