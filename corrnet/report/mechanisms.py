"""The built-in circuit models and their scenarios, in plain words."""

from typing import Any

from corrnet.report.references import EPPLER, GODIN, PANG

# Each family's short name, and what it is.
FAMILIES = {
    "linear": ("a linear network", f"a linear recurrent network ({EPPLER})"),
    "balanced": (
        "a network of excitatory and inhibitory cells",
        f"our own network of excitatory and inhibitory cells in balance (after {EPPLER})",
    ),
    "split": (
        "a network with a learnt readout",
        "our reconstruction of a rule that tracks the main patterns of a network's activity and "
        f"learns to read from them ({GODIN})",
    ),
    "prism": (
        "a network with a feedback loop",
        f"a network whose feedback connections are taught by a signal from another area ({PANG})",
    ),
}
INPUTS = "whose inputs change at random"
CONNECTIONS = "whose connections change at random"
BOTH = "whose inputs and connections change at random"
HEBB = "cells that are active together become more strongly connected (Hebbian learning)"
SCENARIOS = {
    "input drift": f"{INPUTS}, without learning",
    "network drift": f"{CONNECTIONS}, without learning",
    "input and network drift": f"{BOTH}, without learning",
    "Hebb alone": f"in which {HEBB}, with no other change",
    "input drift + Hebb": f"{INPUTS}, while {HEBB}",
    "network drift + Hebb": f"{CONNECTIONS}, while {HEBB}",
    "both drifts + Hebb": f"{BOTH}, while {HEBB}",
    "both drifts + SPLiT": f"{BOTH}, while it keeps learning",
    "both drifts + PRISM": f"{BOTH}, while a teaching signal adjusts the loop",
    "learning off after burn-in": f"{BOTH}, and that learnt only before the recording",
    "daily fluctuation": "whose connections vary from day to day, without learning",
    "daily excitability, no network": "without connections, whose cells' excitability varies daily",
}


def in_plain_words(scenario: Any) -> str:
    """A row of the ranking as a reader would describe it. A user's own model keeps its name."""
    if scenario.model in FAMILIES and scenario.scenario in SCENARIOS:
        return f"{FAMILIES[scenario.model][0]} {SCENARIOS[scenario.scenario]}"
    return f"“{scenario.label}”"


def described(model: str) -> str:
    """A family's name, with what it is and its source."""
    return f"“{model}”, {FAMILIES[model][1]}" if model in FAMILIES else f"“{model}”"
