"""The methods' account of how recordings became responses, from what each session's reader noted.

Sessions may have been read in different ways, so each step is described for each session, and a
description that does not hold for all of them says where it does.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from corrnet.io.readers.cut import CUT
from corrnet.presenting.rows import where
from corrnet.presenting.words import counted, joined
from corrnet.results.analysis import Analysis

MAX_NAMED = 40  # stimuli
MAX_PLACES = 6  # mice or fields
KEPT = "kept"  # begins the reason of a doubt that left nothing out
TOOLS = ("Suite2p", "CaImAn", "Minian")
SIGNALS = {
    "F": "the fluorescence",
    "Fneu": "the neuropil's fluorescence",
    "corrected F": "the corrected fluorescence",
    "C": "the denoised fluorescence",
    "C + YrA": "the denoised fluorescence plus its residual",
    **dict.fromkeys(("spks", "S"), "the deconvolved activity"),
    **dict.fromkeys(("DfOverF", "F_dff"), "the stored ΔF/F"),
}
MATCHES = {
    "ids": "cells were matched across days by the identities stored with them",
    "aligned": "cells were supplied matched across days",
    "table": "cells were matched across days by a supplied table",
}
Applied = dict[str, Any]


class Session(NamedTuple):
    """A field's day, and how it was read."""

    mouse: str
    field: str
    applied: Applied
    has_other_days: bool


def responses(analysis: Analysis) -> Iterator[str]:
    """From traces to one response a trial."""
    sessions = _sessions(analysis)
    yield from _described(sessions, _source)
    rates = sorted({float(f"{s.applied['rate']:.3g}") for s in sessions if s.applied.get("rate")})
    if rates:
        span = " to ".join(f"{rate:g}" for rate in dict.fromkeys((rates[0], rates[-1])))
        yield from _described(
            sessions, lambda applied: f"the frame rate was {span} Hz" * bool(applied.get("rate"))
        )
    for step in _neuropil, _frames, _speed, _window, _baseline, _selection:
        yield from _described(sessions, step)
    noted = _noted(analysis, "trial")
    if lost := sum(count for reason, count in noted.items() if not reason.startswith(KEPT)):
        yield f"Over all sessions, this left {counted(lost, 'trial')} unused or missing."


def cells(analysis: Analysis) -> Iterator[str]:
    """Which regions of interest counted as cells, and how they were matched across days."""
    sessions = _sessions(analysis)
    yield from _described(sessions, _curation)
    yield from _described([each for each in sessions if each.has_other_days], _matching)
    for verb in "left out", KEPT:
        reasons = [
            f"{count:,} ({reason.removeprefix(KEPT).strip(', ').replace('`', '')})"
            for reason, count in _noted(analysis, "ROI").items()
            if reason.startswith(KEPT) == (verb == KEPT)
        ]
        if reasons:
            yield f"Of the regions of interest, summed over sessions, we {verb} {joined(reasons)}."


def named(stimuli: list[str] | tuple[str, ...]) -> str:
    """Some stimuli by name, or their count if they are many."""
    if len(stimuli) > MAX_NAMED:
        return f"{counted(len(stimuli), 'stimulus')}, listed in provenance.json"
    return joined(list(stimuli))


def _noted(analysis: Analysis, what: str) -> dict[str, int]:
    """How many of these things the readers noted, by reason."""
    return where(analysis.exclusions, what=what).groupby("reason")["n"].sum().to_dict()


def _sessions(analysis: Analysis) -> list[Session]:
    """Every session, with how it was read."""
    fields = analysis.tables["fields"]
    days = {(row.mouse, row.field): row.days for row in fields.itertuples()}
    sessions = []
    for each in analysis.provenance["inputs"]:
        n_days = len(days[each["mouse"], each["field"]])
        own = each["reading"] or [{}] * n_days
        sessions += [Session(each["mouse"], each["field"], day, n_days > 1) for day in own]
    return sessions


def _described(sessions: list[Session], step: Callable[[Applied], str]) -> Iterator[str]:
    """A sentence for each way in which a step was done."""
    ways: dict[str, list[Session]] = {}
    for session in sessions:
        if clause := step(session.applied):
            ways.setdefault(clause, []).append(session)
    for clause, own in ways.items():
        text = clause if len(own) == len(sessions) else f"in {_place(own, sessions)}, {clause}"
        yield f"{text[0].upper()}{text[1:]}."


