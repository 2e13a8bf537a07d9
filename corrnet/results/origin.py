"""What a result was made from, so that those of different analyses are never kept together."""

import hashlib
import json
from typing import Any

import pandas as pd

from corrnet.settings import UNTESTED, Settings

# Every other setting counts. The first five are judged by the data that they give.
IRRELEVANT_TO_FIT = UNTESTED | {
    *("fields", "name", "reading", "deposit", "synthetic"),
    *("stimulus_subsets", "exposure", "robustness", "robustness_distance", "trial_classes"),
    "own_center",
}
# A fit holds its own recorded values, so it stays beside an analysis that differs only in these.
OF_RECORDED_VALUES = {"resampling", "n_resamples", "bins", "n_halvings"}


def fit_origin(fields: pd.DataFrame, settings: Settings) -> dict[str, Any]:
    """The data and settings that a fit must share with the analysis beside it."""
    unused = IRRELEVANT_TO_FIT | OF_RECORDED_VALUES
    unused |= set() if settings.pair_class else {"pair_label"}
    # A new setting counts only when it is on, or fits stored before it existed would seem foreign.
    unused |= set() if settings.successive_noise else {"successive_noise"}
    inputs = [
        [row["mouse"], row["field"], row["sha256"], list(row["days"]), row["reading"]]
        for row in fields.to_dict("records")
    ]
    return {
        "checksums": sorted(fields["sha256"]),
        "digest": digest([sorted(inputs), settings.model_dump(mode="json", exclude=unused)]),
    }


def digest(content: object) -> str:
    """A hash of plain values and tables, which saving and loading them does not change."""
    text = json.dumps(content, sort_keys=True, default=lambda table: table.to_csv(index=False))
    return hashlib.sha256(text.encode()).hexdigest()
