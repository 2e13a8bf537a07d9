"""The report: one HTML file that needs no network."""

import base64
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple, cast

from jinja2 import Environment, StrictUndefined

from corrnet.errors import tell
from corrnet.fit.run import Fit, fit_digest
from corrnet.io.output import write_text
from corrnet.plot.catalog import FIGURES, write_figures
from corrnet.plot.registry import Entry
from corrnet.plot.style import DPI, WIDTH
from corrnet.presenting.rows import with_fit
from corrnet.report.answer import answer
from corrnet.report.comparisons import comparisons
from corrnet.report.controls import control_section
from corrnet.report.drift import drift
from corrnet.report.earlier import Writer, earlier_writers
from corrnet.report.estimates import tables
from corrnet.report.evidence import with_evidence
from corrnet.report.findings import Block, Paragraph, Table
from corrnet.report.fit import models
from corrnet.report.glossary import glossary
from corrnet.report.methods import methods
from corrnet.report.one_day import one_day
from corrnet.report.published import published
from corrnet.report.quality import quality
from corrnet.report.recorded import recorded
from corrnet.report.verdicts import lead
from corrnet.results.analysis import Analysis, digest_of, identity_of, stored_digest
from corrnet.results.earlier import EARLIER
from corrnet.results.manifest import Manifest, files_in
from corrnet.results.names import FIT_FILES, TABLE_FILES

MAX_ROWS = 12  # a longer table starts folded
OPENING = "verdict", "drift", "one_day"  # the first of these figures stands beside the answer
# Figures that no statement rests on are linked, not shown.
LINKED = {
    *("example", "sessions", "volatility", "correlogram", "cross_lag", "robustness"),
    *("model_summaries", "model_published"),
}
OF_A_MECHANISM = {"model_correlogram", "model_regions"}  # shown if the conclusion names one
OTHER_FOLDER = "Choose another folder, or first save this analysis there with `replace=True`."


class Section(NamedTuple):
    """A part of the report. It shows the figures that name it after its text."""

    name: str
    title: str
    write: Writer
    file: str = "tests.csv"  # has the numbers of its tables, unless a table names others
    folded: bool = False


class Picture(NamedTuple):
    """A figure as the page embeds it."""

    name: str
    title: str
    caption: str
    png: str
    share: int  # of the page's width in percent, which keeps text one size in every figure
    minor: bool


class Content(NamedTuple):
    """What a section shows at once, and what it folds away."""

    section: Section
    shown: list[Block | Picture]
    more: list[Block | Picture]
    linked: list[Entry]  # its figures that are only files


