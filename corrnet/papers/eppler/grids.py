"""Which networks are simulated. The paper's main text gives no grids, so these are ours."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

# One update keeps a correlation of 0.98 at the weakest drift, and of 0.28 at the strongest.
DRIFTS = (0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6)
RATES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
GRIDS = {"input_drift": DRIFTS, "network_drift": DRIFTS, "hebbian_rate": RATES}
# The further scans vary one thing around this drift and this rate.
DRIFT, RATE = 0.6, 0.3
WEAK, STRONG = 0.25, 0.85
STRENGTHS = (0.1, WEAK, 0.4, 0.55, 0.7, STRONG, 0.95, 1.0)
SPARSE = 0.1
CONNECTIVITIES = (0.05, SPARSE, 0.3, 1.0)


class Panel(NamedTuple):
    """A scenario of Fig. 6: its letter there, and the parameters along its axes."""

    letter: str
    axes: tuple[str, ...]
    network_drift: float = 0


PANELS = {
    "input drift": Panel("C", ("input_drift",)),
    "network drift": Panel("D", ("network_drift",)),
    "input and network drift": Panel("E", ("input_drift", "network_drift")),
    "Hebb alone": Panel("F", ("hebbian_rate",)),
    "input drift + Hebb": Panel("G", ("input_drift", "hebbian_rate")),
    "network drift + Hebb": Panel("H", ("network_drift", "hebbian_rate")),
    "both drifts + Hebb": Panel("I", ("input_drift", "hebbian_rate"), network_drift=0.4),
}
DRIFT_ALONE, WITH_HEBB = tuple(PANELS)[:3], tuple(PANELS)[4:]
ONE_DRIFT = WITH_HEBB[:2]  # the scenarios of the further scans


class Point(NamedTuple):
    """One simulated network: its scan and scenario, its model, and its parameters."""

    scan: str
    scenario: str
    model: str = "linear"
    input_drift: float = 0.0
    network_drift: float = 0.0
    hebbian_rate: float = 0.0
    strength: float = STRONG
    connectivity: float = 1.0

    @property
    def parameters(self) -> dict[str, float | str]:
        """The parameters that are passed to the model."""
        source = {"hebbian_source": "responses"} if self.scan == "responses" else {}
        return {name: getattr(self, name) for name in self._fields[3:]} | source


RANDOM_STARTS = [Point("random start", "Hebb alone", hebbian_rate=rate) for rate in (0.1, RATE)]
START_CONTROLS = [
    Point("random start", "no learning"),
    Point("random start", "both drifts + Hebb", "linear", DRIFT, DRIFT, RATE),
]


def points() -> Iterator[Point]:
    """Every network that is measured after its burn-in.

    The scans "strength without Hebb" and "inputs" are the controls of "strength" and "responses".
    """
    for scenario, panel in PANELS.items():
        fixed = Point("scenarios", scenario, network_drift=panel.network_drift)
        for values in product(*(GRIDS[name] for name in panel.axes)):
            varied: dict[str, Any] = dict(zip(panel.axes, values, strict=True))
            yield fixed._replace(**varied)
    # Only measurement noise moves these networks' correlations, so they show what stable is.
    yield Point("frozen", "random weights")
    yield Point("frozen", "Hebb-shaped weights", hebbian_rate=RATES[-1])
    for scenario, drifts in zip(ONE_DRIFT, [(DRIFT, 0.0), (0.0, DRIFT)], strict=True):
        for strength in STRENGTHS:
            yield Point("strength", scenario, "linear", *drifts, RATE, strength)
            yield Point("strength without Hebb", scenario, "linear", *drifts, 0.0, strength)
        for strength, rate in product((WEAK, STRONG), RATES[::2]):
            yield Point("inputs", scenario, "linear", *drifts, rate, strength)
            yield Point("responses", scenario, "linear", *drifts, rate, strength)
        for connectivity in CONNECTIVITIES:
            yield Point("sparse", scenario, "linear", *drifts, RATE, STRONG, connectivity)
        for strength, rate in product((WEAK, STRONG), (0.0, RATE)):
            yield Point("balanced", scenario, "balanced", *drifts, rate, strength)
