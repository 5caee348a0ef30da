"""From a tally to the audit document. Nothing here reads the data."""

from collections.abc import Iterator

from fourfold.auditing.figures import disparities
from fourfold.auditing.figures.compared import Compared, compare_all
from fourfold.auditing.figures.conflicts import tradeoffs_of
from fourfold.auditing.figures.notices import notes_on, warnings_on
from fourfold.auditing.figures.scoring import score_gaps_of, scores_of
from fourfold.auditing.figures.second_decision import baseline_of
from fourfold.auditing.figures.stratified import conditional_of
from fourfold.auditing.judging import judge
from fourfold.policy import Policy
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.document import AuditDocument
from fourfold.records.figures import Hiring, HiringRow
from fourfold.spec import Spec
from fourfold.stats.proportions import critical_value
from fourfold.tally import Flags, Tally
from fourfold.version import __version__

DEFAULT_CONFIDENCE = 0.95


def assemble(
    spec: Spec,
    tally: Tally,
    policy: Policy | None,
    diagnosis: Diagnosis,
    hiring: Hiring | None = None,
) -> AuditDocument:
    """Compute every figure. With `hiring`, its rows are filled in and impact follows the law."""
    verdict = judge(spec, tally, policy) if policy and policy.check else None
    confidence = DEFAULT_CONFIDENCE if policy is None else policy.confidence
    z, everything = critical_value(confidence), compare_all(tally, spec)
    scores = tuple(row for c in everything for row in scores_of(c, z))
    conditional = tuple(row for c in everything for row in conditional_of(c, confidence))
    included = [None if hiring is None else _included(c, hiring) for c in everything]
    if hiring is not None:
        rows = (row for c in everything[1:] for row in _hiring_rows(c, hiring, z))
        hiring = hiring.model_copy(update={"rows": tuple(rows)})
    return AuditDocument(
        version=__version__,
        settings=spec,
        policy=policy,
        confidence=confidence,
        verdict=verdict,
        warnings=tuple(warnings_on(everything, spec, scores, conditional, confidence)),
        notes=tuple(notes_on(everything, spec)),
        people=disparities.people_of(tally),
        counts=tuple(row for c in everything for row in disparities.counts_of(c)),
        rates=tuple(row for c in everything for row in disparities.rates_of(c, z)),
        gaps=tuple(row for c in everything for row in disparities.gaps_of(c, z)),
        impact=tuple(
            row
            for c, among in zip(everything, included, strict=True)
            for row in disparities.impact_of(c, spec.adverse, z, among)
        ),
        scores=scores,
        score_gaps=tuple(row for c in everything for row in score_gaps_of(c, z)),
        conditional=conditional,
        tradeoffs=tuple(row for c in everything for row in tradeoffs_of(c, confidence)),
        baseline=baseline_of(everything, spec.adverse, z),
        hiring=hiring,
        tally=tally,
        **{name: getattr(diagnosis, name) for name in Diagnosis.model_fields},
    )


def _included(compared: Compared, hiring: Hiring) -> Flags:
    tally = compared.slicing.tally
    everyone = tally.people[tally.left_out < 0].sum()
    return compared.sizes >= hiring.exclude_below * float(everyone) * (1 - 1e-12)


def _hiring_rows(compared: Compared, hiring: Hiring, z: float) -> Iterator[HiringRow]:
    slicing, rate = compared.slicing, compared.rates.of("selection_rate")
    selected = slicing.total(slicing.tally.people, "decision")[:, 1]
    (low, high), included = rate.interval(z), _included(compared, hiring)
    for at, group in enumerate(slicing.groups):
        yield HiringRow(
            group=group,
            people=compared.sizes[at],
            selected=selected[at],
            rate=rate.value[at],
            low=low[at],
            high=high[at],
            excluded=not included[at],
        )
