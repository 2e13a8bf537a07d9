"""Words that are typeset once, and then drawn in any figure and format."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from corrnet.plot._fonts import use_small_font
from corrnet.plot._style import DPI

POINTS_IN_AN_INCH = 72


class Line(NamedTuple):
    """A line of text, as a renderer takes it."""

    start: np.ndarray  # in points from the anchor
    words: str
    font: FontProperties
    angle: float
    is_math: bool


class Lettering:
    """Words in the style of a text, at its position or at another in the same coordinates."""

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
