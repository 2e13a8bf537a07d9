"""A fit's tables made by hand, for the tests of its words and figures."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from corrnet.fit.background import curves, names_of
from corrnet.fit.comparison import ingredients
from corrnet.settings import Settings

NAMES = ["near", "next", "third", "far"]


DAYS = np.array([0, 1, 2])


SUMMARIES = [*names_of(DAYS), "index, signal_to_noise", "slope, noise_to_signal"]


FREE = ["input_drift", "network_drift", "hebbian_rate"]


UNSCORED = {"score": np.nan, "contender": False, "fits": False}


def fitted(periods=("all",), circuit_share=0.8, **columns):
    """By default two plastic scenarios contend, and the last one is not plastic."""
    ranking = pd.DataFrame(
        {"model": "m", "scenario": NAMES, "class": NAMES, "n_mice": 4, "verdict": "directional"}
        | {"plastic": [True, True, True, False], "contender": [True, True, False, False]}
        | {"score": [1.0, 2.0, 9.0, 20.0], "score_se": 0.1, "misfit": 1.0, "p_fit": 0.5}
        | {"fits": True, "misses": "", "n_simulations": 9, "n_unstable": 0}
        | columns
    )
    correlogram = curves(np.linspace(0.9, 0.1, 16).reshape(4, 4), DAYS)
    each = {
        "regions": {"parameter": FREE, "best": 0.002, "low": 0.001, "high": 0.004}
        | {"half_life": [4.26, 58.3, 7], "half_life_low": 2, "half_life_high": [6, np.inf, 9]}
        | {"open_low": [False, False, True], "open_high": False},
        "shares": {"measure": ["signal", "noise", "noise"], "part": ["circuit"] * 2 + ["daily"]}
        | dict.fromkeys(["best", "low", "high"], (1, circuit_share, 1 - circuit_share)),
        "summaries": {"summary": SUMMARIES, "data": 0.3, "simulated_value": 0.1, "se": 0.02},
        "published": {"statistic": "prediction_index", "direction": "signal_to_noise"}
        | {"bin": ["[0, 0.1)", "[-1, 0)", "all"], "data": 0.1, "simulated_value": 0.2, "se": 0.01},
        "curves": correlogram,
        "draws": dict.fromkeys(FREE, (0.001, 0.003)),
    }
    keys = ranking[["model", "scenario"]]
    tables = {name: keys.merge(pd.DataFrame(own), how="cross") for name, own in each.items()}
    tables["recorded_curves"] = pd.DataFrame({"mouse": list("abcd")}).merge(correlogram, "cross")
    known = ranking.assign(has=[FREE] * 3 + [FREE[1:]], lacks=[[]] * 3 + [FREE[:1]])
    tables["ingredients"] = pd.DataFrame(ingredients(known), columns=["ingredient", "status"])
    tables["ranking"] = ranking
    labels = pd.DataFrame({"period": periods})
    tables = {f"fit_{name}": labels.merge(table, how="cross") for name, table in tables.items()}
    return SimpleNamespace(tables=tables, settings=Settings())
