"""A finished analysis, which saves and loads."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from corrnet.errors import InputError
from corrnet.io.output import file_name, write_csv, write_text
from corrnet.io.tables.text import read_text
from corrnet.results.correlations import (
    as_matrices,
    as_pairs,
    chosen_pairs,
    open_stored,
    stored_name,
    write_mouse,
)
from corrnet.results.earlier import converted_analysis, exported
from corrnet.results.manifest import EARLIER, Manifest, files_in, is_unfinished, require_finished
from corrnet.results.names import EXPORTS
from corrnet.results.ownership import Identity, digest, fit_origin
from corrnet.results.tables import Tables, read_tables, write_tables
from corrnet.settings import Settings
from corrnet.stats.catalog import RECORDS
from corrnet.stats.measures import ARROWS, DIRECTIONS
from corrnet.stats.periods import period_names

# An analysis in a few lines of text, for printing.


def headlines(tables: Tables, periods: list[str]) -> Iterator[str]:
    """What was recorded, and each period's main estimates and verdicts."""
    fields = tables["fields"]
    days = {day for own in fields["days"] for day in own}
    label = "Simulated data" if fields["simulated"].any() else "Analysis"
    yield f"{label}. Mice: {fields['mouse'].nunique()}, fields: {len(fields)}, days: {len(days)}."
    main = "group == 'all' and control == 'none'"
    tests = tables["tests"].query(
        f"{main} and bin == 'all' and against == 'zero' and unit != 'pair'"
    )
    for period in periods:
        if period != "all":
            yield f"Period {period}:"
        own = tests[tests["period"] == period]
        for record in (each for each in RECORDS if each.is_headline):
            for row in own[own["statistic"] == record.name].itertuples():
                ends = f" (95% interval {row.ci_low:.3g} to {row.ci_high:.3g})"
                yield f"  {record.label}: {row.estimate:.3g}{ends * pd.notna(row.ci_low)}"
        verdicts = tables["verdicts"].query(f"{main} and period == @period")
        found = dict(zip(verdicts["direction"], verdicts["verdict"], strict=True))
        for direction, arrow in ARROWS.items():
            yield f"  Verdict on {arrow}: {found.get(direction, 'undetermined')}"


