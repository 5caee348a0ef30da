"""The one query that turns rows into cells, the same on every engine."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from fourfold import limits
from fourfold.errors import InputError
from fourfold.labels import label_of
from fourfold.sources import binning
from fourfold.sources.answers import YES_NO_AXES
from fourfold.sources.grouping import group_expression
from fourfold.sources.tables import Table
from fourfold.spec import Spec
from fourfold.tally import MEASURES


@dataclass(frozen=True)
class Cells:
    """Counts by raw value, before any label is cleaned. Scores are oriented, as in `binning`."""

    frame: pd.DataFrame
    histogram: binning.Histogram | None = None
    exact: bool = True


def group_alias(number: int) -> str:
    """The query's name for the nth of `groups`, then of `within`."""
    return f"group_{number}"


def role_expressions(table: Table, spec: Spec) -> dict[str, nw.Expr]:
    """Each column under its role's name, so that no user's name reaches the rest of a query."""
    roles = {
        group_alias(number): group_expression(table, column, spec)
        for number, column in enumerate((*spec.groups, *spec.within))
    }
    for role in (*YES_NO_AXES, "score", "count", "selected_count", "weight", "period"):
        if (column := getattr(spec, role)) is not None:
            read = table.label if role in YES_NO_AXES else table.number
            roles[role] = (table.period if role == "period" else read)(column)
    return roles


def count_cells(table: Table, spec: Spec, at_median: bool) -> Cells:
    roles = role_expressions(table, spec)
    if spec.lower_selects:
        roles["score"] = roles["score"] * -1.0 + 0.0
    if spec.score is not None and spec.weight is not None:
        # People who are left out for their weight must not move the median or the `top` cut.
        roles["score"] = nw.when(roles["weight"] > 0).then(roles["score"])
    frame = table.frame.select(**roles)
    keys = [role for role in roles if role not in ("score", "count", "selected_count", "weight")]
    if spec.count is not None:
        empty = nw.col("count") == 0
        if spec.selected_count is not None:
            empty &= nw.col("selected_count").fill_null(0.0) == 0
        frame = frame.filter(~empty.fill_null(False))
    if spec.score is None:
        return Cells(_aggregate(table, frame, keys, spec))

    if spec.score_step is None and not binning.looks_continuous(table, frame):
        cells = _aggregate(
            table, frame.with_columns(edge="score"), [*keys, "edge"], spec, peek=True
        )
        people = cells.groupby("edge")["people"].sum()
        if len(people) <= binning.MOST_EXACT and len(cells) <= limits.TALLY_CELLS:
            cells["score_sum"] = cells["weight"] * cells["edge"]
            cells["score_square_sum"] = cells["score_sum"] * cells["edge"]
            values = people.index.to_numpy(dtype=float)
            return Cells(cells, binning.Histogram(values, values, people.to_numpy(dtype=float)))

    histogram = binning.survey(table, frame, spec)
    if histogram is None:
        return Cells(_aggregate(table, frame.with_columns(edge="score"), [*keys, "edge"], spec))
    grid = binning.grid_for(histogram, binning.find_threshold(histogram, spec, at_median), spec)
    score = nw.col("score")
    frame = frame.with_columns(given_score=score, score=nw.when(score.is_finite()).then(score))
    cells = _aggregate(table, grid.with_edge(frame), [*keys, "edge"], spec, binned=True)
    return Cells(cells, histogram, exact=False)


def _aggregate(
    table: Table,
    frame: nw.LazyFrame[Any],
    keys: list[str],
    spec: Spec,
    *,
    binned: bool = False,
    peek: bool = False,
) -> pd.DataFrame:
    """Group by `keys`. With `selected_count`, each cell comes back as two, by decision."""
    count, selected, weight = nw.col("count"), nw.col("selected_count"), nw.col("weight")
    parts: dict[str, nw.Expr | None] = {"": None if spec.count is None else count}
    if spec.selected_count is not None:
        parts = {"1": selected, "0": count - selected}
    terms: dict[str, nw.Expr] = {}
    for part, people in parts.items():
        terms |= {f"{name}{part}": term for name, term in _terms(people, spec, binned).items()}
    checks = _checks(spec, "given_score" if binned else "score")
    extremes = [
        extreme
        for name in checks
        for extreme in (
            nw.col(name).min().alias(f"{name}_min"),
            nw.col(name).max().alias(f"{name}_max"),
        )
    ]
    flags = {} if spec.weight is None else {"weighs": weight > 0}
    columns = {**{f"term_{name}": term for name, term in terms.items()}, **checks, **flags}
    query = (
        (frame.with_columns(**columns) if columns else frame)
        .group_by(*keys, *flags)
        .agg(nw.len().alias("rows"), *extremes, **{n: nw.col(f"term_{n}").sum() for n in terms})
    )
    cells = table.fetch(query.head(limits.TALLY_CELLS + 1))
    if len(cells) > limits.TALLY_CELLS and not peek:
        raise InputError(
            f"The named columns have more than {limits.TALLY_CELLS:,} combinations of values. "
            "Check that none of `groups`, `within`, `period`, `decision` and `outcome` is an "
            "identifier or a measurement; cut a measurement with `bands`."
        )
    _refuse_bad_numbers(cells, spec)
    if "edge" in cells:
        cells["edge"] = cells["edge"].astype(float) + 0.0
    split = [_measures(cells, part) for part in parts]
    return split[0] if len(split) == 1 else pd.concat(split, ignore_index=True)


