"""Commands about nudges."""

from typing import Annotated

from typer import Argument, Option

import suasion
from suasion.cli.options import Column, Decimal, Json, Later, Out, Report, Sheet, table_options
from suasion.cli.output import deliver


def plan(
    task: Annotated[str, Argument(help="A task file, or a bundled example's name.")],
    k: Annotated[
        str | None, Option("--k", metavar="K", help="One person's discount rate, per day.")
    ] = None,
    people: Annotated[
        str | None, Option(metavar="FILE", help="A questionnaire, or the output of score or fit.")
    ] = None,
    method: Annotated[str, Option(help="cautious, safe, mean-hazard or oracle.")] = "cautious",
    nudge_factor: Annotated[
        str | None, Option(metavar="F", help="A nudge multiplies k by this: 0.5 by default.")
    ] = None,
    nudged_k: Annotated[
        str | None, Option(metavar="K", help="Or the k when nudged, with --k.")
    ] = None,
    k_spread: Annotated[
        float | None, Option(help="Widen each range of k this many times: 2, or 1 with --k.")
    ] = None,
    horizon: Annotated[int, Option(help="Bounds whatever depends on the step.")] = 100,
    planner: Annotated[str, Option(help="naive or mixture.")] = "naive",
    temperature: Annotated[
        float, Option(help="Choice noise, as a share of the goal's reward. 0 is greedy.")
    ] = 0.02,
    later: Later = None,
    column: Column = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    json: Json = False,
    out: Out = None,
    report: Report = None,
) -> None:
    """Decide where to nudge one person, or each person in a cohort."""
    options = table_options(column, sheet, decimal, later) | {
        "k": k,
        "people": people,
        "method": method,
        "nudge_factor": nudge_factor,
        "nudged_k": nudged_k,
        "k_spread": k_spread,
        "horizon": horizon,
        "planner": planner,
        "temperature": temperature,
    }
    deliver(lambda: suasion.plan(task, **options), json, out, report)
