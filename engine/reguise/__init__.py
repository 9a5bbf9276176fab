"""Offline face and voice verification whose templates can be revoked like passwords.

`__init__.pyi` lists the public names. The windows use nothing else of the engine but `errors`, `lab` and `cli`.
"""

import logging

from reguise.lazy import exports

__getattr__, __all__ = exports(__name__, __file__)

logging.getLogger(__name__).addHandler(logging.NullHandler())
