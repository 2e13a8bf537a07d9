"""Signal and noise correlations of neurons tracked over days.

Names are imported on first use, so `import corrnet` loads no compiler, plotting or reader library.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ["InputError"],
    "settings": ["Settings"],
    "study": ["Study"],
    "io.sheet": ["read_study", "write_study"],
    "stats.correlations": ["correlations", "noise_correlation", "signal_correlation"],
    "stats.prediction": ["prediction_index", "resampled_prediction_index"],
    "stats.stability": ["stability"],
    "stats.volatility": ["noise_floor", "volatility"],
    "stats.cross_lag": ["cross_lag"],
    "stats.drift": ["drift"],
    "stats.same_day": ["same_day_control"],
    "stats.verdict": ["verdict"],
    "analysis.power": ["power"],
    "analysis.run": ["analyze"],
    "results.analysis": ["Analysis"],
    "results.correlations": ["load_correlations"],
    "models.catalog": ["simulate"],
    "models.interface": ["Design", "Scenario", "UnstableError"],
    "models.split.network": ["SplitNetwork"],
    "fit.run": ["Fit", "fit_models"],
    "plot.flow": ["write_flow"],
    "report.page": ["write_report"],
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted([*_MODULES, "prism", "synthetic"])


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("corrnet")
    if name in ("prism", "synthetic"):
        return import_module(f"corrnet.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'corrnet' has no attribute {name!r}")
    return getattr(import_module(f"corrnet.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
