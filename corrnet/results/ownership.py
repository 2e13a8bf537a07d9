"""Whose results a folder holds, and whether a fit belongs with an analysis."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrnet.settings import UNTESTED, Settings

if TYPE_CHECKING:  # planning a run imports this module, and needs no pandas
    import pandas as pd

# Every other setting counts. The first five are judged by the data that they give.
IRRELEVANT_TO_FIT = UNTESTED | {
    *("fields", "name", "reading", "deposit", "synthetic"),
    *("stimulus_subsets", "exposure", "robustness", "robustness_distance", "trial_classes"),
    *("own_center", "remapping"),
}
# A fit holds its own recorded values, so it stays beside an analysis that differs only in these.
OF_RECORDED_VALUES = {"resampling", "n_resamples", "bins", "n_halvings"}


@dataclass(frozen=True)
class Identity:
    """What is known of a study; any of it may be empty."""

    source: str = ""  # "simulation", "deposit <doi or path>" or "sheet"
    sheet: list[str] = field(default_factory=list)  # its `places`
    recordings: list[str] = field(default_factory=list)  # theirs, if the user named the study
    checksums: list[str] = field(default_factory=list)  # of its fields

    def is_continued_by(self, new: "Identity") -> bool | None:
        """Whether `new` may write to this study's folder; None if that takes its checksums."""
        if not (self.source or self.checksums):
            return True
        if self.source and new.source:
            if self.source == new.source != "sheet":
                return True
            if {*self.sheet, *self.recordings} & {*new.sheet, *new.recordings}:
                return True
            # A study that had no name knows its recordings only by checksum.
            if self.recordings or not (new.recordings and self.checksums):
                return False
        return bool({*self.checksums} & {*new.checksums}) if new.checksums else None

    def updated(self, new: "Identity") -> "Identity":
        """The same study, with what `new` knows of it."""
        return Identity(**vars(self) | {name: own for name, own in vars(new).items() if own})

    def __str__(self) -> str:
        if self.source:
            return " ".join(["the", self.source, *self.sheet[:1]])
        return f"recordings whose first checksum begins with {self.checksums[0][:8]}"


def places(paths: Iterable[Path], root: Path) -> list[str]:
    """Each path as it is, and as seen from the results, which still holds in a copied project."""
    found = []
    for path in (each.resolve() for each in paths):
        found.append(path.as_posix())
        with suppress(ValueError):  # no relative path leads to another drive
            found.append(Path(os.path.relpath(path, root.resolve())).as_posix())
    return found


def stored_identity(root: Path) -> Identity:
    """The study that a folder's provenance.json describes."""
    try:
        provenance = json.loads((root / "provenance.json").read_bytes())
        settings, checksums = provenance["settings"], [x["sha256"] for x in provenance["inputs"]]
        # The sheet's path is as it was typed, in the folder that holds results/<name>.
        sheet = root.absolute().parent.parent / Path(settings.get("fields") or "").expanduser()
    except (OSError, ValueError, KeyError, TypeError, AttributeError):  # it may be anyone's
        return Identity()
    if sheet.is_file():
        return Identity("sheet", places([sheet], root), checksums=checksums)
    is_simulation = provenance.get("simulated") and not settings.get("fields")
    return Identity("simulation" if is_simulation else "", checksums=checksums)


def fit_origin(fields: "pd.DataFrame", settings: Settings) -> dict[str, Any]:
    """The data and settings that a fit must share with the analysis beside it."""
    unused = IRRELEVANT_TO_FIT | OF_RECORDED_VALUES
    unused |= set() if settings.pair_class else {"pair_label"}
    # A new setting counts only when it is on, or fits stored before it existed would seem foreign.
    newer = "successive_noise", "confirmed_only", "keep_trials"
    unused |= {name for name in newer if not getattr(settings, name)}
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
