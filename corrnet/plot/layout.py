"""The parts that figures are built from: panels, grids, axes, legends and captions.

A figure first chooses the panels that the data allow, and is drawn only afterwards. Its legend and
caption come from those same panels, so they never describe something that is missing.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, groupby, islice, product
from numbers import Real
from string import ascii_uppercase
from typing import Any, NamedTuple, TypeAlias

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure, FigureBase
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from corrnet.errors import InputError
from corrnet.plot.style import COLOR_MAPS, COLORS, DPI, PALETTE, WIDTH, StyledFigure
from corrnet.presenting.words import STAR, told_apart
from corrnet.stats.measures import ARROWS

MAX_TICKS, MAX_SLANTED = 10, 5


class Drawing(NamedTuple):
    """A figure and the numbers behind it."""

    figure: Figure
    table: pd.DataFrame


def new_figure(height: float, width: float = WIDTH) -> StyledFigure:
    """An empty figure of this size in inches. It is not registered with pyplot."""
    return StyledFigure(figsize=(width, height), dpi=DPI, layout="constrained")


def row_of(place: SubplotSpec, widths: Sequence[float], *, sharey: bool = False) -> list[Axes]:
    """Panels side by side in one row of a grid, with these relative widths."""
    grid = place.subgridspec(1, len(widths), width_ratios=widths)
    return list(np.ravel(np.asarray(grid.subplots(sharey=sharey))))


def letters(count: int) -> list[str]:
    """The names of so many panels: A to Z, then AA and so on."""
    names = (product(ascii_uppercase, repeat=length) for length in range(1, 4))
    return ["".join(name) for name in islice(chain.from_iterable(names), count)]


def letter(panels: Sequence[Axes] | np.ndarray) -> None:
    """Write A, B and so on above the panels, if there are several."""
    if len(panels) < 2:
        return
    for name, axes in zip(letters(len(panels)), panels, strict=True):
        axes.annotate(
            name, (0, 1), (-24, 7), "axes fraction", "offset points", size=9, weight="bold"
        )


def stack(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Join the panels' tables, with each one's letter in a first column `panel`."""
    return pd.concat(parts, names=["panel"]).reset_index("panel").reset_index(drop=True)


def zero_line(axes: Axes) -> None:
    """A faint line at zero."""
    axes.axhline(0, color="0.85", linewidth=0.6, zorder=0)


def bin_axis(axes: Axes, bins: list[str], label: str) -> None:
    """Name the bins along the x axis."""
    shown = thinned(len(bins))
    names = [bins[index] for index in shown]
    axes.set_xticks(shown, names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set(xlabel=label, xlim=(-0.5, len(bins) - 0.5))


def period_axis(axes: Axes, periods: list[str], width: int = 10) -> None:
    """Name the periods along a narrow panel's x axis, upright where slanted names would touch."""
    bin_axis(axes, told_apart(periods, width), "")
    if periods == ["all"]:  # the study names none
        axes.set_xticks([])
    if len(periods) > MAX_SLANTED:
        for label in axes.get_xticklabels():
            label.set(rotation=90, verticalalignment="center", size=5)


def direction_key() -> dict[str, Line2D]:
    """The legend entries of the two directions."""
    return {ARROWS[name]: Line2D([], [], color=color, marker="o") for name, color in COLORS.items()}


def legend_below(figure: Figure, entries: dict[str, Line2D]) -> None:
    """One legend under all panels, where it hides no data."""
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=5)


def day_axis(axes: Axes, days: pd.Series, label: str) -> None:
    """Days along the x axis, with whole numbers if they all are."""
    whole = bool((days % 1 == 0).all())
    axes.locator_params(axis="x", integer=whole, nbins=6, steps=[1, 2, 5, 10], min_n_ticks=1)
    axes.set_xlabel(label)
    if days.nunique() == 1:
        axes.set_xticks(days.unique())


