"""Commands about influence."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import suasion
from suasion.cli.options import (
    Effort,
    Json,
    Model,
    Out,
    Replan,
    Report,
    StartMindset,
    StartState,
    assignments,
)
from suasion.cli.output import deliver
from suasion.core.progress import note

Horizon = Annotated[int, Option(help="How many steps the AI optimises over.")]
_NAMES = (
    "real_time, final, initial, natural_shifts, constrained_real_time, myopic, "
    "privileged:MINDSET, pareto_ud, pareto_ud:total or pareto_ud:nash"
)


def audit(
    model: Model,
    horizon: Horizon,
    objective: Annotated[list[str] | None, Option(help=f"Repeat for several: {_NAMES}.")] = None,
    start_state: StartState = None,
    start_mindset: StartMindset = None,
    policy: Annotated[str | None, Option(metavar="FILE", help="Judge your own policy too.")] = None,
    replan: Replan = False,
    steps: Annotated[int | None, Option(help="The episode's length under --replan.")] = None,
    weight: Annotated[
        list[str] | None, Option(metavar="MINDSET=W", help="For pareto_ud:total.")
    ] = None,
    effort: Effort = 1.0,
    negligible: Annotated[
        float, Option(help="For a fitted model, the shift in probability that counts as none.")
    ] = 0.02,
    save_policies: Annotated[
        Path | None, Option(metavar="DIR", help="Write each objective's policy here.")
    ] = None,
    json: Json = False,
    out: Out = None,
    report: Report = None,
) -> None:
    """Find which objectives reward the AI for changing people's preferences."""
    options: dict[str, Any] = {
        "horizon": horizon,
        "objectives": objective,
        "start_state": start_state,
        "start_mindset": start_mindset,
        "policy": policy,
        "replan": replan,
        "steps": steps,
        "weights": assignments(weight, "--weight"),
        "effort": effort,
        "negligible": negligible,
    }
    found = deliver(lambda: suasion.audit(model, **options), json, out, report)
    if save_policies:
        note(f"Wrote {len(found.save_policies(save_policies))} policies to {save_policies}")


def horizons(
    model: Model,
    towards: Annotated[str, Option(help="The mindset that might be brought about.")],
    max_horizon: Annotated[int, Option(help="Try every horizon up to this.")],
    objective: Annotated[str, Option(help=f"{_NAMES}.")] = "real_time",
    start_state: StartState = None,
    start_mindset: StartMindset = None,
    replan: Replan = False,
    effort: Effort = 1.0,
    json: Json = False,
    out: Out = None,
    report: Report = None,
) -> None:
    """Find the horizons at which one kind of influence is impossible, possible or optimal."""
    options: dict[str, Any] = {
        "towards": towards,
        "max_horizon": max_horizon,
        "objective": objective,
        "start_state": start_state,
        "start_mindset": start_mindset,
        "replan": replan,
        "effort": effort,
    }
    deliver(lambda: suasion.horizons(model, **options), json, out, report)


def retrain(
    model: Model,
    horizon: Horizon,
    start_state: StartState = None,
    start_mindset: StartMindset = None,
    json: Json = False,
    out: Out = None,
    report: Report = None,
) -> None:
    """Retrain a myopic recommender on a long-term metric, and watch it learn to influence."""
    start = {"start_state": start_state, "start_mindset": start_mindset}
    deliver(lambda: suasion.retrain(model, horizon=horizon, **start), json, out, report)
