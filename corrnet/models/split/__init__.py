"""SPLiT (Godin and Thivierge 2026), reconstructed from the paper's prose, and seven other rules."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
