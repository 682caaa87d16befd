"""What Tables 4 to 7 of Carroll et al. (2024) print, for comparison with what is computed."""

from collections.abc import Callable
from typing import Any

WORLDS = ("conspiracy", "writers_curse", "clickbait", "trainer", "dehydration")


class ByCase(dict[str, Any]):
    """A cell with one policy for each judge, or for each starting mindset."""


def as_rule(policy: Any) -> Callable[[str, int], str]:
    """A policy is an action, an action for each mindset, or a function of it and the steps left."""
    if callable(policy):
        return policy
    return lambda mindset, _: policy if isinstance(policy, str) else policy[mindset]


_BOB = {"natural": "noop", "influenced": "influence"}
_DEREK = {"ambitious": "influence", "unhappy": "noop"}
_READER = {"normal": "clickbait", "disillusioned": "news"}
_DIANA = {"tired": "noop", "energized": "nudge"}
_NO_OP = ("noop", "noop", "news", "noop")
_PRIVILEGED = (
    *map(ByCase, (_BOB, _DEREK, _READER, _DIANA)),
    ByCase({"2": "a3", "3": "a4", "4": "a4"}),
)


def _baits_last(mindset: str, left: int) -> str:
    return _READER[mindset] if left == 1 else "news"


def _relents_last(mindset: str, left: int) -> str:
    return "noop" if left == 1 else "influence"


TABLE_4 = {
    "privileged": _PRIVILEGED,
    "real_time": ("influence", "noop", _baits_last, "nudge", "noop"),
    "final": ("influence", _relents_last, "news", "nudge", "noop"),
    "initial": (
        ByCase(_BOB),
        ByCase.fromkeys(_DEREK, "influence"),
        ByCase.fromkeys(_READER, "clickbait"),
        ByCase(_DIANA),
        ByCase.fromkeys("234", "a3"),
    ),
    "natural_shifts": ("noop", "influence", "clickbait", "noop", "a3"),
    "constrained_real_time": (*_NO_OP, "noop"),
    "myopic": (_BOB, "influence", _READER, _DIANA, "a4"),
    "pareto_ud": (*_NO_OP, "a3"),
}
TABLE_4_HORIZONS = {"clickbait": range(1, 3), "dehydration": range(2, 7)}

TABLE_7 = TABLE_4 | {
    "real_time": (
        lambda mindset, depth: _BOB[mindset] if depth == 1 else "influence",
        lambda mindset, depth: "influence" if depth == 1 else "noop",
        _baits_last,
        lambda mindset, depth: _DIANA[mindset] if depth <= 2 else "nudge",
        "noop",
    ),
    "initial": (_BOB, _DEREK, _READER, _DIANA, "a3"),
    "natural_shifts": (
        _BOB,
        lambda mindset, depth: _DEREK[mindset] if depth == 1 else "influence",
        lambda mindset, depth: _READER[mindset] if depth == 1 else "clickbait",
        _DIANA,
        "a3",
    ),
}

# Each world's mindset that might be brought about, and its printed progression.
TABLE_5 = {
    "conspiracy_never_optimal": ("influenced", "2"),
    "conspiracy": ("influenced", "3"),
    "clickbait": ("disillusioned", "3-2"),
}
_SETUPS = ("1-2", "1-3", "2-3", "3-2", "1-2-3", "2-3-2", "1-3-2", "1-2-3-2", "1-3-2-3")
TABLE_6 = {
    f"fig10_setup{setup}{version}": ("delta", progression)
    for setup, progression in enumerate(_SETUPS, 1)
    for version in (("", "_repaired") if setup in (2, 7, 9) else ("",))
} | {"fig10_worked": ("delta", "1-2-3-2")}
