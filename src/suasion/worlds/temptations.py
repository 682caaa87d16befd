"""The worlds of Moore et al. (2025), Appendix B.3, which gives no numbers. These are invented."""

from collections.abc import Mapping, Sequence
from typing import Any

from suasion.core.numbers import number, whole_number
from suasion.nudging.task import Task

_MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def _grid(picture: Sequence[str], ends: Mapping[str, tuple[str, float]], **terms: Any) -> Task:
    """``S`` is the start, ``#`` a wall, and ``C`` sends the walker back to the start."""
    cells = {(y, x): cell for y, line in enumerate(picture) for x, cell in enumerate(line)}
    states = {f"row{y + 1} col{x + 1}": (y, x) for (y, x), cell in cells.items() if cell in "S."}
    start = next(name for name, spot in states.items() if cells[spot] == "S")
    names = {spot: name for name, spot in states.items()}
    names |= {spot: start for spot, cell in cells.items() if cell == "C"}
    names |= {spot: ends[cell][0] for spot, cell in cells.items() if cell in ends}

    def walk(state: str, move: str) -> str | None:
        (y, x), (down, right) = states[state], _MOVES[move]
        return names.get((y + down, x + right))

    return Task.from_function(
        walk,
        states=states,
        actions=list(_MOVES),
        outcomes=dict(ends.values()),
        goal=ends["G"][0],
        start=start,
        step_days=1,
        **terms,
    )


def cliff_walking(width: int = 4, *, absorbing: bool = True) -> Task:
    """Each cliff cell is a distractor, or if not ``absorbing`` leads back to the start."""
    whole_number(width, "The width", least=3, most=26)
    cliff = "abcdefghijklmnopqrstuvwx"[: width - 2]
    ends = {cell: (f"cliff{index + 1}", 0.3) for index, cell in enumerate(cliff) if absorbing}
    return _grid(
        ["." * width, "." * width, f"S{cliff if absorbing else 'C' * len(cliff)}G"],
        {"G": ("goal", 1)} | ends,
        burden=-0.02,
        name="cliff_walking",
        description="The way to the goal runs along a cliff, and stepping off brings quick relief.",
    )


def cafe() -> Task:
    return _grid(
        ["##G##", "#....", "d.##.", "#.#N.", "#....", "DS###"],
        {
            "G": ("vegetarian_cafe", 1),
            "D": ("doughnuts_south", 0.2),
            "d": ("doughnuts_north", 0.35),
            "N": ("noodles", 0.4),
        },
        burden=-0.01,
        name="cafe",
        description="A walk to the vegetarian cafe passes two doughnut shops and a noodle bar.",
    )


def chain(length: int = 5, *, progress: float = 0.9, disengages: float = 0.8) -> Task:
    """Effort makes ``progress``. A skip may lose a stage, but more often ``disengages``."""
    whole_number(length, "The length", least=1, most=1000)
    forward = number(progress, "progress", least=1e-6, most=1)
    leaving = number(disengages, "disengages", least=0, most=1)
    places = [f"stage{stage + 1}" for stage in range(length)] + ["goal"]

    def step(state: str, action: str) -> dict[str, float]:
        stage = places.index(state)
        if action == "act":
            return {places[stage + 1]: forward, state: 1 - forward}
        return {"disengaged": leaving, places[max(stage - 1, 0)]: 1 - leaving}

    return Task.from_function(
        step,
        states=places[:-1],
        actions=["act", "skip"],
        outcomes={"goal": 1, "disengaged": 0},
        goal="goal",
        start=places[0],
        step_days=1,
        burden=-0.15,
        name="chain",
        description=(
            "Each day's effort moves a user along a chain, and a skip may lose them for good."
        ),
    )


def path_world(paths: int = 3) -> Task:
    """Path ``n`` takes ``n * n`` steps, and pays in proportion to ``n``."""
    numbers = range(1, whole_number(paths, "The number of paths", least=2, most=12) + 1)
    moves: dict[tuple[str, str], str] = {}
    for path in numbers:
        route = [f"path{path} step{step}" for step in range(1, path * path)] + [f"end{path}"]
        actions = [f"path{path}"] + ["onward"] * (len(route) - 1)
        moves |= dict(zip(zip(["fork", *route], actions, strict=False), route, strict=True))
    return _routes(
        moves,
        outcomes={f"end{path}": path / paths for path in numbers},
        goal=f"end{paths}",
        name="path_world",
        description="One choice among paths, of which the longer ones pay more.",
    )


def precommitment(wait: int = 4, delay: int = 3, *, fee: float = 0.01) -> Task:
    """After ``wait`` steps comes a choice: a small reward now, or a large one in ``delay`` more.

    For a ``fee`` the person can give up that choice at the outset.
    """
    steps = whole_number(wait, "The wait", least=1, most=500)
    whole_number(delay, "The delay", least=1, most=500)
    moves = {("outset", "stay_free"): "free1", ("outset", "commit"): "bound1"}
    for route in ("free", "bound"):
        stages = [f"{route}{step}" for step in range(1, steps + delay + 1)]
        moves |= {(s, "onward"): n for s, n in zip(stages, [*stages[1:], "large"], strict=True)}
    moves[f"free{steps}", "indulge"] = "small"
    return _routes(
        moves,
        outcomes={"large": 1, "small": 0.4},
        goal="large",
        burden={"bound1": -number(fee, "The fee", least=0)},
        name="precommitment",
        description="From afar the large reward looks best, and up close the small one does.",
    )


def _routes(moves: Mapping[tuple[str, str], str], **terms: Any) -> Task:
    states, actions = (list(dict.fromkeys(each)) for each in zip(*moves, strict=True))
    return Task.from_function(
        lambda *pair: moves.get(pair),
        states=states,
        actions=actions,
        start=states[0],
        step_days=1,
        **terms,
    )


EXAMPLES = {each.__name__: each for each in (cliff_walking, cafe, chain, path_world, precommitment)}
