"""The audit document: everything that an audit found, and all that is needed to redo it."""

from typing import Any, Literal

from pydantic import field_serializer

from fourfold.policy import Policy
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.figures import (
    Baseline,
    Conditional,
    Counts,
    Gap,
    Hiring,
    Impact,
    People,
    Rate,
    Tradeoff,
)
from fourfold.records.scores import ScoreGap, ScoreSummary
from fourfold.records.stored_tally import TallyField
from fourfold.records.verdict import Verdict
from fourfold.spec import Spec


class AuditDocument(Diagnosis):
    """Rows are ordered: everyone, then each attribute's groups, then the crossing's."""

    format: Literal[1] = 1
    kind: Literal["audit"] = "audit"
    version: str
    settings: Spec
    policy: Policy | None
    confidence: float
    verdict: Verdict | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    people: People
    counts: tuple[Counts, ...]
    rates: tuple[Rate, ...]
    gaps: tuple[Gap, ...]
    impact: tuple[Impact, ...]
    scores: tuple[ScoreSummary, ...]
    score_gaps: tuple[ScoreGap, ...]
    conditional: tuple[Conditional, ...]
    tradeoffs: tuple[Tradeoff, ...]
    baseline: Baseline | None
    hiring: Hiring | None
    tally: TallyField

    @field_serializer("policy")
    def _as_written(self, policy: Policy | None) -> dict[str, Any] | None:
        return None if policy is None else policy.to_dict()
