"""Recognising corrnet's files in a folder without a record, such as one that 0.2.0 wrote."""

import base64
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corrnet.errors import InputError, reading
from corrnet.io.output import file_name, write_csv
from corrnet.results.files import remove_empty_folders
from corrnet.results.identity import Identity
from corrnet.results.names import (
    FIGURE_NAMES,
    FIT_FILES,
    FORMER_FIGURE_NAMES,
    LONE_FIT,
    REPORT,
    SUFFIXES,
    TABLE_FILES,
)
from corrnet.results.record import STUDY, Part, entry_name, read_part, state_of
from corrnet.results.unfinished import MARKER, remedy_of

TABLES_START = b'{"format_version": 1, "tables": {'
PROVENANCE_KEYS = {"format_version", "simulated", "seed", "settings", "versions", "inputs"}
TIMESTAMP = ".snakemake_timestamp"
SURVEY = "steps/survey.json"  # the first file of every run of 0.2.0
INTERMEDIATES = (
    *(f"steps/{step}/*.json" for step in ("mice", "fields", "varied_by_*", "pooled", "search")),
    *(f"logs/{rule}.log" for rule in ("test", "compare", "figures", "report")),
    *(f"logs/{rule}/*.log" for rule in ("correlate", "summarize_*", "vary/*", "pool", "search")),
    "logs/paper/*.log",
    "steps/cut/*.nc",
    SURVEY,
)
Found = dict[str, bool]  # the files of a part, and whether each is verified as unedited


def provenance_in(root: Path) -> dict[str, Any]:
    """The folder's provenance.json; empty if it has none of corrnet's."""
    try:
        content: dict[str, Any] = json.loads((root / "provenance.json").read_bytes())
        return content if content.keys() >= PROVENANCE_KEYS else {}
    except (OSError, ValueError, AttributeError):
        return {}


def identity_in(root: Path) -> Identity:
    """The study that provenance.json describes."""
    if not (provenance := provenance_in(root)):
        return Identity()
    settings = provenance["settings"]
    known = Identity(checksums=[each["sha256"] for each in provenance["inputs"]])
    deposit = settings.get("deposit", {})
    if settings.get("fields") and not (deposit.get("doi") or deposit.get("path")):
        # The path is as it was typed, in the folder that holds results/<name>.
        sheet = root.absolute().parent.parent / Path(settings["fields"]).expanduser()
        return replace(known, source="sheet", sheet=sheet) if sheet.is_file() else known
    simulation = "synthetic" in settings and provenance["simulated"] and not settings.get("fields")
    return replace(known, source="simulation") if simulation else known


def parts_in(root: Path, *, verify: bool = True) -> dict[str, Part]:
    """The parts that corrnet wrote here. Without `verify` it is quicker, and gives only names."""
    found = dict(_correlations(root))
    if found or provenance_in(root) or _holds_tables(root / "analysis.json") or _was_run(root):
        found["tables"] = _tables(root, "", TABLE_FILES, verify)
    for part, prefix in {"fit": "fit/", LONE_FIT: ""}.items():
        if _holds_tables(root / prefix / "fit.json") or (prefix and _was_run(root)):
            found[part] = _tables(root, prefix, FIT_FILES, verify)
    found |= {"report": _report(root), **dict(_papers(root))}
    for name in ("figures", *(part for part in found if "/" in part)):
        if (root / name / TIMESTAMP).is_file():
            found["report" if name == "figures" else name][f"{name}/{TIMESTAMP}"] = True
    parts = {
        part: Part(
            part,
            {name: [state_of(root / name)] if ok and verify else [] for name, ok in files.items()},
        )
        for part, files in found.items()
        if files
    }
    if fit := read_part(root / "fit", LONE_FIT):  # saved before this folder had a record
        files = {f"fit/{name}": states for name, states in fit.files.items()}
        parts["fit"] = replace(fit, name="fit", files=files)
    return parts


def remove_leftovers(root: Path) -> None:
    """Remove what the folder's record replaces: 0.2.0's intermediate files, and a fit's record."""
    names = []
    if _was_run(root):
        paths = (path for pattern in INTERMEDIATES for path in root.glob(pattern))
        names += [path.relative_to(root).as_posix() for path in paths]
    if read_part(root / "fit", LONE_FIT):
        names += [f"fit/{MARKER}"] if remedy_of(root / "fit") else []
        names += [f"fit/{entry_name(name)}" for name in (STUDY, LONE_FIT)]
    for name in names:
        (root / name).unlink(missing_ok=True)
    remove_empty_folders(root, names)


def _was_run(root: Path) -> bool:
    return (root / SURVEY).is_file()


