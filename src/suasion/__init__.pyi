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
from .api.fitting import (
    Fit as Fit,
    fit_choices as fit_choices,
    fit_indifference as fit_indifference,
)
from .api.logs import LogFit as LogFit, fit_log as fit_log
from .api.models import (
    example_text as example_text,
    examples as examples,
    load as load,
    save as save,
)
from .api.people import action_values as action_values, choices as choices
from .api.planning import bridge as bridge, plan as plan
from .api.plans import Plan as Plan
from .api.scoring import Scores as Scores, score as score
from .api.simulators import (
    SampledAudit as SampledAudit,
    audit_simulator as audit_simulator,
    from_gymnasium as from_gymnasium,
    to_gymnasium as to_gymnasium,
)
from .api.studying import Study as Study, reproduce as reproduce, study_nudging as study_nudging
from .core.errors import (
    ConvergenceError as ConvergenceError,
    InputError as InputError,
    MissingExtra as MissingExtra,
    ModelError as ModelError,
    SuasionError as SuasionError,
)
from .engine.batch import solve_many as solve_many
from .engine.constrained import solve_constrained as solve_constrained
from .engine.mdp import MDP as MDP
from .engine.policies import evaluate as evaluate, occupancy as occupancy
from .engine.solution import Solution as Solution, Solutions as Solutions
from .engine.solve import solve as solve
from .files.json_schema import schema as schema
from .influence.model import DRMDP as DRMDP
from .influence.objectives.additive import WeightedObjective as WeightedObjective
from .influence.objectives.base import Objective as Objective
from .influence.objectives.utility import Step as Step, UtilityObjective as UtilityObjective
from .influence.policy import Policy as Policy
from .learning.learner import Decision as Decision, NudgeLearner as NudgeLearner
from .nudging.task import Task as Task
from .nudging.theory import (
    compare_plans as compare_plans,
    conservativeness as conservativeness,
    false_positive_range as false_positive_range,
    mean_hazard_discount as mean_hazard_discount,
    safe_discount as safe_discount,
    state_discount as state_discount,
)
from .people.discounting import (
    GeneralisedHyperbolic as GeneralisedHyperbolic,
    QuasiHyperbolic as QuasiHyperbolic,
    exponential as exponential,
    hyperbolic as hyperbolic,
)
from .worlds.random_tasks import random_person as random_person, random_task as random_task
