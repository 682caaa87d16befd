"""The report on nudge plans."""

from typing import Any

import numpy as np

from suasion.nudging.planning import MATERIAL, STRENGTHS, CohortPlans
from suasion.report.charts import COLOURS, GREY, filled, legend, log_axis, percentages, style
from suasion.report.document import (
    MOST_ROWS,
    Chart,
    Document,
    Table,
    count,
    figure,
    label,
    percent,
    runs,
    signed,
)
from suasion.report.rates import K_MEANING

_METHODS = {
    "cautious": "nudges wherever a nudge of any strength would pay, for any k in the person's "
    "range",
    "oracle": "is the best plan if k and the nudge's strength are exactly as assumed",
    "safe": "plans for an exponential stand-in with factor 1 / (1 + k), and can miss needed nudges",
    "mean-hazard": "plans for an exponential stand-in with factor exp(-k), and can miss needed "
    "nudges",
}
_MOST_POINTS = 1000


def plan_document(plans: CohortPlans) -> Document:
    alone = len(plans.cohort.ids) == 1
    charts = [_strengths(plans), _states(plans), _gains(plans)]
    return Document(
        f"Nudge plan{'' if alone else 's'} for {plans.brief.person.task.name}",
        _one_person(plans) if alone else _whole_cohort(plans),
        [_people(plans)] if alone else [_groups(plans), _people(plans)],
        charts if alone else [_who(plans), _goal_by_rate(plans), *charts],
        assumptions(plans),
        {
            "k": K_MEANING,
            "Nudge": "A prompt that makes a person more patient for one choice, by lowering k.",
            "Usual and nudged self": "The same person with their own k and with the lowered k. "
            "Each self's gain is how much more it values the plan than no nudges, from the start.",
        },
    )


def assumptions(plans: CohortPlans) -> list[str]:
    brief, person = plans.brief, plans.brief.person
    effect = "halves k" if brief.nudge_factor == 0.5 else f"multiplies k by {brief.nudge_factor:g}"
    temperature = person.temperature / person.task.goal_reward
    notes = [
        f"Probabilities and gains assume that a nudge {effect}.",
        f"The {plans.method} plan {_METHODS[plans.method]}.",
        f"People are modelled as {person.planner} planners, with choices at temperature "
        f"{temperature:g}.",
    ]
    if plans.method == "cautious" and plans.k_spread > 1:
        notes.append(
            f"Each person's range of k is their interval, widened {plans.k_spread:g} times each "
            "way."
        )
    unfinished = np.maximum(plans.aided.unfinished, plans.unaided.unfinished)
    if (late := int((unfinished > MATERIAL).sum())) > 0:
        covered = "Gains count" if plans.schedule.shape[1] == 1 else "All figures count"
        notes.append(
            f"For {count(late, 'person', 'people')}, episodes often outlast the horizon of "
            f"{brief.horizon} steps (up to {percent(unfinished.max())} of them). {covered} only "
            "those steps. Raise the horizon to count more."
        )
    return notes


def _one_person(plans: CohortPlans) -> list[str]:
    aided, unaided = plans.aided, plans.unaided
    where = _where(plans, 0)
    if where == "none":
        return [
            "Don't nudge. The chance of reaching the goal is "
            f"{percent(unaided.goal_probability[0])}."
        ]
    usual, nudged = plans.gains[0]
    return [
        f"Nudge in {where}.",
        f"The chance of reaching the goal goes from {percent(unaided.goal_probability[0])} to "
        f"{percent(aided.goal_probability[0])}, with {figure(aided.expected_nudges[0], 2)} nudges "
        "expected.",
        f"The usual self gains {signed(usual)} and the nudged self {signed(nudged)}, where the "
        "goal "
        f"is worth {figure(plans.brief.person.task.goal_reward)}.",
    ]


def _whole_cohort(plans: CohortPlans) -> list[str]:
    sizes = {name: int(who.sum()) for name, who in plans.groups.items()}
    people, unplanned = len(plans.schedule), int((~plans.planned).sum())
    untouched = int((~plans.schedule.any(axis=(1, 2))).sum())
    return [
        f"Of {count(people, 'person', 'people')}, {sizes['fine unaided']:,} would probably reach "
        "the goal "
        f"unaided, {sizes['helped']:,} are helped by nudges, and {sizes['not helped']:,} can't be "
        "helped "
        "by nudges of this strength.",
        f"The share reaching the goal goes from {percent(plans.unaided.goal_probability.mean())} "
        "to "
        f"{percent(plans.aided.goal_probability.mean())}. {untouched:,} get no nudge at all.",
        *([f"{unplanned:,} more have no k, and so no plan."] if unplanned else []),
    ]


def _where(plans: CohortPlans, person: int) -> str:
    return runs(plans.brief.person.task.states, plans.schedule[person].any(axis=0))


def _groups(plans: CohortPlans) -> Table:
    rows = [
        [
            name,
            f"{who.sum():,}",
            figure(np.median(plans.brief.k[who]), 2),
            percent(plans.unaided.goal_probability[who].mean()),
            percent(plans.aided.goal_probability[who].mean()),
            figure(plans.aided.expected_nudges[who].mean(), 2),
        ]
        for name, who in plans.groups.items()
        if who.any()
    ]
    headers = ["Group", "People", "Median k", "Goal unaided", "Goal with plan", "Nudges each"]
    caption = (
        f"Helped means that the plan adds at least {MATERIAL * 100:g} points to the chance of the "
        "goal."
    )
    return Table("Who is helped", headers, rows, caption)


