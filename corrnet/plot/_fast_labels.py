"""Faster ticks, labels and fonts for the figures that corrnet saves itself.

They halve the time that saving takes, and give the same picture as matplotlib. They rely on details
of its axes and renderers, which is why `pyproject.toml` caps its version.
"""

import hashlib
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Tick, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text
from matplotlib.ticker import Formatter, NullLocator
from matplotlib.transforms import Bbox

from corrnet.io.output import replacing
from corrnet.plot.style import DPI

# Each PDF embeds the letters that it uses, and cutting them out of the 6,000 of DejaVu Sans takes
# longer than drawing the figure. So text is set in a small copy of the font, under the same name.
LETTERS = frozenset(map(chr, range(32, 127))) | set(
    "\n°±²µ·Δτ“”†…←→≤≥\N{EN DASH}\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{NO-BREAK SPACE}"
)
# Without GPOS, letters are spaced by the same kerning pairs in the older table `kern`.
UNUSED_TABLES = ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]


def use_small_font(text: Text) -> None:
    """Give a text the small copy of its font, unless it needs other letters."""
    if LETTERS.issuperset(text.get_text()):
        font = text.get_fontproperties()
        font.set_file(_small_copy(font.get_family()[0], font.get_style(), font.get_weight()))


@cache
def _small_copy(family: str, style: Any, weight: str | int) -> Path:
    """The file of a font's copy, which is made once and kept in matplotlib's cache."""
    whole = Path(findfont(FontProperties(family=[family], style=style, weight=weight)))
    recipe = whole.read_bytes() + repr((sorted(LETTERS), UNUSED_TABLES)).encode()
    path = Path(mpl.get_cachedir(), f"corrnet-{hashlib.sha256(recipe).hexdigest()[:16]}.ttf")
    if not path.exists():
        options = subset.Options(
            hinting=False, legacy_kern=True, notdef_outline=True, name_IDs=["*"]
        )
        options.drop_tables += UNUSED_TABLES
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(LETTERS))
        with subset.load_font(whole, options) as font, replacing(path) as draft:
            cutter.subset(font)
            font.save(draft)
    return path


POINTS_IN_AN_INCH = 72


class Line(NamedTuple):
    """A line of text, as a renderer takes it."""

    start: np.ndarray  # in points from the anchor
    words: str
    font: FontProperties
    angle: float
    is_math: bool


class Lettering:
    """Words that are typeset once, in the style of a `Text`, and then drawn in any format."""

    def __init__(self, style: Text, words: str, position: tuple[float, float]) -> None:
        self.color = style.get_color()
        self.anchor = style.get_transform().transform(position)
        self.scale = style.figure.dpi / POINTS_IN_AN_INCH
        extent, self.lines = _typeset(
            words,
            style.get_fontproperties().copy(),
            ha=style.get_horizontalalignment(),
            va=style.get_verticalalignment(),
            rotation=style.get_rotation(),
            rotation_mode=style.get_rotation_mode(),
            parse_math=style.get_parse_math(),
        )
        self.corners = self.anchor + self.scale * extent

    def draw(self, renderer: RendererBase) -> None:
        """Draw as `Text.draw` would."""
        pen = renderer.new_gc()
        pen.set_foreground(self.color)
        for line in self.lines:
            x, y = self.anchor + self.scale * line.start
            if renderer.flipy():
                y = renderer.get_canvas_width_height()[1] - y
            renderer.draw_text(pen, x, y, line.words, line.font, line.angle, line.is_math)
        pen.restore()


class _Recorder(RendererAgg):
    """A renderer that notes the lines that it is told to draw."""

    def __init__(self) -> None:
        super().__init__(1, 1, DPI)
        self.lines: list[Line] = []

    def flipy(self) -> bool:
        return False

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Text | None = None,
    ) -> None:
        self.lines.append(Line(np.array([x, y]) * POINTS_IN_AN_INCH / DPI, s, prop, angle, ismath))


_BLANK = Figure(dpi=DPI)


@lru_cache(4096)
def _typeset(words: str, font: FontProperties, **style: Any) -> tuple[np.ndarray, list[Line]]:
    """The corners of a text, in points from its anchor, and its lines."""
    text, recorder = Text(0, 0, words, fontproperties=font, figure=_BLANK, **style), _Recorder()
    use_small_font(text)
    text.draw(recorder)
    return text.get_window_extent(recorder).get_points() * POINTS_IN_AN_INCH / DPI, recorder.lines


class Marks(NamedTuple):
    """The major or the minor ticks in view."""

    tick: Tick  # whose lines serve for all
    places: np.ndarray
    labels: list[tuple[Text, str, tuple[float, float]]]  # a style, words and their position


