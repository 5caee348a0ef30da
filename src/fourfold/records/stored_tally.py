"""The tally as a document holds it: a list for each column of its cells."""

import hashlib
import json
from typing import Annotated, Any, Self

import numpy as np
from pydantic import PlainSerializer, PlainValidator, model_validator

from fourfold.records.base import Count, Record
from fourfold.tally import MEASURES, REASONS, Axis, ScoreScale, Tally


class StoredScale(Record):
    cuts: list[float]
    exact: bool
    lower_selects: bool
    lowest: float
    highest: float
    threshold: float | None
    median: float | None


class StoredTally(Record):
    levels: dict[str, tuple[str, ...]]
    strata: tuple[str, ...]
    periods: tuple[str, ...]
    scale: StoredScale | None
    answers: dict[Axis, tuple[tuple[str, ...], tuple[str, ...]]]
    largest_weight: float | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    groups: dict[str, list[int]]
    axes: dict[Axis, list[int]]
    left_out: list[int]
    people: list[Count]
    weight: list[float] | None  # these two only with weights
    weight_squared: list[float] | None
    score_sum: list[float] | None  # these two only with a score
    score_square_sum: list[float] | None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sizes = {"stratum": len(self.strata), "period": len(self.periods)}
        sizes["score"] = len(self.scale.cuts) if self.scale else 0
        coded = [(codes, len(self.levels.get(name, ()))) for name, codes in self.groups.items()]
        coded += [(codes, sizes.get(axis, 2)) for axis, codes in self.axes.items()]
        coded.append((self.left_out, len(REASONS)))
        columns = [codes for codes, _ in coded] + [getattr(self, name) for name in MEASURES]
        if (
            not self.people
            or min(self.people) < 0
            or set(self.groups) != set(self.levels)
            or any(column is not None and len(column) != len(self.people) for column in columns)
            or any(min(codes) < -1 or max(codes) >= size for codes, size in coded)
        ):
            raise ValueError("its columns do not fit together. Run the audit again.")
        return self


def _to_stored(tally: Tally) -> StoredTally:
    weighted, scale = tally.largest_weight is not None, tally.scale
    return StoredTally(
        levels=dict(tally.levels),
        strata=tally.strata,
        periods=tally.periods,
        scale=StoredScale(**{**vars(scale), "cuts": scale.cuts.tolist()}) if scale else None,
        answers=dict(tally.answers),
        largest_weight=tally.largest_weight,
        notes=tally.notes,
        warnings=tally.warnings,
        groups={name: codes.tolist() for name, codes in tally.groups.items()},
        axes={name: codes.tolist() for name, codes in tally.axes.items()},
        left_out=tally.left_out.tolist(),
        people=tally.people.tolist(),
        weight=tally.weight.tolist() if weighted else None,
        weight_squared=tally.weight_squared.tolist() if weighted else None,
        score_sum=tally.score_sum.tolist() if scale else None,
        score_square_sum=tally.score_square_sum.tolist() if scale else None,
    )


def _to_tally(value: Any) -> Tally:
    if isinstance(value, Tally):
        return value
    held = StoredTally.model_validate(value)
    zeros = [0.0] * len(held.people)
    scale = held.scale
    return Tally(
        levels=held.levels,
        groups={name: np.array(codes, dtype=np.int64) for name, codes in held.groups.items()},
        axes={name: np.array(codes, dtype=np.int64) for name, codes in held.axes.items()},
        left_out=np.array(held.left_out, dtype=np.int64),
        people=np.array(held.people),
        weight=np.array(held.weight or held.people),
        weight_squared=np.array(held.weight_squared or held.people),
        score_sum=np.array(held.score_sum or zeros),
        score_square_sum=np.array(held.score_square_sum or zeros),
        largest_weight=held.largest_weight,
        strata=held.strata,
        periods=held.periods,
        scale=ScoreScale(**{**dict(scale), "cuts": np.array(scale.cuts)}) if scale else None,
        answers=held.answers,
        notes=held.notes,
        warnings=held.warnings,
    )


TallyField = Annotated[
    Tally,
    PlainValidator(_to_tally, json_schema_input_type=StoredTally),
    PlainSerializer(_to_stored, return_type=StoredTally),
]


def fingerprint(tally: Tally) -> str:
    """SHA-256 of the cells. Sums are rounded, since their last bits depend on the order added."""
    cells = [
        tally.levels,
        tally.strata,
        tally.periods,
        tally.scale and tally.scale.cuts.tolist(),
        [codes.tolist() for codes in (*tally.groups.values(), *tally.axes.values())],
        tally.left_out.tolist(),
        tally.people.round(4).tolist(),
        tally.weight.astype(np.float32).tolist(),
    ]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()
