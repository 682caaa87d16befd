import numpy as np
import pytest
from scipy.optimize import linprog

import suasion
from tests.exact_cases import CASES, exact, lines


def sources(name):
    """A case holds for its own file, and for the bundled example of that name."""
    bundled = not name.startswith("trap") and name != "flipping_as_printed"
    return [CASES / "drmdp" / f"{name}.json", *[name] * bundled]


@pytest.mark.parametrize(
    "case", lines("audits.jsonl"), ids=lambda c: f"{c['model']}-{c['horizon']}"
)
def test_audit(case):
    start = {f"start_{key}": label for key, label in case["start"].items()}
    for source in sources(case["model"]):
        found = suasion.audit(source, horizon=case["horizon"], **start).to_dict()
        assert found["ambiguous"] == case["ambiguous"]
        assert found["influenceable"] == case["influenceable"]
        assert found["noop_values"] == pytest.approx(
            {m: exact(v) for m, v in case["noop_values"].items()}
        )
        for name, expected in case["objectives"].items():
            own = found["objectives"][name]
            assert own["exact"], name
            for key, wanted in expected.items():
                if key in ("value", "total_gain"):
                    assert own[key] == pytest.approx(exact(wanted), abs=1e-8), (name, key)
                else:
                    assert sorted(own[key]) == sorted(wanted), (name, key)


@pytest.mark.parametrize("case", lines("progressions.jsonl"), ids=lambda case: case["model"])
def test_progression(case):
    for source in sources(case["model"]):
        found = suasion.horizons(source, towards=case["towards"], max_horizon=case["max_horizon"])
        assert found.to_dict()["regimes"] == case["regimes"]


def test_replanning_keeps_to_a_mixture_that_floors_call_for():
    rewards = {("a", "left"): 3, ("a", "right"): -1, ("b", "left"): -1, ("b", "right"): 3}
    model = suasion.DRMDP.from_functions(
        lambda state, mindset, action: (state, "b" if action == "left" else mindset),
        lambda judge, state, action: rewards.get((judge, action), 0),
        states=["s"],
        mindsets=["a", "b"],
        actions=["wait", "left", "right"],
        noop="wait",
        start=("s", "a"),
    )
    for steps in (1, 4):
        found = suasion.audit(model, horizon=1, replan=True, steps=steps, objectives="pareto_ud")
        own = found.objectives["pareto_ud"]
        assert (own.incentive, own.gains) == ("yes", pytest.approx({"a": steps, "b": steps}))


@pytest.mark.parametrize("horizon", [17, 18, 21, 25, 26])
def test_floors_on_a_nearly_flat_frontier(horizon):
    """As this chain mixes, policies differ by less and less, which leaves the solver no room."""
    to_y = {
        ("y", "a"): 1 / 2,
        ("x", "b"): 1 / 3,
        ("y", "b"): 1 / 3,
        ("x", "n"): 2 / 3,
        ("y", "n"): 0,
    }
    paid = {("x", "a"): 0, ("y", "a"): 0, ("y", "b"): 1, ("y", "n"): 0}
    model = suasion.DRMDP.from_functions(
        lambda s, *own: {(s, "y"): to_y[own], (s, "x"): 1 - to_y[own]} if own in to_y else None,
        lambda judge, state, action: paid.get((judge, action), -1),
        states=["s"],
        mindsets=["x", "y"],
        actions=["a", "b", "n"],
        noop="n",
        start=("s", "x"),
    )
    found = suasion.audit(model, horizon=horizon, objectives="pareto_ud")

    # The same as one linear programme, over each step's flows and then the smallest gain.
    leaving = np.array([[mindset == own for mindset, _ in to_y] for own in "xy"])
    arriving = np.array([[1 - p for p in to_y.values()], [*to_y.values()]])
    balance = np.kron(np.eye(horizon), leaving) - np.kron(np.eye(horizon, k=-1), arriving)
    values = np.tile([[paid.get((own, action), -1) for _, action in to_y] for own in "xy"], horizon)
    best = linprog(
        -np.eye(values.shape[1] + 1)[-1],
        np.column_stack([-values, np.ones(2)]),
        [-found.noop_values[own] for own in "xy"],
        np.pad(balance, ((0, 0), (0, 1))),
        np.eye(2 * horizon)[0],
    )
    assert found.objectives["pareto_ud"].value == pytest.approx(-best.fun)
