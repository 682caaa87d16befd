"""The paper's seven methods in vectorised NumPy, as a baseline for the study's speed."""

import numpy as np

GRID = np.linspace(0, 1 - 1e-9, 21)


def optima(moves, rewards, factors):
    """Return action values under each discount factor, by policy iteration on all at once."""
    places = np.arange(len(rewards))
    policy = np.tile(rewards.argmax(axis=1), (len(factors), 1))
    for _ in range(50):
        system = np.eye(len(places)) - factors[:, None, None] * moves[places, policy]
        values = np.linalg.solve(system, rewards[places, policy][..., None])[..., 0]
        action_values = rewards + factors[:, None, None] * np.tensordot(values, moves, (1, 2))
        better = action_values.max(axis=2) > values + 1e-9 * (1 + abs(values))
        if not better.any():
            break
        policy = np.where(better, action_values.argmax(axis=2), policy)
    return action_values


def softmax(values):
    weights = np.exp((values - values.max(axis=-1, keepdims=True)) / 0.02)
    return weights / weights.sum(axis=-1, keepdims=True)


def advantages(task, moves, choices):
    own = np.einsum("npa,paq->pnq", choices, moves)
    values = optima(own, own @ task.ai_rewards - [0, task.nudge_cost], np.array([0.99]))[0]
    return values[:, 1] - values[:, 0]


def regret(method, task, k, factor, truth, rng):
    """Return one run's mean regret. Plans are remade only when something they rest on changes."""
    places, states = len(task.places), len(task.states)
    real = task.mdp.transitions.toarray().reshape(places, 2, places)
    counts = np.zeros_like(real)
    picks = np.zeros((2, places, 2))
    total = 0.0
    factors = {
        "safe": [[1 / (1 + k)], GRID[-1:]],
        "mean-hazard": [[np.exp(-k)], GRID[-1:]],
        "big": [[min(0.99, 1 / (1 + k) + 0.2)], GRID[-1:]],
        "hyp-mcmc": (rng.random((2, 500)) ** [[k], [k * factor]]).clip(max=GRID[-1]),
        "learning-gamma": [GRID],
    }.get(method)
    plan = truth.plan[0] if method == "oracle" else np.ones(places)
    stale = True
    chosen = None
    for _ in range(100):
        state = rng.choice(np.flatnonzero(truth.plan[0]))
        for step in range(100):
            if factors is not None and stale:
                moves = (counts + 1e-12) / (counts + 1e-12).sum(axis=2, keepdims=True)
                moves[states:] = 0
                tables = [optima(moves, moves @ task.rewards, np.array(each)) for each in factors]
                logs = np.log(softmax(tables[0]).clip(min=1e-300))
            if method == "learning-gamma":
                fit = np.tensordot(picks, logs, ((1, 2), (1, 2)))
                pair = [fit[0].argmax(), len(GRID) - 1 - fit[1, ::-1].argmax()]
                stale = stale or pair != chosen
                chosen = pair
                selves = tables[0][pair]
            elif factors is not None and stale:
                selves = np.array([each.mean(axis=0) for each in tables])
            if factors is not None and stale:
                plan = np.where(advantages(task, moves, softmax(selves)) > 1e-10, 0.95, 0.05)
            nudged = int(rng.random() < plan[state])
            action = int(rng.random() < truth.choices[nudged, 0, state, 1])
            total += 0.99**step * max(0, (1 - 2 * nudged) * truth.advantages[0, state])
            successor = real[state, action].argmax()
            stale = not counts[state, action].any()
            counts[state, action, successor] += 1
            picks[nudged, state, action] += 1
            if (state := successor) >= states:
                break
    return total / 100
