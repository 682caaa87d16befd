"""The outline of each kind of file. What its labels and rows mean is checked by the models."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from suasion.core.errors import ModelError
from suasion.core.labels import suggestion

Names = Annotated[list[str], Field(min_length=1)]
Row = dict[str, str]
Rows = list[Row]
_STRICT = ConfigDict(extra="forbid", strict=True, defer_build=True)


class Outline(BaseModel):
    model_config = _STRICT

    format: Literal["1"]
    kind: str
    name: str = ""
    description: str = ""


class DRMDPFile(Outline):
    states: Names
    mindsets: Names
    actions: Names
    noop: str
    start: Row | Rows
    transitions: Rows
    rewards: Rows
    unavailable: Rows = []
    default_reward: str | None = None
    unknown_transitions: Rows = []
    unknown_rewards: Rows = []
    reward_range: list[str] = []
    evidence: dict[str, str | list[str]] = {}


class TaskFile(Outline):
    states: Names
    actions: Names
    outcomes: Row
    goal: str
    start: str | Row | Rows
    step_days: str
    burden: str | Row = "0"
    nudge_cost: str = "0.1"
    ai_rewards: Row = {}
    ai_discount: str = "0.99"
    transitions: Rows | None = None
    unavailable: Rows = []


class PolicyFile(Outline):
    horizon: str | None = None
    rules: Rows
    remember: Rows = []


class _Part(BaseModel):
    model_config = _STRICT

    column: str


class _Binned(_Part):
    bins: Names = []
    labels: Names = []
    blank: str | None = None


class _Step(_Part):
    every: str = "1"


class _Reward(_Part):
    belongs_to: Literal["this", "previous"] = "this"
    floor: str | None = None
    cap: str | None = None
    missing: list[str] = []


class _Probability(_Part):
    of: str = "taken"


_Labelled = str | _Binned | Annotated[list[str | _Binned], Field(min_length=1)]


class MappingFile(Outline):
    person: str = ""
    episode: str = ""
    step: str | _Step = ""
    state: _Labelled = ""
    mindset: _Labelled = ""
    action: _Labelled = ""
    reward: str | _Reward = ""
    probability: str | _Probability = ""
    available: str = ""
    unavailable: Rows = []
    reward_range: list[str] = []


Kind = TypeVar("Kind", bound=Outline)
_EXPECTED = {
    "string_type": "one label or number (in JSON, quote true, false and null)",
    "list_type": "a list, such as [a, b]",
    "dict_type": "a mapping, such as {key: value}",
    "too_short": "a list with at least one entry",
}


def checked(schema: type[Kind], document: dict[str, Any]) -> dict[str, Any]:
    """Return the keys that the file gives, apart from its format and kind."""
    try:
        outline = schema.model_validate(document)
    except ValidationError as failure:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        errors = sorted(
            failure.errors(), key=lambda e: (e["type"] != "extra_forbidden", -len(e["loc"]))
        )
        raise ModelError(_message(errors[0], schema)) from None
    return {key: document[key] for key in outline.model_fields_set - {"format", "kind"}}


def _message(error: Any, schema: type[Outline]) -> str:
    key, *within = error["loc"]
    if error["type"] == "extra_forbidden" and within:
        return f"{key} has the unknown key {within[-1]!r}. Remove or correct it."
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}. {suggestion(key, schema.model_fields)}"
    if key == "format":
        return "this version reads files that say `format: 1`. Add that line, or upgrade suasion."
    if error["type"] == "missing":
        return f"the key {error['loc'][-1]!r} is missing{f' from {key}' * bool(within)}. Add it."
    place = key + "".join(f" row {part + 1}" for part in within if isinstance(part, int))
    expected = _EXPECTED.get(error["type"], error["msg"])
    return f"{place} has {str(error['input'])[:60]!r} where it needs {expected}."