def _place(own: list[Session], sessions: list[Session]) -> str:
    """Say which sessions `own` are: whole mice or fields by name, or else by their count."""
    for depth in 1, 2:
        names = dict.fromkeys(each[:depth] for each in own)
        if len(names) <= MAX_PLACES and sum(each[:depth] in names for each in sessions) == len(own):
            if depth == 1:
                mice = [str(mouse) for (mouse,) in names]
                return f"{'mice' if len(mice) > 1 else 'mouse'} {joined(mice)}"
            return joined([f"field {field} of mouse {mouse}" for mouse, field in names])
    return f"{len(own):,} of {len(sessions):,} sessions"


def _has_traces(applied: Applied) -> bool:
    return "window" in applied  # it is None where each trial has its own start and stop


def _source(applied: Applied) -> str:
    if not _has_traces(applied):
        return "responses were supplied for each neuron and trial"
    kind, signal = applied["format"], applied.get("signal")
    origin = f"the output of {kind}" if kind in TOOLS else "NWB files" if kind == "NWB" else kind
    if signal in SIGNALS:
        return f"we took {SIGNALS[signal]} of each cell from {origin}"
    return f"we took each cell's trace{f' ({signal})' if signal else ''} from {origin}"


def _neuropil(applied: Applied) -> str:
    if share := applied.get("neuropil"):
        return f"we subtracted {share:g} times the signal of the surrounding neuropil"
    is_raw = applied.get("signal") == "F" or "neuropil_not_subtracted" in applied
    return "we subtracted no neuropil signal" if is_raw else ""


def _is_by_frame(applied: Applied) -> bool:
    """Whether a table of frames gave the trials; beside a table of trials it gives covariates."""
    return "frame_table" in applied and "trials" not in applied


def _frames(applied: Applied) -> str:
    if not _is_by_frame(applied):
        return ""
    columns = joined([name.replace("_", " ") for name in applied["stimulus"]])
    if not (edges := applied.get("stimulus_bins")):
        text = f"frames were grouped into stimuli by their label ({columns})"
    else:
        widths = np.diff(edges)
        bins = f"{'equal ' * bool(np.allclose(widths, widths[0]))}bins"
        text = (
            f"frames were grouped by {columns}, with {len(widths):,} {bins} from "
            f"{_plain(edges[0])} to {_plain(edges[-1])} serving as the stimuli"
        )
    if applied.get("by_direction"):
        text += ", apart for each running direction"
    if not edges:
        return f"{text}, and each repeat was a trial"
    column = applied.get("repeat_column")
    found = f"numbered by the recorded “{column}”" if column else f"found from the {columns}"
    lap = f"one pass from one end of this range to the other, {found}"
    return f"{text}, and each lap ({lap}) gave one trial of each bin that it visited"


def _speed(applied: Applied) -> str:
    if not (least := applied.get("min_speed")):
        return ""
    return f"frames with a speed under {least:g}, in the recording's own units, were left out"


def _window(applied: Applied) -> str:
    if not _has_traces(applied):
        return ""
    if applied["window"]:
        span = _span(applied, "window")
    else:
        span = "over its frames" if _is_by_frame(applied) else "from its start to its stop"
    return f"a trial's response was the mean {span}"


def _baseline(applied: Applied) -> str:
    if not _has_traces(applied):
        return ""
    if not applied.get("baseline"):
        return "we subtracted no baseline"
    text = f"we subtracted each trial's baseline, the mean {_span(applied, 'baseline')}"
    return text + ", and divided by it to give ΔF/F" * bool(applied.get("dff"))


def _span(applied: Applied, name: str) -> str:
    start, stop = map(_plain, applied[name])
    unit = "frames" if applied["window_unit"] == "frames" else "s"
    origin = "on the trial's time axis" if applied["format"] == CUT.name else "relative to onset"
    return f"from {start} up to {stop} {unit} {origin}"


def _plain(value: float) -> str:
    return f"{value:g}".replace("-", "\N{MINUS SIGN}")


def _selection(applied: Applied) -> str:
    kept, dropped = applied.get("stimuli"), applied.get("exclude_stimuli")
    parts = [f"kept only the trials of these stimuli: {named(kept)}"] if kept else []
    parts += [f"left out the trials of these stimuli: {named(dropped)}"] if dropped else []
    return "; ".join(f"we {part}" for part in parts)


def _curation(applied: Applied) -> str:
    if columns := applied.get("curation"):
        return f"the files' own labels ({joined(list(columns))}) said which regions were cells"
    return ""


def _matching(applied: Applied) -> str:
    kind = applied.get("match_format", "aligned")
    return MATCHES.get(kind, f"cells were matched across days with {kind}")
