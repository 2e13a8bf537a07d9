"""The names of corrnet's files in a results folder."""

EXPORTS = (
    "tests",
    "mice",
    "exclusions",
    "verdicts",
    "comparisons",
    "quality",
    "drift",
    "correlogram",
    "cells",
)
TABLE_FILES = (*(f"{name}.csv" for name in EXPORTS), "provenance.json", "analysis.json")
FIT_EXPORTS = ("ranking", "regions", "summaries", "ingredients", "shares", "curves", "published")
FIT_TABLES = (*FIT_EXPORTS, "conclusions", "draws", "recorded", "recorded_curves")
FIT_FILES = (*(f"{name}.csv" for name in FIT_EXPORTS), "summaries.nc", "fit.json")
REPORT = "report.html"
SUFFIXES = (".png", ".pdf", ".csv")  # of each figure
POWER_FILES = tuple(f"power{suffix}" for suffix in SUFFIXES)
# 0.2.0 and 0.3.0 kept no manifest. If a file holds this text, corrnet wrote under these names.
_STORED = b'{"format_version": 1, "tables": {'
_ALL = (*TABLE_FILES, REPORT, "correlations", "fit", "figures", "papers", "record", "steps", "logs")
EARLIER_FILES = {
    "analysis.json": (_STORED, _ALL),
    "record/tables.json": (b"corrnet_record", _ALL),
    "steps/run.json": (b'"summarize_mouse"', _ALL),
    "fit/fit.json": (_STORED, ("fit",)),
    "fit.json": (_STORED, FIT_FILES),
    REPORT: (b"<title>corrnet report", (REPORT, "figures")),
    "power.csv": (b"with_many_mice", POWER_FILES),
}
