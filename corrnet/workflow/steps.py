"""What each rule's result cannot depend on. Any other setting or code that changes reruns it."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from corrnet.results.origin import IRRELEVANT_TO_FIT
from corrnet.settings import BUILT_IN_MODELS, Settings
from corrnet.workflow.location import digest

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("numpy", "scipy", "pandas", "xarray", "numba", "statsmodels", "h5py", "matplotlib")
_version = cache(version)


class Step(NamedTuple):
    """The settings that are irrelevant to a rule, and the parts of the package it never runs."""

    settings: frozenset[str]
    code: tuple[str, ...] = ("models", "fit", "plot", "report", "papers")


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
DRAWING = ("plot", "report", "papers")
STEPS = {
    **dict.fromkeys(("fetch", "unpack", "layout"), Step(READING - {"reading", "deposit"})),
    "read": Step(READING - {"trial_classes"}),
    "survey": Step(READING - {"reading", "deposit", "trial_classes"}),
    "correlate": Step(ANALYSIS | OF_VARIANTS | OF_SUMMARIES),
    "summarize_mouse": Step(ANALYSIS | OF_VARIANTS),
    "summarize_fields": Step(ANALYSIS | OF_VARIANTS),
    "robustness": Step(ANALYSIS),
    "pool_pairs": Step(ANALYSIS | OF_VARIANTS | OF_HALVES),
    "run_tests": Step(frozenset({*OF_MODELS, "paper_size", "memory_limit"})),
    "simulate_model": Step(frozenset(IRRELEVANT_TO_FIT - {"fit_effort"}), DRAWING),
    "rank_models": Step(frozenset(IRRELEVANT_TO_FIT - OF_MODELS), DRAWING),
    "report": Step(ALWAYS | {"paper_size"}, ("papers",)),
    # No study enters a paper's experiments, so all studies share them.
    "experiment": Step(
        frozenset(Settings.model_fields) - {"seed", "paper_size"}, ("plot", "report")
    ),
    "paper": Step(ALWAYS | OF_MODELS, ()),
}


def relevant(rule: str, settings: Settings) -> dict[str, Any]:
    """The settings that a rule's result may depend on."""
    return settings.model_dump(mode="json", exclude=set(STEPS[rule].settings))


def code_keys(settings: Settings) -> dict[str, str]:
    """A key for the code of each rule and of each user's model; Snakemake sees no imported code."""
    keys = {rule: _package_key(step.code) for rule, step in STEPS.items()}
    for model in set(settings.models) - set(BUILT_IN_MODELS):
        # It may import what lies beside it.
        file = Path(model.rpartition(":")[0])
        packages = [path.parent for path in file.parent.glob("*/__init__.py")]
        files = {
            file,
            *file.parent.glob("*.py"),
            *(x for each in packages for x in each.rglob("*.py")),
        }
        keys[model] = digest([_checksum(path) for path in sorted(files)])
    return keys


@cache
def _package_key(unused: tuple[str, ...]) -> str:
    files = [(name, checksum) for name, checksum in _package_files() if name[0] not in unused]
    return digest(files, sys.version_info[:2], list(map(_version, LIBRARIES)))


@cache
def _package_files() -> list[tuple[tuple[str, ...], str]]:
    names = sorted(path.relative_to(PACKAGE).parts for path in PACKAGE.rglob("*") if path.is_file())
    return [
        (name, _checksum(PACKAGE.joinpath(*name))) for name in names if "__pycache__" not in name
    ]


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
