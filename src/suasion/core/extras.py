"""Optional dependencies."""

from importlib import import_module
from typing import Any

from suasion.core.errors import MissingExtra


def needs(module: str, *, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise MissingExtra(
            f'This needs {module}. In suasion\'s folder, run pip install ".[{extra}]", '
            f"or anywhere, pip install {module}"
        ) from None
