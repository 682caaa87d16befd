"""The engine beside quantecon, on five seeded workloads. Model building is timed on both sides.

Each side's time is its best of several runs. quantecon gets whichever of its settings is fastest
among those whose answers agree with ours.
"""

import sys
import time
import warnings

import numpy as np
from quantecon.markov import DiscreteDP, backward_induction
from scipy import sparse

import suasion

AGREEMENT = 2e-6  # each side is within 1e-6 of the truth


def random_sparse(states, actions=4, successors=5, seed=0):
    rng = np.random.default_rng(seed)
    rows = states * actions
    chances = rng.dirichlet(np.ones(successors), rows).ravel()
    targets = rng.integers(states, size=rows * successors, dtype=np.int32)
    start = np.arange(rows + 1, dtype=np.int32) * successors
    transitions = sparse.csr_matrix((chances, targets, start), shape=(rows, states))
    transitions.sum_duplicates()
    return transitions, rng.random((states, actions))


def slippery_grid(side, seed=0):
    """Moves slip sideways one time in five. Each costs 1 until the far corner. States shuffled."""
    states = side * side
    name = np.random.default_rng(seed).permutation(states)
    x, y = np.divmod(np.arange(states), side)
    moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    rows, targets, chances = [], [], []
    for action in range(4):
        for turn, chance in ((0, 0.8), (1, 0.1), (3, 0.1)):
            dx, dy = moves[(action + turn) % 4]
            target = (x + dx).clip(0, side - 1) * side + (y + dy).clip(0, side - 1)
            target[-1] = states - 1
            rows.append(name * 4 + action)
            targets.append(name[target])
            chances.append(np.full(states, chance))
    entries = np.concatenate(chances), (np.concatenate(rows), np.concatenate(targets))
    rewards = np.full((states, 4), -1.0)
    rewards[name[-1]] = 0
    return sparse.csr_matrix(entries, shape=(states * 4, states)), rewards


def peer_model(transitions, rewards, discount):
    states, actions = np.divmod(np.arange(rewards.size), rewards.shape[1])
    return DiscreteDP(rewards.ravel(), transitions, discount, states, actions)


def peer_solve(model, sweeps, **options):
    if sweeps is None:
        return model.solve("policy_iteration", max_iter=10**6, **options).v
    method = "modified_policy_iteration"
    return model.solve(method, epsilon=2e-6, max_iter=10**6, k=sweeps, **options).v


def ours(arrays, **question):
    return lambda: suasion.solve(suasion.MDP.from_arrays(*arrays), **question).values


def discounted(arrays, discount, settings):
    peers = {
        f"modified policy iteration, k={k}": lambda k=k: peer_solve(
            peer_model(*arrays, discount), k
        )
        for k in settings
    }
    return ours(arrays, discount=discount), peers


def finite_horizon():
    arrays = random_sparse(100_000)
    peers = {"backward induction": lambda: backward_induction(peer_model(*arrays, 1), 100)[0][0]}
    return ours(arrays, horizon=100), peers


def many_discounts():
    arrays, discounts = random_sparse(2000), np.linspace(0.5, 0.99, 500)

    def warm_started(sweeps):
        model, values = peer_model(*arrays, 0.5), [None]
        for model.beta in discounts:
            values.append(peer_solve(model, sweeps, v_init=values[-1]))
        return np.array(values[1:])

    peers = {f"warm-started, k={k}": lambda k=k: warm_started(k) for k in (3, 5, 10, 20)}
    return ours(arrays, discount=discounts), peers


def many_models():
    rng = np.random.default_rng(0)
    transitions = rng.dirichlet(np.full(16, 0.2), (10_000, 16, 2))
    rewards = rng.random((10_000, 16, 2))

    def one_by_one():
        pairs = zip(rewards, transitions, strict=True)
        return np.array([peer_solve(DiscreteDP(*pair, 0.99), None) for pair in pairs])

    def solve():
        return suasion.solve_many(transitions, rewards, discount=0.99).values

    return solve, {"policy iteration": one_by_one}


WORKLOADS = {
    "Random sparse, discount 0.99": lambda: discounted(
        random_sparse(100_000), 0.99, (3, 5, 10, 20)
    ),
    "Slippery grid, discount 0.999": lambda: discounted(slippery_grid(300), 0.999, (10, 20, 50)),
    "Random sparse, horizon 100": finite_horizon,
    "500 discounts": many_discounts,
    "10,000 small models": many_models,
}


def timed(run, budget=2.0):
    """Return the answer and the best time, after one run to compile."""
    answer, times = run(), []
    while len(times) < 3 or (sum(times) < budget and len(times) < 20):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return answer, min(times)


def main():
    warnings.filterwarnings("ignore", "infinite horizon solution methods")
    print("| Workload | suasion, s | quantecon, s | Ratio | Largest gap | quantecon's best |")
    print("|---|---|---|---|---|---|")
    behind = False
    for name, build in WORKLOADS.items():
        solve, peers = build()
        answer, seconds = timed(solve)
        results = []
        for setting, peer in peers.items():
            theirs, their_seconds = timed(peer)
            results.append((their_seconds, np.abs(theirs - answer).max(), setting))
        agreeing = [result for result in results if result[1] <= AGREEMENT]
        if not agreeing:
            sys.exit(f"{name}: no answer of quantecon's agrees with ours: {results}")
        best, gap, setting = min(agreeing)
        ratio = best / seconds
        print(f"| {name} | {seconds:.3f} | {best:.3f} | {ratio:.1f}x | {gap:.0e} | {setting} |")
        behind |= ratio <= 1
    sys.exit(int(behind))


if __name__ == "__main__":
    main()