def _terms(people: nw.Expr | None, spec: Spec, binned: bool) -> dict[str, nw.Expr]:
    terms = {} if people is None else {"people": people}
    mass = people
    if spec.weight is not None:
        mass = nw.col("weight") if people is None else people * nw.col("weight")
        terms |= {"weight": mass, "weight_squared": mass * nw.col("weight")}
    if binned:
        scored = nw.col("score") if mass is None else mass * nw.col("score")
        terms |= {"score_sum": scored, "score_square_sum": scored * nw.col("score")}
    return terms


def _measures(cells: pd.DataFrame, part: str) -> pd.DataFrame:
    """Give one part's sums their plain names. Without weights, each person weighs 1."""
    columns: dict[str, Any] = {name: cells[name].array for name in cells.columns}
    fallback = cells["rows"].to_numpy(dtype=float)
    for name in MEASURES:
        if name + part in columns:
            fallback = columns[name] = cells[name + part].to_numpy(dtype=float, na_value=0.0)
        else:
            columns[name] = np.zeros(len(cells)) if name.startswith("score") else fallback
    if not part:
        return pd.DataFrame(columns, copy=False)
    return pd.DataFrame({**columns, "decision": int(part)}).query("people > 0")


def _checks(spec: Spec, score: str) -> dict[str, nw.Expr]:
    """Numbers whose extremes the query returns, so that bad ones cost no second pass."""
    checks = {}
    if spec.score is not None:
        checks["check_score"] = nw.col(score)
    if spec.weight is not None:
        checks["check_weight"] = nw.col("weight")
    for role in ("count", "selected_count"):
        if getattr(spec, role) is not None:
            checks[f"check_{role}"] = nw.col(role)
            checks[f"check_{role}_blank"] = nw.col(role).is_null().cast(nw.Int32)
    if spec.selected_count is not None:
        checks["check_excess"] = nw.col("selected_count") - nw.col("count")
    return checks


def _refuse_bad_numbers(cells: pd.DataFrame, spec: Spec) -> None:
    def extreme(name: str, end: str) -> float:
        return float(getattr(cells[f"check_{name}_{end}"].astype(float), end)())

    for role in ("score", "weight", "count", "selected_count"):
        if (column := getattr(spec, role)) is None:
            continue
        low, high = extreme(role, "min"), extreme(role, "max")
        if np.isinf([low, high]).any():
            raise InputError(f"Column {column!r} holds infinity. Give a number, or leave it blank.")
        if max(-low, high) > 1e100:
            raise InputError(f"Column {column!r} holds numbers beyond 1e100. Rescale them.")
        if role != "score" and low < 0:
            raise InputError(
                f"Column {column!r} holds {label_of(low)}, and a `{role}` cannot be negative. "
                "Mend or remove those rows."
            )
        if role.endswith("count") and extreme(f"{role}_blank", "max") > 0:
            raise InputError(
                f"Column {column!r} has a blank, so the number of people is not known. "
                "Fill it in (0 if there are none), or remove the row."
            )
    if spec.selected_count is not None and (excess := extreme("excess", "max")) > 0:
        raise InputError(
            f"In some row, {spec.selected_count!r} is {excess:g} more than {spec.count!r}. "
            "No more people can be selected than there are: check that the two are not swapped."
        )


def repeated_ids(table: Table, column: str) -> int:
    """How many ids stand in more than one row. The ids themselves never leave the engine."""
    ids = table.frame.select(id=table.label(column).cast(nw.String).str.strip_chars())
    repeated = ids.filter(nw.col("id") != "").group_by("id").agg(rows=nw.len())
    return int(table.fetch(repeated.filter(nw.col("rows") > 1).select(ids=nw.len()))["ids"].iloc[0])