def thinned(count: int, most: int = MAX_TICKS) -> list[int]:
    """At most `most` evenly spaced indices below `count`."""
    return list(range(0, count, -(-count // most)))


Size: TypeAlias = tuple[float, float] | None
Colors: TypeAlias = Mapping[str, ColorType] | None
MIN_INCHES, MAX_INCHES = 1, 50
CHARACTERS_IN_AN_INCH, HANDLE = 19, 8  # in a legend, and the width of a symbol in characters


class UnavailableError(InputError):
    """The data do not allow a figure."""


class Theme:
    """The size, colours and legend of one figure, which all its panels use while they draw."""

    def __init__(self, size: Size = None, colors: Colors = None) -> None:
        _check_options(size, colors)
        self.size = None if size is None else tuple(size)
        self.colors: dict[str, Any] = {**PALETTE, **COLOR_MAPS, **(colors or {})}
        self.entries: dict[str, Line2D] = {}

    def __getitem__(self, meaning: str) -> Any:
        """The colour for a key such as `signal`. An unknown key gets that of `other`."""
        return self.colors.get(meaning, self.colors["other"])

    def figure(self, height: float, width: float = WIDTH) -> StyledFigure:
        """An empty figure of this size, unless the user chose another."""
        self.width, height = self.size or (width, height)
        return new_figure(height, self.width)

    def ordered(self, count: int) -> list[Any]:
        """A sequence of colours for things that the legend names, such as bins or periods."""
        return list(mpl.colormaps[self["ordered"]](np.linspace(0, 0.9, count)))

    def key(self, label: str, meaning: str = "other", **style: Any) -> None:
        """Add an entry to the legend. Without a style, it has text but no symbol."""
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


class UndrawnFigure(NamedTuple):
    """The caption of a figure that the data allow, and the function that will draw it."""

    caption: str
    draw: Callable[[Theme], Drawing]


class Panel(NamedTuple):
    """A panel's numbers, the function that draws them, and its sentence in the caption."""

    table: pd.DataFrame
    draw: Callable[[Axes, Theme], None]
    words: str = ""  # panels with the same words share one sentence
    scale: str = ""  # panels with the same scale share their y limits


def grid(
    rows: Sequence[Sequence[Panel | None]],
    why_not: str,
    note: str = "",
    *,
    height: float = 1.8,
    widths: Sequence[float] = (),
    names: Sequence[str] = (),
) -> UndrawnFigure:
    """Arrange rows of panels as a figure, with letters, a legend and a caption.

    Parameters
    ----------
    rows
        The panels. None leaves a gap, and a row or column that has only gaps is left out.
    why_not
        The message of the `UnavailableError` that is raised if there is no panel at all.
    note
        Ends the caption, after the panels' own sentences.
    height, widths, names
        Each row's height in inches, the columns' relative widths, and a label for each row.
    """
    places = {(y, x): each for y, row in enumerate(rows) for x, each in enumerate(row) if each}
    if not places:
        raise UnavailableError(why_not)
    ys, xs = (sorted(set(each)) for each in zip(*places, strict=True))
    lettered = dict(zip(letters(len(places)), places.values(), strict=True))

    def draw(theme: Theme) -> Drawing:
        figure = theme.figure(0.5 + height * len(ys), min(WIDTH, 1.2 + 2.2 * len(xs)))
        ratios = [widths[x] if widths else 1 for x in xs]
        cells = figure.add_gridspec(len(ys), len(xs), width_ratios=ratios)
        drawn, unnamed = [], dict(enumerate(names))
        for (y, x), panel in places.items():
            drawn.append(axes := figure.add_subplot(cells[ys.index(y), xs.index(x)]))
            panel.draw(axes, theme)
            if name := unnamed.pop(y, ""):
                axes.set_ylabel(f"{name}\n{axes.get_ylabel()}")
        share_scales(drawn, places.values())
        letter(drawn)
        theme.legend(figure)
        return Drawing(figure, stack({name: each.table for name, each in lettered.items()}))

    return UndrawnFigure(" ".join(filter(None, [*_sentences(lettered), note])), draw)


def wrapped(panels: Iterable[Panel | None], n_columns: int = 4) -> list[list[Panel]]:
    """Break the panels into rows, skipping those that are None."""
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
    """Each different sentence once, after the letters of the panels that it describes."""
    for words in dict.fromkeys(panel.words for panel in panels.values() if panel.words):
        same = {name: panel.words == words for name, panel in panels.items()}
        runs = [list(run) for own, run in groupby(same, same.__getitem__) if own]
        names = (
            ", ".join(run) if len(run) < 3 else f"{run[0]}\N{EN DASH}{run[-1]}" for run in runs
        )
        yield words if all(same.values()) else f"({', '.join(names)}) {words}"


def _check_options(size: Any, colors: Any) -> None:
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
