"""How a figure is planned, captioned and drawn.

A figure is planned from the tables before anything is drawn. Its panels, legend and caption all
come from that one plan, so no panel is empty and no words describe what is not there.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple, TypeAlias, cast

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from corrnet.errors import InputError
from corrnet.plot._panels import Drawing, letter, letters, new_figure, stack
from corrnet.plot._saving import stamp
from corrnet.plot._style import COLOR_MAPS, PALETTE, WIDTH, StyledFigure, styled
from corrnet.presenting.words import STAR
from corrnet.results.analysis import Analysis

Size: TypeAlias = tuple[float, float] | None
Colors: TypeAlias = Mapping[str, ColorType] | None
MIN_INCHES, MAX_INCHES = 1, 50
CHARACTERS_IN_AN_INCH, HANDLE = 19, 8  # in a legend, and the width of a symbol in characters


class UnavailableError(InputError):
    """The data do not allow a figure."""


class Look:
    """The size and colours of one figure, and the legend entries that its panels ask for."""

    def __init__(self, size: Size = None, colors: Colors = None) -> None:
        _check(size, colors)
        self.size = None if size is None else tuple(size)
        self.colors: dict[str, Any] = {**PALETTE, **COLOR_MAPS, **(colors or {})}
        self.entries: dict[str, Line2D] = {}

    def __getitem__(self, meaning: str) -> Any:
        """The colour of this meaning; whatever has none of its own is `other`."""
        return self.colors.get(meaning, self.colors["other"])

    def figure(self, height: float, width: float = WIDTH) -> StyledFigure:
        """An empty figure of this size, unless the user chose another."""
        self.width, height = self.size or (width, height)
        return new_figure(height, self.width)

    def ordered(self, count: int) -> list[Any]:
        """Colours for things that the figure's own key names, such as bins or periods."""
        return list(mpl.colormaps[self["ordered"]](np.linspace(0, 0.9, count)))

    def key(self, label: str, meaning: str = "other", **style: Any) -> None:
        """Ask for a legend entry; without a style it is words alone."""
        self.entries[label] = Line2D([], [], **{"color": self[meaning], "linestyle": ""} | style)

    def marks(self, axes: Axes, positions: Iterable[float], sign: str = STAR) -> None:
        """Put a test's mark above these x positions."""
        for x in positions:
            axes.margins(y=0.2)
            axes.text(x, 1, sign, transform=axes.get_xaxis_transform(), ha="center", va="top")
            test = "Corrected" if sign == STAR else "Published test, pairs pooled:"
            self.key(f"{sign} {test} p < 0.05")

    def legend(self, figure: FigureBase) -> None:
        """Put the entries so far under the panels, in as many columns as fit."""
        labels, room = list(self.entries), self.width * CHARACTERS_IN_AN_INCH
        for count in range(len(labels), 0, -1):
            columns = np.array_split([len(label) + HANDLE for label in labels], count)
            if count == 1 or sum(map(max, columns)) <= room:
                # A leading space keeps matplotlib from hiding a name with a leading underscore.
                names = [f" {label}" for label in labels]
                figure.legend(self.entries.values(), names, loc="outside lower center", ncols=count)
                break
        self.entries = {}


class Plan(NamedTuple):
    """A figure that the data allow."""

    caption: str
    draw: Callable[[Look], Drawing]


class Panel(NamedTuple):
    """A panel with something to show. Panels with the same `words` share a caption's sentence."""

    table: pd.DataFrame
    draw: Callable[[Axes, Look], None]
    words: str = ""
    scale: str = ""  # panels that name the same one share their y axis


def render(
    plan: Callable[[Analysis], Plan], analysis: Analysis, size: Size, colors: Colors
) -> Figure:
    """Plan and draw a figure, which keeps its numbers as `table`."""
    if not isinstance(analysis, Analysis):
        raise InputError(
            f"analysis: found {type(analysis).__name__}; expected the result of `corrnet.analyze` "
            "or of `corrnet.Analysis.load`."
        )
    look = Look(size, colors)
    with styled():
        figure, table = plan(analysis).draw(look)
        if analysis.simulated:
            stamp(figure)
    cast(StyledFigure, figure).table = table
    return figure


