"""The report: one HTML file that needs no network."""

import base64
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from corrnet.errors import tell
from corrnet.fit.run import Fit
from corrnet.fit.saving import fit_digest
from corrnet.io.output import write_text
from corrnet.plot._style import DPI, WIDTH
from corrnet.plot.catalog import FIGURES, write_figures
from corrnet.report.answer import answer
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.estimates import evidence, published
from corrnet.report.fit import models, with_fit
from corrnet.report.methods import methods
from corrnet.report.quality import quality
from corrnet.results.analysis import Analysis, digest_of, identity_of, stored_digest
from corrnet.results.folder import ResultsFolder, files_in
from corrnet.results.record import Part

MAX_ROWS = 60  # a longer table starts folded
WRITE_AGAIN = (
    "To finish them, call `corrnet.write_report` again. `corrnet.Analysis.read` opens the "
    "analysis for it."
)
OTHER_FOLDER = "Choose another folder, or first save this analysis there with `replace=True`."


class Section(NamedTuple):
    """A part of the report. Figures that name it follow its opening paragraphs."""

    name: str
    title: str
    write: Callable[[Analysis], Iterable[Block]]


SECTIONS = (
    Section("answer", "The answer", answer),
    Section("evidence", "The evidence", evidence),
    Section("models", "Circuit models", models),
    Section("published", "The published tests: a reproduction", published),
    Section("quality", "Data quality", quality),
    Section("methods", "Methods", methods),
)


def write_report(analysis: Analysis, folder: str | Path, fit: Fit | None = None) -> Path:
    """Write the figures and the report of an analysis.

    Parameters
    ----------
    analysis
        A finished analysis, from `corrnet.analyze` or `corrnet.Analysis.load`.
    folder
        Gets `report.html` and `figures/`. A figure that you have edited is moved to
        `set-aside/`, and your own files are left alone.
    fit
        From `corrnet.fit_models`, to add the ranking of models.

    Returns
    -------
    pathlib.Path
        The report.
    """
    results, own = ResultsFolder(folder), digest_of(analysis)
    results.check_owner(identity_of(analysis), OTHER_FOLDER)
    sources = {"analysis_digest": own, "fit_digest": fit and fit_digest(fit.tables)}
    with results.drafting() as draft:
        draw_report(analysis, draft, fit)
        results.put_alone(draft, Part("report", files_in(draft), sources=sources), WRITE_AGAIN)
    if stored_digest(results.root) not in (None, own):
        tell(
            f"{folder}: the tables there are of another analysis than this report. "
            "Replace them with `Analysis.save`."
        )
    return Path(folder, "report.html")


def draw_report(
    analysis: Analysis, draft: Path, fit: Fit | None = None, n_processes: int = 1
) -> None:
    """Write `figures/` and `report.html` into an empty folder."""
    analysis = with_fit(analysis, fit)
    write_figures(analysis, draft / "figures", n_processes)
    write_page(analysis, draft / "figures", draft / "report.html")


def write_page(analysis: Analysis, figures_folder: Path, path: Path) -> None:
    """Write the report, embedding the figures that `write_figures` left in `figures_folder`."""
    sections = []
    for section in SECTIONS:
        blocks, figures = list(section.write(analysis)), _figures(section.name, figures_folder)
        opening = next(
            (index for index, block in enumerate(blocks) if not isinstance(block, Paragraph)),
            len(blocks),
        )
        if blocks or figures:
            sections.append((section, blocks[:opening], figures, blocks[opening:]))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page = environment.from_string(source).render(
        name=analysis.settings.name,
        simulated=analysis.simulated,
        versions=analysis.provenance["versions"],
        sections=sections,
        max_rows=MAX_ROWS,
    )
    write_text(page + "\n", Path(path))


def _figures(section: str, folder: Path) -> list[dict[str, Any]]:
    figures = []
    for entry in FIGURES:
        path = Path(folder, f"{entry.name}.png")
        if entry.section == section and path.exists():
            image = path.read_bytes()
            pixels = int.from_bytes(image[16:20])  # the width, in a PNG's header
            share = round(100 * pixels / (DPI * WIDTH))  # keeps text one size in every figure
            figures.append(
                {"entry": entry, "png": base64.b64encode(image).decode(), "share": share}
            )
    return figures
