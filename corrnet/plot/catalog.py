"""All figures in the report's order, and how they are written to a folder."""

import gc
import sys
from collections import ChainMap
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import current_process, get_context
from pathlib import Path
from typing import get_args

from corrnet import plot
from corrnet.plot.layout import Theme, UnavailableError
from corrnet.plot.registry import REGISTERED, Section
from corrnet.plot.saving import save
from corrnet.plot.style import styled
from corrnet.results.analysis import Analysis

for _name in dir(plot):  # the functions that `__init__.pyi` lists
    getattr(plot, _name)  # imports the figure's file, which registers it
FIGURES = sorted(REGISTERED.values(), key=lambda entry: get_args(Section).index(entry.section))


def write_figures(analysis: Analysis, folder: Path, n_processes: int = 1) -> dict[str, str]:
    """Write every figure that the data allow as PDF and PNG, with the CSV behind it.

    Parameters
    ----------
    analysis
        A finished analysis.
    folder
        An empty folder, or one that does not exist yet.
    n_processes
        How many processes may draw at once. Only one is used where processes cannot be forked,
        since starting Python afresh would cost more time than it saves.

    Returns
    -------
    dict
        The caption of each figure that was written, by its name.
    """
    folder.mkdir(parents=True, exist_ok=True)
    names = [entry.name for entry in FIGURES]
    if n_processes == 1 or sys.platform != "linux" or current_process().daemon:
        return _write_each(analysis, folder, names)
    shares = [names[start::n_processes] for start in range(min(n_processes, len(names)))]
    with ProcessPoolExecutor(len(shares), get_context("fork")) as pool:
        return dict(ChainMap(*pool.map(partial(_write_each, analysis, folder), shares)))


def _write_each(analysis: Analysis, folder: Path, names: Iterable[str]) -> dict[str, str]:
    captions = {}
    with styled():
        for name in names:
            with _collecting_afterwards(), suppress(UnavailableError):
                undrawn = REGISTERED[name].prepare(analysis)
                save(undrawn.draw(Theme()), folder / name, simulated=analysis.simulated)
                captions[name] = undrawn.caption
    return captions


@contextmanager
def _collecting_afterwards() -> Iterator[None]:
    """Free a figure's many objects in one sweep, which need not visit any older object."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()
