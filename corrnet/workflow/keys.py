"""A hash of all that decides a job's result, since Snakemake sees no imported code or setting.

Each rule lists what its result cannot depend on. Any other setting or code that changes reruns it.
"""

import hashlib
import re
import sys
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any, NamedTuple

from corrnet.results.ownership import IRRELEVANT_TO_FIT, digest
from corrnet.settings import Settings

PACKAGE = Path(__file__).parents[1]


class Irrelevant(NamedTuple):
    """The settings that a rule does not read, and the parts of the package that it never runs."""

    settings: frozenset[str]
    code: tuple[str, ...] = ("models", "fit", "presenting", "plot", "report", "papers")


# A study's origin reaches each job through the state of its own rows.
ALWAYS = frozenset({"name", "fields", "reading", "deposit", "synthetic", "memory_limit"})
OF_MODELS = {"models", "fit_effort"}
# Where `compare` splits a field's rows, it reaches each job through the state of those rows.
OF_VARIANTS = {"robustness", "robustness_distance", "stimulus_subsets", "compare", "trial_classes"}
OF_HALVES = {"periods", "pool_gaps", "n_halvings", "max_lag", "successive_noise", "own_center"}
OF_SUMMARIES = OF_HALVES | {"bins", "min_pairs", "exposure"}
OF_RESAMPLING = {"resampling", "n_resamples"}
ANALYSIS = ALWAYS | OF_MODELS | {"paper_size"}
READING = ANALYSIS | OF_VARIANTS | OF_SUMMARIES | OF_RESAMPLING | {"center", "seed", "block_size"}
READING |= {"confirmed_only"}
DRAWING = ("presenting", "plot", "report", "papers")
IRRELEVANT = {
    **dict.fromkeys(("fetch", "unpack", "layout"), Irrelevant(READING - {"reading", "deposit"})),
    "read": Irrelevant(READING - {"trial_classes"}),
    "survey": Irrelevant(READING - {"reading", "deposit", "trial_classes"}),
    "correlate": Irrelevant(ANALYSIS | OF_VARIANTS | OF_SUMMARIES),
    **dict.fromkeys(("summarize_mouse", "summarize_fields"), Irrelevant(ANALYSIS | OF_VARIANTS)),
    "robustness": Irrelevant(ANALYSIS),
    "pool_pairs": Irrelevant(ANALYSIS | OF_VARIANTS | OF_HALVES),
    "run_tests": Irrelevant(frozenset({*OF_MODELS, "paper_size", "memory_limit"})),
    "simulate_model": Irrelevant(frozenset(IRRELEVANT_TO_FIT - {"fit_effort"}), DRAWING),
    "rank_models": Irrelevant(frozenset(IRRELEVANT_TO_FIT - OF_MODELS), DRAWING),
    **dict.fromkeys(("draw", "report"), Irrelevant(ALWAYS | {"paper_size"}, ("papers",))),
    # No study enters a paper's experiments, so all studies share them.
    "experiment": Irrelevant(frozenset(Settings.model_fields) - {"seed"}, ("plot", "report")),
    "paper": Irrelevant(ALWAYS | OF_MODELS | {"paper_size"}, ()),
}


def relevant(rule: str, settings: Settings) -> dict[str, Any]:
    """The settings that a rule's result may depend on."""
    return settings.model_dump(mode="json", exclude=set(IRRELEVANT[rule].settings))


def key_of(rule: str, settings: Settings, *data: object) -> str:
    """The key of a rule's job on some `data`, which are plain values."""
    return digest([relevant(rule, settings), _code(IRRELEVANT[rule].code), data])[:16]


@cache
def _code(unused: tuple[str, ...]) -> str:
    files, libraries = _installation()
    return digest([[each for each in files if each[0][0] not in unused], libraries])


@cache
def _installation() -> tuple[list[tuple[tuple[str, ...], str]], list[object]]:
    """The checksum of each of the package's files, and the versions of what it runs on."""
    files = [
        (path.relative_to(PACKAGE).parts, hashlib.sha256(path.read_bytes()).hexdigest())
        for path in sorted(PACKAGE.rglob("*"))
        if "__pycache__" not in path.parts and path.is_file()
    ]
    names = (re.split(r"[^\w.-]", line)[0] for line in requires("corrnet") or () if ";" not in line)
    libraries = (name for name in names if not name.startswith("snakemake"))
    return files, [sys.version_info[:2], *map(version, libraries)]
