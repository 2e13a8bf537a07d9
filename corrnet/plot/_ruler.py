"""A quick stand-in for the ticks and labels of an axis, in a figure that will change no more.

matplotlib builds five artists for each tick, and finds and measures all ticks three times whenever
it lays out or draws an axis. A ruler draws the same picture in the style of the ticks that exist.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Tick, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.ticker import Formatter, NullLocator
from matplotlib.transforms import Bbox

from corrnet.plot._lettering import POINTS_IN_AN_INCH, Lettering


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
    """The ticks, tick labels and label of one axis."""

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
        """The x and y of something that is given along and across this axis."""
        return (across, along) if self.along else (along, across)


def _around(corners: list[np.ndarray]) -> np.ndarray:
    points = np.concatenate(corners)
    return np.array([points.min(axis=0), points.max(axis=0)])
