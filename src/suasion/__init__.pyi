from .api.auditing import Audit, Horizons, Retraining, as_policy, audit, horizons, retrain
from .api.demonstration import demo
from .api.models import example_text, examples, load, save
from .api.planning import Plan, plan
from .api.scoring import Scores, score
from .core.errors import ConvergenceError, InputError, ModelError, SuasionError
from .engine.batch import solve_many
from .engine.mdp import MDP
from .engine.policies import evaluate, occupancy
from .engine.solution import Solution, Solutions
from .engine.solve import solve
from .influence.model import DRMDP
from .influence.objectives.additive import WeightedObjective
from .influence.objectives.base import Objective
from .influence.objectives.utility import Step, UtilityObjective
from .influence.policy import Policy
from .nudging.task import Task