@dataclass(frozen=True, repr=False)
class Analysis:
    """The results of `corrnet.analyze`.

    Attributes
    ----------
    tables
        Every table by name, including those behind the figures.
    provenance
        Settings, seed, versions, input checksums, and how each field and day was read.
    """

    tables: Tables
    provenance: dict[str, Any]
    stored: Callable[[str, str], xr.Dataset]

    @property
    def tests(self) -> pd.DataFrame:
        """Every test, as in `tests.csv`."""
        return self.tables["tests"]

    @property
    def mice(self) -> pd.DataFrame:
        """Each mouse's values, as in `mice.csv`."""
        return self.tables["mice"]

    @property
    def exclusions(self) -> pd.DataFrame:
        """What was left out and why, as in `exclusions.csv`."""
        return self.tables["exclusions"]

    @property
    def verdicts(self) -> dict[str, str]:
        """Each direction's verdict for the first period; `tables["verdicts"]` has every one."""
        table = self.tables["verdicts"]
        rows = table[(table["group"] == "all") & (table["control"] == "none")]
        first = rows[rows["period"] == period_names(self.settings)[0]]
        found = dict(zip(first["direction"], first["verdict"], strict=True))
        return {direction: found.get(direction, "undetermined") for direction in DIRECTIONS}

    @property
    def settings(self) -> Settings:
        """The settings that were used, with `center` resolved."""
        return Settings.check(self.provenance["settings"])

    @property
    def simulated(self) -> bool:
        """Whether any field is simulated."""
        return bool(self.tables["fields"]["simulated"].any())

    def correlations(self, mouse: str, field: str, block: int | None = None) -> xr.Dataset:
        """One field's `signal` and `noise` matrices, (day, neuron_i, neuron_j).

        With `block`, counted from 0, they are those of one block of a field that was split. A field
        of over 5,000 neurons needs it, since only its blocks are stored.
        """
        with self._opened(mouse, field) as stored:
            return as_matrices(chosen_pairs(stored, block))

    def pairs(self, mouse: str, field: str, block: int | None = None) -> pd.DataFrame:
        """One field's pairs of neurons, with a row for each pair and day that has a correlation.

        The columns are `day`, `neuron_i`, `neuron_j`, `signal`, `noise` and `distance`. The last is
        in the unit of the positions, and NaN if there are none. `block` is as for `correlations`.
        """
        with self._opened(mouse, field) as stored:
            return as_pairs(chosen_pairs(stored, block))

    def cells(self, mouse: str, field: str) -> pd.DataFrame:
        """One field's cells, with a row for each day and neuron, as in `cells.csv`.

        `status` is "not seen", "silent", "untuned" or "tuned". Beside it are the `mean_response`,
        the `reliability` of tuning and the `preferred` stimulus. `tuning_correlation` and
        `match_confidence` compare the cell with the session before.
        """
        self._require(mouse, field)
        if (table := self.tables["cells"]).empty:
            raise InputError("These results are from an earlier corrnet. Analyse the study again.")
        own = table[(table["mouse"] == str(mouse)) & (table["field"] == str(field))]
        return own.drop(columns=["mouse", "field"]).reset_index(drop=True)

    def _opened(self, mouse: str, field: str) -> xr.Dataset:
        self._require(mouse, field)
        return self.stored(str(mouse), str(field))

    def _require(self, mouse: str, field: str) -> None:
        known = list(self.tables["fields"][["mouse", "field"]].itertuples(False, None))
        if (str(mouse), str(field)) not in known:
            raise InputError(f"Found no field {(mouse, field)}; expected one of {known[:20]}.")

    def save(self, folder: str | Path, *, replace: bool = False) -> None:
        """Write the tables and correlations, as the workflow does.

        Results of an earlier analysis in the folder are removed, including its report, and a fit
        of other data or settings. A file of corrnet's that you have edited is moved to
        `set-aside/`, and your own files are left alone.

        Parameters
        ----------
        folder
            Where to write.
        replace
            Write even if the folder holds the results of another study, which are then lost.
        """
        manifest, study = Manifest(folder), identity_of(self)
        if not replace:
            manifest.require_owner(study, "Choose another folder, or pass `replace=True`.")
        with manifest.drafting() as draft:
            self.save_tables(draft)
            for mouse, names in self.tables["fields"].groupby("mouse")["field"]:
                stored = (self.stored(mouse, name) for name in names)
                write_mouse(stored, draft / "correlations" / file_name(mouse))
            manifest.require_writable(files := files_in(draft))
            kept = {"analysis", "power", *_still_current(manifest, self)}
            manifest.mark_unfinished()
            manifest.claim(study)
            if EARLIER in manifest.parts.keys() - kept:  # together, so that they still open
                manifest.set_aside(manifest.parts[EARLIER]["files"])
            manifest.put(draft, "analysis", files)
        manifest.remove(manifest.parts.keys() - kept)
        manifest.remove_drafts()
        manifest.mark_finished()

    def save_tables(self, folder: Path) -> None:
        """Write everything but the correlations into an empty folder."""
        for name, table in exported(self.tables, EXPORTS).items():
            write_csv(table, folder / f"{name}.csv")
        write_text(json.dumps(self.provenance, indent=2) + "\n", folder / "provenance.json")
        write_tables(self.tables, folder / "analysis.json")

    @classmethod
    def load(cls, folder: str | Path) -> "Analysis":
        """Open a results folder; correlations are read when they are asked for."""
        require_finished(Path(folder))
        return cls.read(folder)

    @classmethod
    def read(cls, folder: str | Path) -> "Analysis":
        """Like `load`, but it opens an unfinished folder too, whose files may be mixed."""
        root = Path(folder).resolve()
        tables = read_tables(root / "analysis.json")
        provenance = json.loads(read_text(root / "provenance.json"))
        return cls(*converted_analysis(tables, provenance), reader(root))

    def __repr__(self) -> str:
        return "\n".join(headlines(self.tables, period_names(self.settings)))


def identity_of(analysis: Analysis) -> Identity:
    """The study that was analysed."""
    return Identity(checksums=[field["sha256"] for field in analysis.provenance["inputs"]])


def digest_of(analysis: Analysis) -> str:
    """A hash that tells one analysis from another."""
    return digest([analysis.provenance, analysis.tests])


def stored_digest(folder: Path) -> str | None:
    """That of the analysis in a folder, if it holds one."""
    try:
        return digest_of(Analysis.read(folder))
    except (InputError, ValueError, KeyError, AttributeError):  # the files may be anyone's
        return None


def _still_current(manifest: Manifest, analysis: Analysis) -> Iterator[str]:
    """The parts of a folder, such as a fit or a report, that belong with an analysis."""
    own = {
        "analysis": digest_of(analysis),
        "origin": fit_origin(analysis.tables["fields"], analysis.settings)["digest"],
    }
    # A part that does not say what it came from belongs to the tables that it was finished with.
    unchanged = not is_unfinished(manifest.root) and stored_digest(manifest.root) == own["analysis"]
    for name, part in manifest.parts.items():
        said = [part[source] == own[source] for source in own if part.get(source)]
        if all(said) if said else unchanged:
            yield name


def reader(folder: Path) -> Callable[[str, str], xr.Dataset]:
    """A function that opens the stored correlations of a mouse and field in a results folder."""
    return partial(_open_field, folder / "correlations")  # unlike a lambda, it can be pickled


def _open_field(folder: Path, mouse: str, field: str) -> xr.Dataset:
    return open_stored(folder / stored_name(mouse, field))
