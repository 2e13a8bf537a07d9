"""Signal and noise correlations of neurons tracked over days.

`__init__.pyi` lists the public names. Each is imported on first use, so `import corrnet` loads no
compiler, plotting or reader library.
"""

import sys
from importlib import import_module

import lazy_loader

_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# `from corrnet import *` must not overwrite variables with such everyday names.
__all__ = [name for name in _names if name not in ("models", "papers", "plot", "settings")]
sys.modules["corrnet.prism"] = _load("prism")  # for `from corrnet.prism import teach`


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("corrnet")
    return _load(name)
