"""The windows' door to the engine. `frontend.pyi` lists its names, and each is imported on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("reguise", __file__)