def _holds_tables(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(TABLES_START)) == TABLES_START


def _tables(root: Path, prefix: str, names: tuple[str, ...], verify: bool) -> Found:
    """A CSV is unedited if the lossless tables beside it, the last of `names`, give it again."""
    folder = root / prefix
    found = {name: False for name in names if (folder / name).is_file()}
    try:
        tables = json.loads((folder / names[-1]).read_bytes())["tables"] if verify else {}
    except (OSError, ValueError, KeyError, TypeError):
        tables = {}
    for name in list(found) if tables else ():
        path = folder / name
        if path.suffix == ".csv" and path.stem not in tables:
            del found[name]  # the user's own: that release had no such table
        elif path.suffix == ".csv":
            found[name] = _is_export(path, tables[path.stem])
        elif path.suffix == ".nc":
            found[name] = _netcdf(path)[0].keys() == {"format_version"}
        else:
            found[name] = name == names[-1] or provenance_in(root).keys() == PROVENANCE_KEYS
    return {prefix + name: verified for name, verified in found.items()}


def _is_export(path: Path, columns: dict[str, list[Any]]) -> bool:
    import pandas as pd  # like xarray, too slow to import for every run

    with TemporaryDirectory() as scratch:
        write_csv(pd.DataFrame(columns), again := Path(scratch, path.name))
        return again.read_bytes().splitlines() == path.read_bytes().splitlines()


def _netcdf(path: Path) -> tuple[dict[str, Any], set[str]]:
    """A NetCDF file's attributes and the names of its variables; none if it is damaged."""
    from corrnet.io.netcdf import open_plain

    try:
        with reading(path), open_plain(path) as stored:
            return stored.attrs, set(map(str, stored.variables))
    except InputError:
        return {}, set()


def _correlations(root: Path) -> Iterator[tuple[str, Found]]:
    """A field's file says whose it is, so a user's copy under another name is not taken."""
    measures = {"signal", "noise"}
    kinds = ("", "_diagonal", "_shuffled", "_sd", "_sd_diagonal")
    written = {name + kind for name in measures for kind in kinds} | {"day", "neuron"}
    for folder in sorted(root.glob("correlations/*/")):
        part, found = f"correlations/{folder.name}", {}
        for path in folder.glob("*.nc"):
            attributes, variables = _netcdf(path)
            if {"pair_order", "mouse", "field"} <= attributes.keys():
                names = [file_name(str(attributes[name])) for name in ("mouse", "field")]
                # Version 0.2.0 put no underscore before a name such as `CON`.
                if [n.lstrip("_") for n in names] == [
                    folder.name.lstrip("_"),
                    path.stem.lstrip("_"),
                ]:
                    found[f"{part}/{path.name}"] = variables <= written
        if found:
            yield part, found


def _report(root: Path) -> Found:
    """The page holds a copy of each PNG. Nothing vouches for the page itself, or for a CSV."""
    page = (root / REPORT).read_bytes() if (root / REPORT).is_file() else b""
    found = {REPORT: False} if b"<title>corrnet report" in page else {}
    for name in (*FIGURE_NAMES, *FORMER_FIGURE_NAMES):
        png, pdf, csv = (f"figures/{name}{suffix}" for suffix in SUFFIXES)
        drawn = _is_as_drawn(root / pdf)
        if drawn or (REPORT in found and pdf.encode() in page):
            shown = (root / png).is_file() and base64.b64encode((root / png).read_bytes()) in page
            found |= {png: shown, pdf: drawn, csv: False}
    return {name: verified for name, verified in found.items() if (root / name).is_file()}


def _is_as_drawn(pdf: Path) -> bool:
    """Our PDFs have no date. An editor adds one, names itself, or appends a second ending."""
    content = pdf.read_bytes() if pdf.is_file() else b""
    undated = b"/CreationDate" not in content and b"/ModDate" not in content
    return undated and b"Matplotlib pdf backend" in content and content.count(b"%%EOF") == 1


def _papers(root: Path) -> Iterator[tuple[str, Found]]:
    """The table of claims, and each figure that is there in at least two of its three forms."""
    for paper in ("eppler", "split", "prism"):
        for part in (f"papers/{paper}-quick", f"papers/{paper}-full"):
            if (root / part / "claims.csv").is_file():
                paths = [path for path in (root / part).iterdir() if path.suffix in SUFFIXES]
                stems = [path.stem for path in paths]
                ours = (p for p in paths if p.name == "claims.csv" or stems.count(p.stem) > 1)
                yield part, {f"{part}/{path.name}": False for path in ours}
