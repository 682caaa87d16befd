"""Loading and saving models, and the bundled examples."""

from pathlib import Path
from typing import Any, TypeVar

from suasion.core.errors import InputError
from suasion.core.labels import suggestion
from suasion.files.documents import document_text
from suasion.files.models import Stored, as_document, read_model
from suasion.files.storage import Location, write
from suasion.influence.model import DRMDP
from suasion.influence.policy import Policy
from suasion.influence.policy_rules import PolicyRules, rules_of
from suasion.nudging.task import Task
from suasion.worlds.catalogue import Example, bundled

Kind = TypeVar("Kind", DRMDP, Task, PolicyRules)
_KINDS = {DRMDP: "drmdp", Task: "task", PolicyRules: "policy"}


def load(source: Location) -> Any:
    """Read a model, task or policy from a YAML or JSON file, or a bundled example by name.

    >>> load("clickbait")
    DRMDP(1 states, 2 mindsets, 2 actions)
    """
    path = Path(source)
    found = path if path.is_file() or path.suffix or len(path.parts) > 1 else _example(str(source))
    if isinstance(stored := read_model(found) if isinstance(found, Path) else found(), str):
        raise InputError(f"{source} is a table and not a model.")
    return stored


def save(stored: Stored | Policy, path: Location) -> Path:
    """Write a model, task or policy as YAML or JSON, by the file's extension."""
    if (suffix := Path(path).suffix.lower()) not in (".yaml", ".yml", ".json"):
        raise InputError(f"Can't tell how to write {path}. End its name with .yaml or .json.")
    if not isinstance(stored, Stored | Policy):
        raise InputError(f"save takes a model, task or policy, not a {type(stored).__name__}.")
    document = as_document(rules_of(stored) if isinstance(stored, Policy) else stored)
    return write(path, document_text(document, suffix).encode())


def examples() -> dict[str, tuple[str, str]]:
    """Return each bundled example's kind and story."""
    listed = {}
    for name, example in bundled().items():
        stored = read_model(example) if isinstance(example, Path) else example()
        if isinstance(stored, DRMDP | Task):
            listed[name] = _KINDS[type(stored)], stored.description
        else:
            listed[name] = "table", example.__doc__ or ""
    return listed


def example_text(name: str) -> str:
    """Return a bundled example as a file to edit."""
    if isinstance(example := _example(name), Path):
        return example.read_text(encoding="utf-8")
    stored = example()
    return stored if isinstance(stored, str) else document_text(as_document(stored), ".yaml")


def given(source: Any, kind: type[Kind]) -> Kind:
    """Accept an object of the right kind, or a file or example that holds one."""
    stored = load(source) if isinstance(source, str) or hasattr(source, "__fspath__") else source
    if not isinstance(stored, kind):
        has = (
            f"kind: {_KINDS[type(stored)]}"
            if type(stored) in _KINDS
            else f"a {type(stored).__name__}"
        )
        raise InputError(
            f"This needs kind: {_KINDS[kind]}, and was given {has}. "
            "Tasks are for plan, and drmdp models for audit."
        )
    return stored


def _example(name: str) -> Example:
    if name not in (known := bundled()):
        raise InputError(
            f"There is no file or bundled example named {name!r}. {suggestion(name, known)}"
        )
    return known[name]
