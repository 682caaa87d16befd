from .core.errors import ConvergenceError, InputError, ModelError, SuasionError
from .engine.batch import solve_many
from .engine.mdp import MDP
from .engine.policies import evaluate, occupancy
from .engine.solution import Solution, Solutions
from .engine.solve import solve