def use_rulers(axes: Axes) -> None:
    """Put rulers in the place of the x and y axis, in insets too. Grids are left to matplotlib."""
    for child in axes.get_children():
        if isinstance(child, Axes):
            use_rulers(child)
    for axis in (axes.xaxis, axes.yaxis):
        if axes.axison and axis.get_visible() and not axis.majorTicks[0].gridline.get_visible():
            axes.add_artist(Ruler(axis))
            axis.set_visible(False)
    for spine in axes.spines.values():
        spine.set_in_layout(False)


class Ruler(Artist):
    """The ticks, tick labels and label of one axis, in a figure that will change no more.

    matplotlib builds five artists for each tick, and measures all ticks three times whenever it
    lays out or draws an axis. A ruler draws the same picture in the style of the ticks that exist.
    """

    def __init__(self, axis: XAxis | YAxis) -> None:
        super().__init__()
        self.axis = axis
        self.along, self.across = (0, 1) if isinstance(axis, XAxis) else (1, 0)
        self.set_zorder(axis.get_zorder())
        self.set_clip_on(False)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        """The room that the layout must leave."""
        return Bbox(self._arrange(list(self._find_marks()))[1])

    def draw(self, renderer: RendererBase) -> None:
        """Draw the ruler. The figure must have its final layout."""
        for tick, places, _ in self._final_marks:
            for end, line in enumerate((tick.tick1line, tick.tick2line)):
                if line.get_visible() and len(places):
                    line.set_data(*self._pair(places, np.full(len(places), end)))
                    line.draw(renderer)
        for lettering in self._arrange(self._final_marks)[0]:
            lettering.draw(renderer)

    @cached_property
    def _final_marks(self) -> list[Marks]:
        return list(self._find_marks())

    def _find_marks(self) -> Iterator[Marks]:
        axis = self.axis
        yield self._in_view(axis.get_majorticklocs(), axis.get_major_formatter(), axis.majorTicks)
        if not isinstance(axis.get_minor_locator(), NullLocator):
            places = axis.get_minorticklocs()
            yield self._in_view(places, axis.get_minor_formatter(), axis.minorTicks)

    def _in_view(self, places: Any, formatter: Formatter, ticks: list[Tick]) -> Marks:
        scale, places = self.axis.get_transform(), np.asarray(places, float)
        low, high = sorted(scale.transform(self.axis.get_view_interval()))
        shown = abs(scale.transform(places) - (low + high) / 2) <= (high - low) * (0.5 + 1e-10)
        every = chain(ticks, repeat(ticks[0]))  # a tick that exists may have a style of its own
        rows = zip(every, places, formatter.format_ticks(places), shown, strict=False)
        labels = [
            (text, words, self._pair(place, text.get_position()[self.across]))
            for tick, place, words, is_shown in rows
            for text in (tick.label1, tick.label2)
            if is_shown and words and text.get_visible()
        ]
        return Marks(ticks[0], places[shown], labels)

    def _arrange(self, marks: list[Marks]) -> tuple[list[Lettering], np.ndarray]:
        """All words in their places, and the corners around the ruler and its panel."""
        axis, frame = self.axis, self.axis.axes.bbox.get_points()
        scale = axis.axes.figure.dpi / POINTS_IN_AN_INCH
        words = [Lettering(*label) for each in marks for label in each.labels]
        corners = [frame, *(each.corners for each in words)]
        for tick in (each.tick for each in marks if len(each.places)):
            sides = [-tick.tick1line.get_visible(), tick.tick2line.get_visible()]
            corners.append(frame + np.outer(sides, self._pair(0, scale * tick.get_tick_padding())))
        low, high = _around(corners)[:, self.across]
        if offset := axis.get_major_formatter().get_offset():  # such as a factor of 1e-6
            gap = scale * axis.OFFSETTEXTPAD
            y = low - gap if isinstance(axis, XAxis) else frame[1, 1] + gap
            words.append(Lettering(axis.offsetText, offset, (axis.offsetText.get_position()[0], y)))
            corners.append(words[-1].corners)
        if name := axis.label.get_text():
            gap, middle = scale * axis.labelpad, axis.label.get_position()[self.along]
            edge = low - gap if axis.get_label_position() in ("bottom", "left") else high + gap
            words.append(label := Lettering(axis.label, name, self._pair(middle, edge)))
            # No margin could make room for a label that is longer than its axis.
            corners.append(np.where(self._pair(True, False), label.anchor, label.corners))
        return words, _around(corners)

    def _pair(self, along: Any, across: Any) -> tuple[Any, Any]:
        """Convert coordinates along and across this axis to x and y."""
        return (across, along) if self.along else (along, across)


def _around(corners: list[np.ndarray]) -> np.ndarray:
    points = np.concatenate(corners)
    return np.array([points.min(axis=0), points.max(axis=0)])