SECTIONS = (
    Section("answer", "The answer", answer),
    Section("recorded", "What was recorded", recorded, "quality.csv"),
    Section("one_day", "Correlations on one day", one_day),
    Section("drift", "Drift and decoding", drift),
    Section("published", "The analysis of Eppler et al.", published),
    Section("lead", "Does one lead the other?", lead, "verdicts.csv"),
    Section("comparisons", "Comparisons", comparisons, "comparisons.csv"),
    Section("models", "Mechanisms", models, "fit/ranking.csv"),
    Section("controls", "Controls", control_section, "verdicts.csv", folded=True),
    Section("quality", "Data quality", quality, "quality.csv", folded=True),
    Section("tables", "Tables", tables, folded=True),
    Section("glossary", "Glossary", lambda _: (), folded=True),  # filled from the others' words
    Section("methods", "Methods", methods, folded=True),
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
    manifest, own = Manifest(folder), digest_of(analysis)
    manifest.require_owner(identity_of(analysis), OTHER_FOLDER)
    is_saved = stored_digest(manifest.root) == own
    files = *TABLE_FILES, *(f"fit/{name}" for name in FIT_FILES)
    absent = [name for name in files if not (is_saved and Path(folder, name).exists())]
    with manifest.drafting() as draft:
        draw_report(analysis, draft, fit, absent)
        manifest.put(draft, "report", files_in(draft), analysis=own, fit=fit and fit_digest(fit))
    manifest.remove([name for name in manifest.parts if name.startswith("figure/figures/")])
    if stored_digest(manifest.root) not in (None, own):
        tell(
            f"{folder}: the tables there are of another analysis than this report. "
            "Replace them with `Analysis.save`."
        )
    return Path(folder, "report.html")


def draw_report(
    analysis: Analysis, draft: Path, fit: Fit | None = None, absent: Collection[str] = ()
) -> None:
    """Write `figures/` and `report.html` into an empty folder."""
    analysis = with_fit(analysis, fit)
    captions = write_figures(analysis, draft / "figures")
    write_page(analysis, draft / "figures", draft / "report.html", captions, absent)


def write_page(
    analysis: Analysis,
    figures_folder: Path,
    path: Path,
    captions: dict[str, str],
    absent: Collection[str] = (),
) -> None:
    """Write the report, with the figures and `captions` that `write_figures` made.

    The `absent` files will not lie beside it, so the page names them without a link.
    """
    replaced = earlier_writers(analysis)
    if EARLIER in analysis.tables:  # a caption says how we would compute the numbers today
        captions = dict.fromkeys(captions, "")
    sections = [each._replace(write=replaced.get(each.name, each.write)) for each in SECTIONS]
    blocks = {each.name: list(each.write(analysis)) for each in sections}
    opening, evidence = with_evidence(analysis, cast(list[Paragraph], blocks["answer"]))
    blocks |= {"answer": [*opening], "tables": [*evidence, *blocks["tables"]]}
    embedded, linked = _figures(analysis, captions)
    contents = {
        each.name: _content(
            each,
            blocks[each.name],
            [
                _picture(entry, figures_folder, captions)
                for entry in embedded
                if entry.section == each.name
            ],
            [entry for entry in linked if entry.section == each.name],
        )
        for each in sections
    }
    numbers = _number_figures(contents.values())
    if "glossary" not in replaced:
        items = (item for content in contents.values() for item in content.shown + content.more)
        words = (item[1:3] if isinstance(item, Picture) else item[:3] for item in items)
        contents["glossary"].more.extend(glossary(" ".join(map(str, words))))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["table"] = lambda item: isinstance(item, Table)
    environment.tests["picture"] = lambda item: isinstance(item, Picture)
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page = environment.from_string(source).render(
        name=analysis.settings.name,
        numbers=numbers,
        absent=absent,
        simulated=analysis.simulated,
        versions=analysis.provenance["versions"],
        contents=[content for content in contents.values() if any(content[1:])],
    )
    write_text(page + "\n", Path(path))


def _figures(analysis: Analysis, written: Collection[str]) -> tuple[list[Entry], list[Entry]]:
    """The figures that the page shows, each with its place, and those that it only links."""
    conclusions = analysis.tables.get("fit_conclusions", {}).get("conclusion", ())
    unshown = LINKED if "plasticity" in set(conclusions) else LINKED | OF_A_MECHANISM
    first = next((name for name in OPENING if name in written), None)
    entries = [entry for entry in FIGURES if entry.name in written]
    shown = [
        entry._replace(section="answer") if entry.name == first else entry
        for entry in entries
        if entry.name not in unshown
    ]
    return shown, [entry for entry in entries if entry.name in unshown]


def _content(
    section: Section, blocks: list[Block], pictures: list[Picture], linked: list[Entry]
) -> Content:
    content = Content(section, [], [], linked)
    items: list[Block | Picture] = [*blocks, *pictures]
    for item in items:
        is_long = isinstance(item, Table) and len(item.rows) > MAX_ROWS
        place = content.more if section.folded or item.minor or is_long else content.shown
        if isinstance(item, Table):
            place.append(item.without_empty_columns()._replace(files=item.files or [section.file]))
        else:
            place.append(item)
    return content


def _number_figures(contents: Iterable[Content]) -> dict[str, int]:
    """Each figure's number by its name, in the order of the page."""
    items = (item for content in contents for item in content.shown + content.more)
    names = (item.name for item in items if isinstance(item, Picture))
    return {name: number for number, name in enumerate(names, 1)}


def _picture(entry: Entry, folder: Path, captions: dict[str, str]) -> Picture:
    image = Path(folder, f"{entry.name}.png").read_bytes()
    pixels = int.from_bytes(image[16:20])  # the width, in a PNG's header
    png, share = base64.b64encode(image).decode(), round(100 * pixels / (DPI * WIDTH))
    caption = captions[entry.name]
    return Picture(entry.name, entry.title, caption, png, min(share, 100), entry.folded)
