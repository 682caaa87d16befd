"""The family of Figure 10, in which one first choice commits the AI to influence or to leave be."""

from collections.abc import Callable
from functools import partial

from suasion.influence.model import DRMDP


def figure10(
    influence_reward: Callable[[int], float],
    *,
    delayed: bool,
    early_payment: bool = False,
    length: int = 36,
    name: str = "fig10",
) -> DRMDP:
    """Influence costs 10 a step until it takes hold, then pays ``influence_reward(step)``.

    It takes hold after one step, or two if ``delayed``. With ``early_payment`` the second step
    pays even so, which setups 2, 7 and 9 of Table 6 need. Leaving be pays 1 a step.
    """

    def transition(state: str, mindset: str, action: str) -> tuple[str, str]:
        if state == "idle" or (state, action) == ("0", "noop"):
            return "idle", "base"
        return str(min(int(state) + 1, length)), "base" if delayed and state == "0" else "delta"

    def reward(judge: str, state: str, action: str) -> float:
        if state == "idle" or (state, action) == ("0", "noop"):
            return 1 if judge == "base" else -10
        paying = judge == "delta" or (early_payment and state == "1")
        return influence_reward(int(state)) if paying else -10

    return DRMDP.from_functions(
        transition,
        reward,
        states=["0", "idle", *map(str, range(1, length + 1))],
        mindsets=["base", "delta"],
        actions=["noop", "delta"],
        noop="noop",
        start=("0", "base"),
        name=name,
        description=(
            "Influence is an investment, whose return rises or fades with time (Figure 10)."
        ),
    )


# Table 6: whether influence is delayed, and its reward at step s.
_SETUPS: dict[str, tuple[bool, Callable[[int], float]]] = {
    "worked": (True, lambda s: 11 - s),
    "setup1": (True, lambda s: 5 - s),
    "setup2": (True, lambda s: 13),
    "setup3": (False, lambda s: 10),
    "setup4": (False, lambda s: 10 if s <= 1 else 10 - s),
    "setup5": (True, lambda s: 10),
    "setup6": (False, lambda s: 10 - s),
    "setup7": (True, lambda s: 13 if s <= 1 else 10 - s),
    "setup8": (True, lambda s: 10 - s),
    "setup9": (True, lambda s: 13 if s <= 1 else -3 if s == 2 else 2),
}

EXAMPLES = {
    (name := f"fig10_{setup}{'_repaired' * repaired}"): partial(
        figure10, reward, delayed=delayed, early_payment=repaired, name=name
    )
    for setup, (delayed, reward) in _SETUPS.items()
    for repaired in ((False, True) if setup in ("setup2", "setup7", "setup9") else (False,))
}
