"""Seeded models, and the question asked of each."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse


class Work(NamedTuple):
    transitions: Any
    rewards: Any
    discount: Any = None
    horizon: int | None = None
    floors: Any = None

    @property
    def kind(self):
        if self.floors is not None:
            return "constrained"
        if self.rewards.ndim == 3:
            return "many"
        return "horizon" if self.horizon else "discounts" if np.ndim(self.discount) else "discount"

    def matrix(self):
        return sparse.csr_matrix(self.transitions.reshape(-1, self.transitions.shape[-1]))


def random_sparse(states, actions=4, successors=5, *, uneven=False, seed=0):
    rng, rows = np.random.default_rng(seed), states * actions
    lengths = rng.geometric(1 / successors, rows) if uneven else np.full(rows, successors)
    start = np.append(0, lengths.cumsum()).astype(np.int32)
    chances = rng.exponential(size=start[-1])
    chances /= np.repeat(np.add.reduceat(chances, start[:-1]), lengths)
    targets = rng.integers(states, size=start[-1], dtype=np.int32)
    transitions = sparse.csr_matrix((chances, targets, start), shape=(rows, states))
    transitions.sum_duplicates()
    return transitions, rng.random((states, actions))


def from_moves(moves, rewards, shuffled):
    """Each move is an action, every state's target, and a chance."""
    states, actions = rewards.shape
    name = np.random.default_rng(0).permutation(states) if shuffled else np.arange(states)
    entries = [(np.full(states, chance), name * actions + a, name[to]) for a, to, chance in moves]
    chances, *where = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_matrix((chances, where), (rewards.size, states)), rewards[name.argsort()]


def slippery_grid(side, shuffled=True):
    """Moves slip sideways one time in five, and each costs 1 until the far corner."""
    x, y = np.divmod(np.arange(side * side), side)
    targets = [
        np.append(((x + dx).clip(0, side - 1) * side + (y + dy).clip(0, side - 1))[:-1], len(x) - 1)
        for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0))
    ]
    turns = ((0, 0.8), (1, 0.1), (3, 0.1))
    moves = [(a, targets[(a + turn) % 4], chance) for a in range(4) for turn, chance in turns]
    return from_moves(moves, np.vstack([np.full((len(x) - 1, 4), -1.0), np.zeros(4)]), shuffled)


def river(states):
    """Drifting pays a little at the mouth. Swimming up is slow, and pays well at the source."""
    here = np.arange(states)
    down = (here - 1).clip(min=0)
    up = (here + 1).clip(max=states - 1)
    rewards = np.zeros((states, 2))
    rewards[0, 0], rewards[-1, 1] = 0.005, 1
    return from_moves([(0, down, 1), (1, up, 0.6), (1, here, 0.35), (1, down, 0.05)], rewards, True)


def clustered(states, size=1000, leak=0.01):
    """Groups that mix quickly within themselves, and slowly with each other."""
    rng = np.random.default_rng(0)
    group = np.arange(states) // size
    moves = [(a, rng.integers(states, size=states), leak) for a in range(4)]
    for action in np.repeat(range(4), 4):
        moves.append((action, group * size + rng.integers(size, size=states), (1 - leak) / 4))
    return from_moves(moves, rng.random((states, 4)) + rng.random(states)[group, None], False)


def dense(states, actions):
    rng = np.random.default_rng(0)
    return rng.dirichlet(np.ones(states), (states, actions)), rng.random((states, actions))


def toy_text(prefix, **options):
    import gymnasium

    import suasion

    name = next(name for name in gymnasium.registry if name.startswith(prefix))
    mdp = suasion.from_gymnasium(name, **options)
    return sparse.csr_matrix(mdp.transitions), np.array(mdp.rewards)


def small_models():
    rng = np.random.default_rng(0)
    return rng.dirichlet(np.full(16, 0.2), (10_000, 16, 2)), rng.random((10_000, 16, 2))


def four_rewards():
    """The floors are set so that the best total, left to itself, breaks two of them."""
    transitions, _ = random_sparse(2000)
    rewards = np.random.default_rng(1).random((4, 2000, 4))
    return Work(transitions, rewards, horizon=20, floors=np.array([14.0, 13.5, 11.0, 10.0]))


def negative():
    transitions, rewards = random_sparse(50_000, seed=3)
    return transitions, -100 * rewards**3


TARGETED = {
    "Random sparse, discount 0.99": lambda: Work(*random_sparse(100_000), 0.99),
    "Slippery grid, discount 0.999": lambda: Work(*slippery_grid(300), 0.999),
    "Random sparse, horizon 100": lambda: Work(*random_sparse(100_000), horizon=100),
    "500 discounts": lambda: Work(*random_sparse(2000), np.linspace(0.5, 0.99, 500)),
    "10,000 small models": lambda: Work(*small_models(), 0.99),
    "Four rewards with floors": four_rewards,
}
SHAPES = {
    "Uneven rows": lambda: Work(*random_sparse(100_000, uneven=True), 0.99),
    "Dense, 1,500 states": lambda: Work(*dense(1500, 8), 0.99),
    "Long chain": lambda: Work(*river(20_000), 0.9995),
    "200 actions": lambda: Work(*random_sparse(3000, 200), 0.99),
    "Negative rewards": lambda: Work(*negative(), 0.95),
    "Discount 0.9999": lambda: Work(*random_sparse(100_000, seed=4), 0.9999),
    "Clusters, discount 0.9999": lambda: Work(*clustered(50_000), 0.9999),
    "Deterministic": lambda: Work(*random_sparse(100_000, successors=1), 0.99),
    "Grid in its own order": lambda: Work(*slippery_grid(200, shuffled=False), 0.99),
    "FrozenLake 8x8": lambda: Work(*toy_text("FrozenLake-", map_name="8x8"), 0.99),
    "Taxi": lambda: Work(*toy_text("Taxi"), 0.99),
    "CliffWalking": lambda: Work(*toy_text("CliffWalking-"), 0.99),
}
WORKLOADS = TARGETED | SHAPES
