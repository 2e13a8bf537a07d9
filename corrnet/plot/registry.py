"""The decorators that turn one function into a public figure and a part of the report.

The decorated function takes an `Analysis` and returns an `UndrawnFigure`. The decorator replaces it
with the function that users call, which also takes `size` and `colors` and returns the drawn
figure. Its docstring is therefore written for them.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol, TypeAlias, cast

from matplotlib.figure import Figure

from corrnet.errors import InputError
from corrnet.fit.run import Fit
from corrnet.plot.layout import Colors, Size, Theme, UndrawnFigure
from corrnet.plot.saving import stamp
from corrnet.plot.style import StyledFigure, styled
from corrnet.presenting.rows import with_fit
from corrnet.results.analysis import Analysis

Prepare: TypeAlias = Callable[[Analysis], UndrawnFigure]
# The sections of the report that hold figures, in its order.
Section: TypeAlias = Literal[
    "answer",
    "recorded",
    "one_day",
    "drift",
    "published",
    "lead",
    "comparisons",
    "models",
    "controls",
    "quality",
]


class Entry(NamedTuple):
    """A figure of the report, whose `name` is that of its function and of its files."""

    name: str
    title: str
    section: Section
    folded: bool  # the report shows only its title until the reader opens it
    prepare: Prepare


REGISTERED: dict[str, Entry] = {}


class FigureFunction(Protocol):
    """What editors and type checkers see of a `report_figure`."""

    def __call__(self, analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
        """Draw the figure."""


class ModelFigureFunction(Protocol):
    """What editors and type checkers see of a `model_figure`."""

    def __call__(
        self,
        analysis: Analysis,
        fit: Fit | None = None,
        *,
        size: Size = None,
        colors: Colors = None,
    ) -> Figure:
        """Draw the figure."""


def report_figure(
    title: str, section: Section, *, folded: bool = False
) -> Callable[[Prepare], FigureFunction]:
    """Add a figure to a section of the report, after those defined above it in its file."""

    def decorate(prepare: Prepare) -> FigureFunction:
        def public(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
            return _draw(prepare, analysis, None, Theme(size, colors))

        _register(public, Entry(prepare.__name__, title, section, folded, prepare))
        return public

    return decorate


def model_figure(title: str, *, folded: bool = False) -> Callable[[Prepare], ModelFigureFunction]:
    """Add a figure to the section on models. It finds the fit's tables among the analysis's."""

    def decorate(prepare: Prepare) -> ModelFigureFunction:
        def public(
            analysis: Analysis, fit: Fit | None = None, *, size: Size = None, colors: Colors = None
        ) -> Figure:
            return _draw(prepare, analysis, fit, Theme(size, colors))

        _register(public, Entry(prepare.__name__, title, "models", folded, prepare))
        return public

    return decorate


def _register(public: Callable[..., Figure], entry: Entry) -> None:
    # With `functools.wraps`, `help` would show the signature of `prepare`.
    for name in "__module__", "__name__", "__qualname__", "__doc__":
        setattr(public, name, getattr(entry.prepare, name))
    REGISTERED[entry.name] = entry


def _draw(prepare: Prepare, analysis: Analysis, fit: Fit | None, theme: Theme) -> Figure:
    """Draw a figure for a user, with the numbers that it shows as its attribute `table`."""
    if not isinstance(analysis, Analysis):
        raise InputError(
            f"analysis: found {type(analysis).__name__}; expected the result of `corrnet.analyze` "
            "or of `corrnet.Analysis.load`."
        )
    with styled():
        figure, table = prepare(with_fit(analysis, fit)).draw(theme)
        if analysis.simulated:
            stamp(figure)
    cast(StyledFigure, figure).table = table
    return figure