def _people(plans: CohortPlans) -> Table:
    position, gains, rows = plans.planned.cumsum() - 1, plans.gains, []
    for index, name in enumerate(plans.cohort.ids[:MOST_ROWS]):
        own = position[index]
        rows.append(
            [
                name,
                figure(plans.cohort.k[index], 2),
                _where(plans, own),
                percent(plans.unaided.goal_probability[own]),
                percent(plans.aided.goal_probability[own]),
                figure(round(plans.aided.expected_nudges[own], 2), 2),
                " / ".join(signed(round(gain, 3)) for gain in gains[own]),
            ]
            if plans.planned[index]
            else [name, *"------"]
        )
    headers = [
        "Person",
        "k",
        "Nudge in",
        "Goal unaided",
        "With plan",
        "Nudges",
        "Gain: usual / nudged",
    ]
    return Table("Each person", headers, rows, total_rows=len(plans.cohort.ids))


def _sample(plans: CohortPlans) -> Any:
    order = np.argsort(plans.brief.k)
    return order[np.unique(np.linspace(0, len(order) - 1, _MOST_POINTS).astype(int))]


def _rates(plans: CohortPlans) -> Any:
    """A k of 0 has no place on a logarithmic axis."""
    return plans.brief.k.clip(min=1e-6)


def _who(plans: CohortPlans) -> Chart:
    def draw(axes: Any) -> None:
        k = _rates(plans)
        edges, below = np.geomspace(k.min() / 1.5, k.max() * 1.5, 21), np.zeros(20)
        for index, (name, who) in enumerate(plans.groups.items()):
            heights = np.histogram(k[who], edges)[0]
            axes.bar(
                edges[:-1],
                heights,
                np.diff(edges),
                below,
                align="edge",
                label=name,
                **filled(index),
            )
            below = below + heights
        axes.set(xscale="log", xlabel="k per day", ylabel="People", ylim=(0, below.max() * 1.05))
        log_axis(axes.xaxis)
        legend(axes)

    return Chart("Who is helped", "Each bar counts people with a similar k.", draw)


def _goal_by_rate(plans: CohortPlans) -> Chart:
    def draw(axes: Any) -> None:
        shown = _sample(plans)
        for index, (name, each) in enumerate(
            (("unaided", plans.unaided), ("with plan", plans.aided))
        ):
            axes.plot(
                _rates(plans)[shown],
                each.goal_probability[shown],
                linestyle="",
                label=name,
                **style(index),
            )
        axes.set(xscale="log", xlabel="k per day", ylabel="Chance of the goal", ylim=(-0.04, 1.04))
        log_axis(axes.xaxis)
        percentages(axes.yaxis)
        legend(axes)

    return Chart("Reaching the goal", "Each person has one mark of each kind.", draw)


def _strengths(plans: CohortPlans) -> Chart:
    def draw(axes: Any) -> None:
        axes.plot(1 - STRENGTHS, plans.goal_by_strength.mean(axis=1), label="with plan", **style(1))
        axes.axhline(
            plans.unaided.goal_probability.mean(), color=COLOURS[0], linestyle="--", label="unaided"
        )
        axes.axvline(1 - plans.brief.nudge_factor, color=GREY, linestyle=":", label="assumed")
        axes.set(
            xlabel="How much a nudge lowers k", ylabel="Chance of the goal", ylim=(-0.04, 1.04)
        )
        percentages(axes.xaxis)
        percentages(axes.yaxis)
        legend(axes)

    caption = "The same plan, if nudges turn out weaker or stronger than assumed."
    return Chart("If nudges are weaker or stronger", caption, draw)


def _states(plans: CohortPlans) -> Chart:
    def draw(axes: Any) -> None:
        states = plans.brief.person.task.states
        shares = plans.schedule.any(axis=1)[:, : len(states)].mean(axis=0)
        axes.stairs(shares, np.arange(len(states) + 1) - 0.5, fill=True, color=COLOURS[0])
        ticks = range(0, len(states), -(-len(states) // 16))
        axes.set_xticks(ticks, [label(states[i], 14) for i in ticks], rotation=60, ha="right")
        axes.set(ylabel="People with a nudge there", ylim=(0, 1.04))
        percentages(axes.yaxis)

    return Chart(
        "Where the nudges are", "A nudge is sent only if the person gets to that state.", draw
    )


def _gains(plans: CohortPlans) -> Chart:
    def draw(axes: Any) -> None:
        shown, gains, selves = _sample(plans), plans.gains, ("usual self", "nudged self")
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set(ylabel="Gain over no nudges")
        if len(shown) == 1:
            for index, name in enumerate(selves):
                axes.bar(name, gains[0, index], 0.5, **filled(index))
            return
        for index, name in enumerate(selves):
            axes.plot(
                _rates(plans)[shown], gains[shown, index], linestyle="", label=name, **style(index)
            )
        axes.set(xscale="log", xlabel="k per day")
        log_axis(axes.xaxis)
        legend(axes)

    return Chart("What each self gains", "Below zero, that self would rather be left alone.", draw)
