"""Plan drawings for a two-cable wall plotter, run its board and read its logs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
