"""How a person's choices change as k runs from 0 upwards."""

import numpy as np

from suasion.core.arrays import Floats, greatest
from suasion.core.refinement import excursions, midpoints, refine
from suasion.nudging.person import Person

# Rates per step. At the top, a reward one step away has lost all but a millionth of its worth.
_GRID = np.concatenate([[0.0], 2.0 ** np.arange(-16, 20.1, 0.25)])
# Between neighbouring rates, no probability's square root moves by more than this. Roots
# resolve small chances, which matter where a choice is met again and again.
_STRIDE = 0.06
_SAME = 1e-9
# An action that trails by this many temperatures is taken less than once in a million.
_OUT_OF_REACH = 14


def steepest_rate(person: Person) -> float:
    """Return the rate per day that stands in for an interval's open top."""
    return float(_GRID[-1] / person.task.step_days)


def choice_path(person: Person, top: float) -> tuple[Floats, Floats]:
    """Return rates from 0 to at least ``top``, and the choices at each, with no change skipped.

    A greedy person's switches are bisected to eleven digits, which also finds the ties on them.
    """
    grid = _GRID / person.task.step_days
    grid = grid[: np.searchsorted(grid, top) + 2]
    available = person.task.available
    blur = max(person.temperature / 4, 1e-9 * person.task.mdp.reward_scale)

    def unresolved(rates: Floats, values: Floats) -> Floats:
        roots = np.sqrt(person.choose(values))
        moves = np.abs(np.diff(roots, axis=0)).max(axis=(1, 2)) > _STRIDE
        # An action may also come into favour and go out again within a cell.
        leads = _leads(values)[:, available & (available.sum(axis=1) > 1)[:, None]]
        stray, nearest = excursions(rates, leads), np.minimum(abs(leads[:-1]), abs(leads[1:]))
        hidden = (stray > blur) & (nearest - stray < _OUT_OF_REACH * person.temperature)
        return midpoints(rates, moves | hidden.any(axis=1))

    rates, values = refine(grid, person.action_values(grid), person.action_values, unresolved)
    choices = person.choose(values)
    changes = np.abs(np.diff(choices, axis=0)).max(axis=(1, 2)) > _SAME
    keep = np.append(True, changes) | np.append(changes, True)
    return rates[keep], choices[keep]


def _leads(values: Floats) -> Floats:
    """Return each action's value less that of the best other action."""
    top = greatest(values)[..., None]
    first = np.arange(values.shape[-1]) == values.argmax(axis=-1)[..., None]
    runner_up = greatest(np.where(first, -np.inf, values))[..., None]
    return values - np.where(first, runner_up, top)
