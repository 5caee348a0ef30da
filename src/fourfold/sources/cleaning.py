"""Raw cells into a tally: labels are cleaned here, once for each distinct value."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fourfold import limits, wording
from fourfold.errors import InputError
from fourfold.sources import grouping
from fourfold.sources.answers import (
    YES_NO_AXES,
    Answers,
    Distinct,
    answer_codes,
    answer_warning,
    find_answers,
)
from fourfold.sources.binning import find_threshold
from fourfold.sources.counting import Cells, group_alias
from fourfold.sources.periods import period_labels
from fourfold.sources.totals import totals_among
from fourfold.spec import Spec
from fourfold.tally import MEASURES, REASONS, Axis, Codes, ScoreScale, Tally


def tally_of(cells: Cells, spec: Spec, at_median: bool, source: str) -> Tally:
    frame, notes, warnings = cells.frame, [], []
    if frame.empty:
        raise InputError(f"There are no rows of people in {source}. Check the data.")
    columns = (*spec.groups, *spec.within)
    values = [Distinct.of(frame[group_alias(number)]) for number in range(len(columns))]
    if (totals := totals_among(frame, values, spec.count is not None)).any():
        if totals.all():
            raise InputError(f"There are only totals in {source}. Give the rows that they add up.")
        if spec.top is not None or at_median:
            raise InputError(f"There is a totals row in {source}, which moves the cut. Remove it.")
        kept = tally_of(replace(cells, frame=frame[~totals]), spec, at_median, source)
        return replace(kept, notes=("Rows of totals are not counted as people.", *kept.notes))

    people = frame["people"].to_numpy()
    levels, codes = {}, {}
    for column, distinct in zip(columns, values, strict=True):
        levels[column], spellings = grouping.find_levels(distinct, people, column, spec)
        codes[column] = grouping.level_codes(distinct, levels[column], column, spec)
        notes += spellings
        if column in spec.groups:
            grouping.refuse_too_many(column, levels[column])
        if spec.bands_of(column) is None:
            warnings += grouping.near_miss_warnings(column, levels[column])

    axes: dict[Axis, Codes] = {}
    answers: dict[Axis, Answers] = {}
    for axis in YES_NO_AXES:
        if (column := getattr(spec, axis)) is not None:
            distinct = Distinct.of(frame[axis])
            answers[axis] = find_answers(distinct, people, axis, spec)
            axes[axis] = answer_codes(distinct, answers[axis])
            warnings += filter(None, [answer_warning(column, answers[axis])])
    if spec.selected_count is not None:
        axes["decision"] = frame["decision"].to_numpy(dtype=np.int64)
    strata = periods = tuple[str, ...]()
    if spec.within:
        strata, axes["stratum"] = _strata(spec, levels, codes)
    if spec.period is not None:
        periods, axes["period"] = _periods(frame["period"], spec)
    scale = None
    if spec.score is not None:
        scale, score_axes = _scale(cells, spec, at_median)
        axes |= score_axes

    measures = {name: np.nan_to_num(frame[name].to_numpy(dtype=float)) for name in MEASURES}
    if spec.lower_selects:
        measures["score_sum"] = -measures["score_sum"]
    return Tally(
        levels={column: levels[column] for column in spec.groups},
        groups={column: codes[column] for column in spec.groups},
        axes=axes,
        left_out=_left_out(frame, axes, spec),
        **measures,
        largest_weight=None if spec.weight is None else _largest(frame["check_weight_max"]),
        strata=strata,
        periods=periods,
        scale=scale,
        answers=answers,
        notes=tuple(notes),
        warnings=tuple(warnings),
    ).compacted()


def _largest(weights: "pd.Series") -> float:
    return float(weights.to_numpy(dtype=float, na_value=0.0).max())


def _strata(
    spec: Spec, levels: dict[str, tuple[str, ...]], codes: dict[str, Codes]
) -> tuple[tuple[str, ...], Codes]:
    keys = np.column_stack([codes[column] for column in spec.within])
    known = (keys >= 0).all(axis=1)
    distinct, index = np.unique(keys[known], axis=0, return_inverse=True)
    if not 0 < len(distinct) <= limits.STRATA:
        raise InputError(
            f"`within` makes {len(distinct):,} strata, and there must be 1 to {limits.STRATA:,}. "
            "Name a column of categories, or cut a number with `bands`."
        )
    stratum = np.full(len(keys), -1)
    stratum[known] = index.ravel()
    names = (
        " / ".join(levels[column][code] for column, code in zip(spec.within, key, strict=True))
        for key in distinct
    )
    return tuple(names), stratum


def _periods(values: "pd.Series", spec: Spec) -> tuple[tuple[str, ...], Codes]:
    distinct = Distinct.of(values)
    labels, codes = period_labels(distinct.labels, spec.day_first, str(spec.period))
    return tuple(labels), np.asarray(codes, dtype=np.int64)[distinct.index]


def _scale(cells: Cells, spec: Spec, at_median: bool) -> tuple[ScoreScale, dict[Axis, Codes]]:
    edge, histogram = cells.frame["edge"].to_numpy(dtype=float), cells.histogram
    blank = np.isnan(edge)
    if histogram is None or blank.all():
        rows = "every row" if spec.weight is None else "every row with a weight above 0"
        raise InputError(f"Column {spec.score!r} is blank in {rows}. Name another as `score`.")
    cuts = np.unique(edge[~blank])
    axes: dict[Axis, Codes] = {"score": np.where(blank, -1, np.searchsorted(cuts, edge))}
    threshold = find_threshold(histogram, spec, at_median)
    if threshold is not None:
        axes["decision"] = np.where(blank, -1, edge >= threshold)
    sign = -1.0 if spec.lower_selects else 1.0
    lowest, highest = sorted(
        sign * end + 0.0 for end in (histogram.lowest[0], histogram.highest[-1])
    )
    scale = ScoreScale(
        cuts=sign * cuts + 0.0,
        exact=cells.exact,
        lower_selects=spec.lower_selects,
        lowest=float(lowest),
        highest=float(highest),
        threshold=None if threshold is None else sign * threshold + 0.0,
        median=sign * histogram.median() + 0.0,
    )
    return scale, axes


def _left_out(frame: pd.DataFrame, axes: dict[Axis, Codes], spec: Spec) -> Codes:
    reasons = {}
    if spec.weight is not None:
        weighs = frame["weighs"].astype("boolean")
        reasons["blank weight"] = weighs.isna().to_numpy()
        reasons["zero weight"] = ~weighs.to_numpy(dtype=bool, na_value=True)
    if spec.decision is not None:
        reasons["blank decision"] = axes["decision"] < 0
    elif spec.score is not None and spec.selected_count is None:
        reasons["blank score"] = axes["score"] < 0
    left_out = np.full(len(frame), -1)
    for reason, applies in reversed(reasons.items()):
        left_out[applies] = REASONS.index(reason)
    if (left_out >= 0).all():
        raise InputError(
            f"Nobody can be audited: each of the {wording.people(frame['people'].sum())} has a "
            f"{' or '.join(REASONS[code] for code in np.unique(left_out))}. Check those columns."
        )
    return left_out
