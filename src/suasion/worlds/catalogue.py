"""Finding the bundled examples, so that a new one takes one new file."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from suasion.core.errors import InputError
from suasion.core.labels import suggestion

# A model file, or a function that returns a model or the text of a table.
Example = Path | Callable[[], Any]
_HERE = Path(__file__).parent


def bundled() -> dict[str, Example]:
    found: dict[str, Example] = {path.stem: path for path in _HERE.glob("*.yaml")}
    for path in _HERE.glob("[!_]*.py"):
        found |= getattr(import_module(f"{__package__}.{path.stem}"), "EXAMPLES", {})
    return dict(sorted(found.items()))


def find_example(name: str) -> Example:
    if (path := _HERE / f"{name}.yaml") in _HERE.glob("*.yaml"):  # without importing the rest
        return path
    if name not in (known := bundled()):
        raise InputError(
            f"There is no file or bundled example named {name!r}. {suggestion(name, known)}"
        )
    return known[name]


def build_example(name: str) -> Any:
    from suasion.files.models import read_model

    example = find_example(name)
    return read_model(example) if isinstance(example, Path) else example()
