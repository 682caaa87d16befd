"""Finding the bundled examples, so that a new one takes one new file."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

# A model file, or a function that returns a model or the text of a table.
Example = Path | Callable[[], Any]
_HERE = Path(__file__).parent


def bundled() -> dict[str, Example]:
    found: dict[str, Example] = {path.stem: path for path in _HERE.glob("*.yaml")}
    for path in _HERE.glob("[!_]*.py"):
        found |= getattr(import_module(f"{__package__}.{path.stem}"), "EXAMPLES", {})
    return dict(sorted(found.items()))
