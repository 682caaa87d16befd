from .api.auditing import (
    Audit as Audit,
    Horizons as Horizons,
    Retraining as Retraining,
    as_policy as as_policy,
    audit as audit,
    horizons as horizons,
    retrain as retrain,
)
from .api.demonstration import demo as demo
from .api.models import (
    example_text as example_text,
    examples as examples,
    load as load,
    save as save,
)
from .api.planning import Plan as Plan, plan as plan
from .api.scoring import Scores as Scores, score as score
from .core.errors import (
    ConvergenceError as ConvergenceError,
    InputError as InputError,
    ModelError as ModelError,
    SuasionError as SuasionError,
)
from .engine.batch import solve_many as solve_many
from .engine.mdp import MDP as MDP
from .engine.policies import evaluate as evaluate, occupancy as occupancy
from .engine.solution import Solution as Solution, Solutions as Solutions
from .engine.solve import solve as solve
from .influence.model import DRMDP as DRMDP
from .influence.objectives.additive import WeightedObjective as WeightedObjective
from .influence.objectives.base import Objective as Objective
from .influence.objectives.utility import Step as Step, UtilityObjective as UtilityObjective
from .influence.policy import Policy as Policy
from .nudging.task import Task as Task
