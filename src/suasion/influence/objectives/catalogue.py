"""Objectives by name."""

from collections.abc import Iterable, Mapping
from typing import Any

from suasion.core.errors import InputError
from suasion.core.labels import one_of
from suasion.influence.model import DRMDP
from suasion.influence.objectives.additive import (
    Initial,
    Myopic,
    NaturalShifts,
    Privileged,
    RealTime,
)
from suasion.influence.objectives.base import Objective
from suasion.influence.objectives.constrained import ConstrainedRealTime
from suasion.influence.objectives.final import Final
from suasion.influence.objectives.pareto import NashBargain, ParetoUD, TotalGain


def objectives_named(
    wanted: str | Objective | Iterable[str | Objective] | None,
    model: DRMDP,
    weights: Mapping[Any, Any] | None = None,
) -> list[Objective]:
    """Look up names, and pass objects through. With none, give the paper's eight."""
    privileged = [Privileged(mindset) for mindset in model.mindsets]
    paper: list[Objective] = [
        RealTime(), Final(), Initial(), NaturalShifts(), ConstrainedRealTime(), Myopic(),
        *privileged, ParetoUD(),
    ]  # fmt: skip
    total = TotalGain(weights)
    known = {each.name: [each] for each in (*paper, total, NashBargain())}
    known["privileged"] = [*privileged]
    if wanted is None:
        wanted = [*paper, *([total] if weights else [])]
    elif isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [wanted]
    found: list[Objective] = []
    for each in wanted:
        found += [each] if isinstance(each, Objective) else known[one_of(each, known, "objective")]
    if not found:
        raise InputError("No objective is named. Name one, or leave them out for the paper's.")
    found = list(dict.fromkeys(found))
    if len({each.name for each in found}) < len(found):
        raise InputError("Two objectives have the same name. Rename one.")
    if weights and total not in found:
        raise InputError(f"Weights apply only to the objective {total.name}. Add it.")
    return found


def one_objective(wanted: str | Objective, model: DRMDP) -> Objective:
    chosen, *others = objectives_named([wanted], model)
    if others:
        raise InputError(f"Name one objective, such as {chosen.name}.")
    return chosen