def grid(
    rows: Sequence[Sequence[Panel | None]],
    why_not: str,
    note: str = "",
    *,
    height: float = 1.8,
    widths: Sequence[float] = (),
    names: Sequence[str] = (),
) -> Plan:
    """Rows of panels, each `height` inches high and named by `names`, less those that are None."""
    places = {(y, x): each for y, row in enumerate(rows) for x, each in enumerate(row) if each}
    if not places:
        raise UnavailableError(why_not)
    ys, xs = (sorted(set(each)) for each in zip(*places, strict=True))
    lettered = dict(zip(letters(len(places)), places.values(), strict=True))

    def draw(look: Look) -> Drawing:
        figure = look.figure(0.5 + height * len(ys), min(WIDTH, 1.2 + 2.2 * len(xs)))
        ratios = [widths[x] if widths else 1 for x in xs]
        cells = figure.add_gridspec(len(ys), len(xs), width_ratios=ratios)
        drawn, unnamed = [], dict(enumerate(names))
        for (y, x), panel in places.items():
            drawn.append(axes := figure.add_subplot(cells[ys.index(y), xs.index(x)]))
            panel.draw(axes, look)
            if name := unnamed.pop(y, ""):
                axes.set_ylabel(f"{name}\n{axes.get_ylabel()}")
        share_scales(drawn, places.values())
        letter(drawn if len(drawn) > 1 else [])
        look.legend(figure)
        return Drawing(figure, stack({name: each.table for name, each in lettered.items()}))

    return Plan(" ".join(filter(None, [*_sentences(lettered), note])), draw)


def wrapped(panels: Iterable[Panel | None], n_columns: int = 4) -> list[list[Panel]]:
    """The panels that exist, in rows."""
    found = [each for each in panels if each]
    return [found[start : start + n_columns] for start in range(0, len(found), n_columns)]


def share_scales(drawn: Iterable[Axes], panels: Iterable[Panel]) -> None:
    """Give panels that name the same scale the same y limits."""
    pairs = list(zip(drawn, panels, strict=True))
    for scale in {panel.scale for _, panel in pairs} - {""}:
        members = [axes for axes, panel in pairs if panel.scale == scale]
        ends = np.array([axes.get_ylim() for axes in members])
        for axes in members:
            axes.set_ylim(ends.min(), ends.max())


def _sentences(panels: dict[str, Panel]) -> Iterable[str]:
    for words in dict.fromkeys(panel.words for panel in panels.values() if panel.words):
        same = {name: panel.words == words for name, panel in panels.items()}
        runs = [list(run) for own, run in groupby(same, same.__getitem__) if own]
        names = (
            ", ".join(run) if len(run) < 3 else f"{run[0]}\N{EN DASH}{run[-1]}" for run in runs
        )
        yield words if all(same.values()) else f"({', '.join(names)}) {words}"


def _check(size: Any, colors: Any) -> None:
    if size is not None and not (
        isinstance(size, tuple | list | np.ndarray)
        and len(size) == 2
        and all(isinstance(n, Real) and MIN_INCHES <= float(n) <= MAX_INCHES for n in size)
    ):
        raise InputError(
            f"size: found {size!r}; expected a width and a height in inches, each from "
            f"{MIN_INCHES} to {MAX_INCHES}, such as (7, 3)."
        )
    if not isinstance(colors, Mapping | None):
        raise InputError(f"colors: found {colors!r}; expected a dict such as {{'signal': 'red'}}.")
    for name, value in (colors or {}).items():
        if name not in PALETTE | COLOR_MAPS:
            raise InputError(f"colors: found {name!r}; expected {', '.join(PALETTE | COLOR_MAPS)}.")
        is_map = name in COLOR_MAPS
        if not (value in list(mpl.colormaps) if is_map else is_color_like(value)):
            kind = "the name of a matplotlib colour map" if is_map else "a matplotlib colour"
            raise InputError(f"colors: found {value!r} for {name!r}; expected {kind}.")
