import pytest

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
