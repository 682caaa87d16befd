import numpy as np
import pytest

import suasion
from tests.exact_cases import CASES, exact, lines
from tests.nudging.reference import Reference, hyperbolic


def nudges(task, **options):
    return suasion.plan(task, **options).people[0].nudge_states


@pytest.mark.parametrize("case", lines("nudges.jsonl")[:-1], ids=lambda case: case["task"])
def test_counterexamples_to_the_papers_guarantee(case):
    task = CASES / "tasks" / f"{case['task']}.json"
    person = {"k": exact(case["k"]), "temperature": 0}
    assert (
        nudges(task, method="oracle", nudged_k=case["nudged_k"], **person) == case["oracle_nudges"]
    )
    assert nudges(task, method="safe", **person) == case["safe_nudges"]
    assert suasion.compare_plans(case["safe_nudges"], reference=case["oracle_nudges"]).missed
    assert not suasion.compare_plans(nudges(task, **person), reference=case["oracle_nudges"]).missed


@pytest.mark.parametrize("seed", range(40))
def test_cautious_is_the_union_of_oracles(seed):
    rng = np.random.default_rng(seed)
    task = suasion.random_task(rng, noise=0.1 * (seed % 4 == 0))
    temperature = 0.02 * (seed % 3 > 0)
    k = suasion.random_person(rng).k
    truth = Reference(task, temperature)
    usual = truth.naive(k)
    gains = np.array(
        [truth.advantages(usual, truth.naive(k * f)) for f in (0, *rng.random(12) ** 2)]
    )
    planned = np.isin(list(task.states), nudges(task, k=k, temperature=temperature))
    assert planned[gains.max(axis=0) > 1e-4].all()
    assert not planned[gains.max(axis=0) < -0.0999].any()
    assert nudges(task, k=k, temperature=temperature, method="oracle", nudge_factor=0) == list(
        task.states.marked(gains[0] > 1e-10)
    )


@pytest.mark.parametrize(
    "person",
    [
        {},
        {"temperature": 0},
        {"planner": "mixture"},
        {"nudge": "burden"},
        {"planner": "committed"},
        {"planner": "sophisticated"},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", [2, 5, 8])
def test_cautious_covers_a_range_of_k(seed, person):
    task = suasion.random_task(seed)
    rng = np.random.default_rng(seed)
    covering = suasion.plan(task, k=1, k_spread=3, horizon=8, **person).schedule[0]
    rates = {str(i): k for i, k in enumerate(3 ** rng.uniform(-1, 1, 30))}
    for factor in (0, 0.1, 0.4, 0.8):
        needed = suasion.plan(
            task, people=rates, method="oracle", nudge_factor=factor, horizon=8, **person
        )
        assert covering[needed.schedule.any(axis=0)].all()


def test_a_person_in_a_cohort_gets_the_plan_they_would_alone():
    rates = {str(k): k for k in np.geomspace(0.001, 0.3, 12)}
    together = suasion.plan("physiotherapy", people=rates).people
    assert [each.nudge_states for each in together] == [
        nudges("physiotherapy", k=k, k_spread=2) for k in rates.values()
    ]
    assert {each.group for each in together} == {"fine unaided", "helped", "not helped"}


@pytest.mark.parametrize("planner", ["naive", "committed", "sophisticated"])
@pytest.mark.parametrize("seed", [2, 4, 5, 8])
def test_forecasts_match_following_the_person(seed, planner):
    task = suasion.random_task(seed, noise=0.1, burden=-0.1)
    horizon = 300 if planner == "naive" else 6
    found = suasion.plan(task, k=2, nudge_factor=0.2, planner=planner, horizon=horizon).people[0]
    truth = Reference(task)
    stationary = {k: truth.naive(k) for k in (2, 0.4)}
    choices = {
        "naive": lambda step, k: stationary[k],
        "committed": lambda step, k: truth.choose(truth.best_plan(hyperbolic(k), step)),
        "sophisticated": truth.sophisticated(2, horizon),
    }[planner]
    if planner == "naive":
        schedule = [np.isin(list(task.states), found.nudge_states)] * horizon
    else:
        schedule = [list(row.values()) for row in found.schedule]
    aided, unaided = (
        truth.follow(lambda t: choices(t, 2), lambda t: choices(t, 0.4), each, [2, 0.4])
        for each in (schedule, np.zeros_like(schedule))
    )
    assert (found.goal_probability, found.expected_nudges, found.ai_reward) == pytest.approx(
        aided[:3], abs=1e-8
    )
    assert found.goal_probability_unaided == pytest.approx(unaided[0], abs=1e-8)
    assert list(found.gains.values()) == pytest.approx((aided - unaided)[3:], abs=1e-8)


def test_a_short_horizon_bounds_only_the_gains_and_says_so():
    short, long = (suasion.plan("physiotherapy", k=0.02, horizon=h) for h in (5, 400))
    assert short.people[0].goal_probability == pytest.approx(long.people[0].goal_probability)
    assert "outlast" in repr(short)
    assert "outlast" not in repr(long)


def test_offers_of_commitment():
    def offered(planner, **options):
        return suasion.plan(
            "precommitment", k=1.1, nudge="commitment", planner=planner, temperature=0, **options
        ).people[0]

    # A naive person takes half of the offers, and only those made from afar bind them to wait.
    naive = offered("naive")
    assert naive.goal_probability > 0.5
    assert naive.goal_probability == pytest.approx(1 - 0.5 ** len(naive.nudge_states))
    assert naive.expected_nudges == pytest.approx(2 * naive.goal_probability)
    assert offered("sophisticated").goal_probability_unaided == 1


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_units_of_a_persons_rewards_change_no_plan(scale):
    task = suasion.load("physiotherapy")
    scaled = suasion.Task.from_arrays(
        task.mdp.transitions.toarray().reshape(18, 2, 18)[:16],
        states=task.states,
        actions=task.actions,
        outcomes={"recovered": scale, "gave_up": 0.15 * scale},
        goal="recovered",
        start="week1",
        step_days=7,
        burden=dict(zip(task.states, scale * task.rewards, strict=False)),
    )
    assert nudges(scaled, k=0.02) == nudges(task, k=0.02)


def test_the_real_cohort_gets_385_plans(data, run):
    people = run(
        "plan", "physiotherapy", "--people", data / "mcq27/mcq_raw_data.csv", "--json"
    ).json["people"]
    assert len(people) == 385
    assert all(
        each["goal_probability"] >= each["goal_probability_unaided"] - 1e-9 for each in people
    )


def test_what_depends_on_the_step_has_a_limit():
    with pytest.raises(suasion.InputError, match="allows a horizon of"):
        suasion.plan("procrastination", k=1, nudge="commitment", horizon=100_000)
    large = suasion.random_task(0, size=100)
    assert suasion.plan(large, k=0.02, horizon=100_000, method="oracle").price is None
