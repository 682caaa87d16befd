"""When to nudge a present-biased person, and whether an objective manipulates preferences."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so importing stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
