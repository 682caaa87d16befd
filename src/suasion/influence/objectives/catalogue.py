"""Objectives by name."""

from collections.abc import Iterable, Mapping
from typing import Any

from suasion.core.errors import InputError
from suasion.core.labels import suggestion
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
    if isinstance(wanted, str | Objective):
        wanted = [wanted]
    found: list[Objective] = []
    for each in wanted or [*paper, *([total] if weights else [])]:
        if not isinstance(each, Objective) and each not in known:
            raise InputError(f"Unknown objective {each!r}. {suggestion(each, known)}")
        found += [each] if isinstance(each, Objective) else known[each]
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
