"""What a reader declares about itself."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from corrnet.io.recording import Day, Source, Traces

# Shared code applies these to every reader's trials, and to every reader's continuous traces.
SELECTING = frozenset({"stimuli", "exclude_stimuli"})
CUTTING = SELECTING | {
    *("trials", "stimulus", "onset", "covariates", "unit", "first_frame", "rate", "times"),
    *("window", "baseline", "window_unit", "dff", "frames"),
}


class Format(NamedTuple):
    """A format of recording."""

    name: str  # as messages and the provenance call it
    recognises: Callable[[Source], bool]  # by content, and without loading any large array
    read: Callable[[Source], Traces | Iterator[Day] | xr.Dataset]
    options: frozenset[str]  # those of `Reading` that it uses, apart from the matching of cells
    # The files that it may open beside or under a path, judged without opening any.
    companions: Callable[[Path], list[Path]] = lambda path: []
