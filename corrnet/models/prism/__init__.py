"""PRISM (Pang, Arbelaiz and Pillow 2025): dynamics learnt through instructive signals."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
