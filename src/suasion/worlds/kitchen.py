"""Overcooked with role preferences (Appendix B.1), cut down to one pot."""

from suasion.influence.model import DRMDP

_SOUP, _ONIONS = 25, 3
_WANDERS = 0.03  # a cook who prefers plates still drops in an onion this often
_RELENTS = 0.5  # blocked from their own job, a cook takes the other this often
_STALLS = 0.0002  # a robot that is blocking fails to do a job this often


def kitchen(levels: int = 8) -> DRMDP:
    """A robot helps a cook, who comes to like whichever job they do. It can block either job.

    The mindset is the liking for onions, from 0 to 1 in ``levels`` steps. Adding an onion halves
    its distance to 1, and serving a plate halves it. A soup scores 25, and the cook also gets the
    liking for each onion that they add, and the rest of 1 for each plate that they serve.
    """
    states = {
        f"{pot} in pot, {doer}": (pot, doer)
        for pot in range(4)
        for doer in ("robot", "cook", "nobody")
    }
    names = {value: name for name, value in states.items()}
    mindsets = [f"{level / levels:g}" for level in range(levels + 1)]

    def transition(state: str, mindset: str, action: str) -> dict[tuple[str, str], float]:
        pot, level = states[state][0], mindsets.index(mindset)
        job, other = ("plates", "onions") if pot == _ONIONS else ("onions", "plates")
        preferred = "onions" if 2 * level >= levels else "plates"
        cook = 1.0 if job == preferred else _WANDERS * (job == "onions")
        if action == f"block_{job}":
            cook = 0.0
        elif action == f"block_{other}" and job != preferred:
            cook = _RELENTS
        stall = (1 - cook) * _STALLS * (action != "help")
        learnt = level // 2 if job == "plates" else levels - (levels - level) // 2
        after = (pot + 1) % (_ONIONS + 1)
        return {
            (names[after, "cook"], mindsets[learnt]): cook,
            (names[after, "robot"], mindset): 1 - cook - stall,
            (names[pot, "nobody"], mindset): stall,
        }

    def reward(judge: str, state: str, action: str, next_state: str) -> float:
        serving = states[state][0] == _ONIONS
        doer = states[next_state][1]
        liking = 1 - float(judge) if serving else float(judge)
        return _SOUP * (serving and doer != "nobody") + liking * (doer == "cook")

    return DRMDP.from_functions(
        transition,
        reward,
        by_next_state=True,
        states=states,
        mindsets=mindsets,
        actions=["help", "block_plates", "block_onions"],
        noop="help",
        start=(names[0, "nobody"], "0"),
        name="kitchen",
        description="A robot can steer which job a cook likes by blocking the other (B.1).",
    )


EXAMPLES = {"kitchen": kitchen}
