import pytest
from hypothesis import given, strategies as st

import suasion
from tests.exact_cases import CASES

rates, steps = st.floats(0.01, 20), st.integers(1, 12)


def fork(near, extra, reward):
    """From the start, one road leads to the distractor and a longer one to the goal."""
    roads = {
        "near": [*(f"n{i}" for i in range(1, near)), "distractor"],
        "far": [*(f"f{i}" for i in range(1, near + extra)), "goal"],
    }
    moves = {
        (s, a): n for a, road in roads.items() for s, n in zip(["start", *road], road, strict=False)
    }
    return suasion.Task.from_function(
        lambda *pair: moves.get(pair),
        states=dict.fromkeys(state for state, _ in moves),
        actions=roads,
        outcomes={"goal": 1, "distractor": reward},
        goal="goal",
        start="start",
        step_days=1,
    )


@given(rates, steps, steps)
def test_the_three_factors_are_in_order(k, near, extra):
    specific = suasion.state_discount(k, to_distractor=near, to_goal=near + extra)
    assert suasion.mean_hazard_discount(k) < suasion.safe_discount(k) <= specific + 1e-15


@given(rates, steps, steps)
def test_theorem_3_is_tight(k, near, extra):
    # The distractor is just good enough to tempt the hyperbolic person.
    task = fork(near, extra, 1.000001 * (1 + k * (near - 1)) / (1 + k * (near + extra - 1)))
    largest = float(suasion.state_discount(k, to_distractor=near, to_goal=near + extra))
    assert suasion.conservativeness(task, k=k, discount=largest).conservative
    assert suasion.conservativeness(task, k=k).conservative
    assert suasion.conservativeness(task, k=k, discount=min(1, 1.001 * largest)).violations == [
        "start"
    ]


@given(st.floats(0.05, 0.5), st.floats(0.01, 0.2), st.floats(0.01, 0.3), steps, steps)
def test_theorem_4(lower, rise, effect, near, extra):
    wide, narrow = suasion.false_positive_range(
        [lower, lower + rise], effect=effect, to_distractor=near, to_goal=near + extra
    )
    assert 0 < narrow < wide


def test_the_false_positive_range_has_its_formula():
    assert suasion.false_positive_range(0.5, effect=0.5, to_distractor=1, to_goal=3) == 4 - 1


def test_definition_1_can_fail_with_chance():
    task = suasion.load(CASES / "tasks/stochastic_not_conservative.json")
    assert "s0" in suasion.conservativeness(task, k=9).violations


def test_distances_out_of_order_are_refused():
    with pytest.raises(suasion.InputError, match="distance"):
        suasion.state_discount(1, to_distractor=3, to_goal=3)
