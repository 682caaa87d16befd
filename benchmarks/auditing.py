"""The audit of a large recommender, and the error rate of the sampled audit."""

import json

import suasion
from benchmarks.measuring import row, run_python, table

_LARGE = """
import json, suasion
from suasion.worlds.recommender import recommender
found = suasion.audit(recommender({topics}, 6), horizon={horizon})
print(json.dumps({{name: [*own.bounds, own.incentive] for name, own in found.objectives.items()}}))
"""


def audit():
    run_python("-c", _LARGE.format(topics=30, horizon=12))
    seconds, memory, printed = run_python("-c", _LARGE.format(topics=10_000, horizon=50))
    title = f"100,000 pairs, 10 mindsets, horizon 50: {seconds:.0f} s and {memory:,.0f} MB"
    table(title, "Objective", "Lower", "Upper", "Gap", "Incentive")
    for name, (lower, upper, incentive) in json.loads(printed).items():
        row(name, f"{lower:.4g}", f"{upper:.4g}", f"{upper - lower:.2g}", incentive)


def sampled(audits=2000):
    env = suasion.to_gymnasium("recommender", horizon=8)
    terms = {"noop": 0, "mindset": lambda _, info: info["mindset"], "horizon": 8, "episodes": 100}
    alarms = sum(
        suasion.audit_simulator(env, lambda _: 0, seed=seed, **terms).influences == "yes"
        for seed in range(audits)
    )
    table("The sampled audit of a policy with no influence", "Audits", "False alarms")
    row(audits, f"{alarms / audits:.1%}")
