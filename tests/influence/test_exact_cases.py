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
