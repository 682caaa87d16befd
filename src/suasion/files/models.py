"""Model, task and policy files."""

from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from suasion.core.errors import InputError, ModelError
from suasion.core.labels import suggestion
from suasion.core.numbers import number
from suasion.engine.rows import row_of_edge
from suasion.files.documents import read_document
from suasion.files.fitted import KEYS, evidence_of, fitted_from
from suasion.files.schemas import DRMDPFile, PolicyFile, TaskFile, checked
from suasion.fitting.logs.fitted import FittedModel
from suasion.influence.model import DRMDP
from suasion.influence.policy_rules import PolicyRules
from suasion.nudging.task import Task

Stored = DRMDP | Task | PolicyRules
_KINDS = ("drmdp", "task", "policy")


def read_model(path: Path) -> Stored:
    document = read_document(path)
    try:
        if not isinstance(document, dict) or "kind" not in document:
            raise ModelError(
                "it has no `kind`. Start with `format: 1` and `kind: drmdp` or `task`."
            )
        if document["kind"] == "drmdp":
            given = checked(DRMDPFile, {"name": path.stem} | document)
            return fitted_from(given) if given.keys() & KEYS else DRMDP.from_rules(**given)
        if document["kind"] == "task":
            return Task.from_rules(**checked(TaskFile, {"name": path.stem} | document))
        if document["kind"] == "policy":
            given = checked(PolicyFile, document)
            horizon = (
                int(number(given["horizon"], "horizon", least=1)) if "horizon" in given else None
            )
            return PolicyRules(given["rules"], given.get("remember", ()), horizon)
        raise ModelError(
            f"unknown kind {document['kind']!r}. {suggestion(document['kind'], _KINDS)}"
        )
    except InputError as error:
        raise ModelError(f"{path}: {error}") from None


def as_document(stored: Stored) -> dict[str, Any]:
    """Return what a file would hold. Labels become text."""
    if isinstance(stored, PolicyRules):
        body: dict[str, Any] = {"horizon": stored.horizon} | {
            key: [{k: v if k in _NUMERIC else str(v) for k, v in row.items()} for row in rows]
            for key, rows in (("rules", stored.rules), ("remember", stored.remember))
        }
        return {"format": 1, "kind": "policy"} | {
            key: value for key, value in body.items() if value
        }
    kind, body = ("task", _task(stored)) if isinstance(stored, Task) else ("drmdp", _drmdp(stored))
    body = {"name": stored.name, "description": stored.description} | body
    return {"format": 1, "kind": kind} | {k: v for k, v in body.items() if v not in ("", [], None)}


_NUMERIC = ("p", "step", "memory", "next_memory")


def _rows(**columns: Any) -> list[dict[str, Any]]:
    """Zip columns of numbers, or of (labels, positions), into rows. A p of 1 is left out."""
    cells = [
        np.array(_texts(column[0]), object)[column[1]] if isinstance(column, tuple) else column
        for column in columns.values()
    ]
    return [
        {key: cell for key, cell in zip(columns, row, strict=True) if (key, cell) != ("p", 1)}
        for row in zip(*(each.tolist() for each in cells), strict=True)
    ]


def _texts(labels: Any) -> list[str]:
    if len(set(texts := [str(label) for label in labels])) < len(texts):
        raise ModelError(
            f"Two {labels.kind}s look the same as text, so can't be saved. Rename one."
        )
    return texts


def _drmdp(model: DRMDP) -> dict[str, Any]:
    def cells(flat: Any, axes: int, prefix: str = "") -> dict[str, Any]:
        positions = np.unravel_index(flat, model.shape[:axes])
        named = zip(model.conditions.items(), positions, strict=False)
        return {prefix + key: (labels, position) for (key, labels), position in named}

    cases = model.judgements.cases
    table = model.judgements.table
    starts = np.flatnonzero(model.start)
    judge, case = np.indices(table.shape).reshape(2, -1)
    steps = {
        "state": (model.states, cases.state[case]),
        "action": (model.actions, cases.action[case]),
    }
    if cases.next_state is not None:
        steps["next_state"] = model.states, cases.next_state[case]
    start = _rows(**cells(starts, 2), p=model.start[starts])
    body: dict[str, Any] = {
        **{f"{key}s": _texts(labels) for key, labels in model.conditions.items()},
        "noop": str(model.actions[model.noop]),
        "start": start[0] if len(start) == 1 else start,
        "unavailable": _rows(**cells(np.flatnonzero(~model.available), 3)),
        "transitions": _rows(
            **cells(row_of_edge(model.rows), 3),
            **cells(model.rows.successor, 2, "next_"),
            p=model.rows.probability,
        ),
        "rewards": _rows(judge=(model.mindsets, judge), **steps, value=table.ravel()),
    }
    if not isinstance(model, FittedModel):
        return body
    unjudged = model.unknown_rewards.reshape(model.shape)[
        cases.state[case], judge, cases.action[case]
    ]
    placeholders = {
        "transitions": model.unknown_moves.ravel()[row_of_edge(model.rows)],
        "rewards": unjudged,
    }
    for key, unknown in placeholders.items():
        kept = [
            key
            for key in body[key][0]
            if key != "value" and key != "p" and not key.startswith("next_")
        ]
        body[f"unknown_{key}"] = [{k: row[k] for k in kept} for row in compress(body[key], unknown)]
        body[key] = list(compress(body[key], ~unknown))
    ends = list(model.reward_range) if np.isfinite(model.reward_range).all() else None
    return body | {"reward_range": ends, "evidence": model.tallies and evidence_of(model.tallies)}


def _task(task: Task) -> dict[str, Any]:
    def cells(rows: Any) -> dict[str, Any]:
        state, action = np.divmod(rows, len(task.actions))
        return {"state": (task.states, state), "action": (task.actions, action)}

    count = len(task.states)
    places = _texts(task.places)
    starts = np.flatnonzero(task.start)
    burdens, transitions = task.rewards[:count].tolist(), None
    if task.rows is not None:
        edges = slice(task.rows.start[count * len(task.actions)])
        transitions = _rows(
            **cells(row_of_edge(task.rows)[edges]),
            next_state=(task.places, task.rows.successor[edges]),
            p=task.rows.probability[edges],
        )
    start = _rows(state=(task.states, starts), p=task.start[starts])
    return {
        "states": places[:count],
        "actions": _texts(task.actions),
        "outcomes": dict(zip(places[count:], task.rewards[count:].tolist(), strict=True)),
        "goal": str(task.goal),
        "start": start[0]["state"] if len(start) == 1 else start,
        "step_days": task.step_days,
        "burden": burdens[0]
        if len(set(burdens)) == 1
        else dict(zip(places, burdens, strict=False)),
        "nudge_cost": task.nudge_cost,
        "ai_rewards": dict(zip(places[count:], task.ai_rewards[count:].tolist(), strict=True)),
        "ai_discount": task.ai_discount,
        "unavailable": _rows(**cells(np.flatnonzero(~task.available))),
        "transitions": transitions,
    }
