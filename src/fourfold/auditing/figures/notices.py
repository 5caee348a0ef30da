"""Notes on what an audit skipped, and warnings where its figures may mislead."""

from collections.abc import Iterator, Sequence

from fourfold import wording
from fourfold.auditing.figures.compared import Compared
from fourfold.definitions import BLANK, METRICS
from fourfold.labels import key_of, number_in
from fourfold.records.figures import Conditional
from fourfold.records.scores import ScoreSummary
from fourfold.spec import Spec
from fourfold.stats.comparisons import difference_interval
from fourfold.stats.proportions import Proportion, critical_value, divide
from fourfold.tally import Tally


def notes_on(everything: list[Compared], spec: Spec) -> Iterator[str]:
    tally = everything[0].slicing.tally
    yield from tally.notes
    if "outcome" not in tally.axes:
        yield "No `outcome` is named, so base rates, error rates and calibration are skipped."
    if "decision" not in tally.axes:
        yield (
            "There is no `threshold` or `top`, so the score is audited alone."
            if spec.score
            else "There is no `decision` or `score`, so only the data is audited."
        )
    for attribute, levels in tally.levels.items():
        if len(levels) > 20 and all(number_in(level) is not None for level in levels):
            yield f"Column {attribute!r} makes {len(levels)} groups; `bands` would make fewer."
    if len(spec.groups) > 1:
        alone = {
            k: v for c in everything[1 : 1 + len(spec.groups)] for k, v in _reference(c).items()
        }
        if everything[-1].slicing.attributes != spec.groups:
            yield "Nobody is known on every attribute, so there is no crossing."
        elif (used := _reference(everything[-1])) != alone:
            yield (
                f"Nobody is {wording.group_name(alone)}, so the crossing's reference is its "
                f"largest group, {wording.group_name(used)}."
            )


def _reference(compared: Compared) -> dict[str, str]:
    return compared.slicing.groups[compared.reference]


def warnings_on(
    everything: list[Compared],
    spec: Spec,
    scores: Sequence[ScoreSummary],
    conditional: Sequence[Conditional],
    confidence: float,
) -> Iterator[str]:
    everyone = everything[0]
    yield from everyone.slicing.tally.warnings
    yield from _one_sided(everyone, spec)
    yield from _turned_round(everyone, spec, scores, critical_value(confidence))
    yield from _uneven_outcomes(everyone)
    yield from _many_left_out(everything)
    yield from _coarse_bins(everyone.slicing.tally, spec)
    yield from _placeholders(everyone.slicing.tally)
    reversed_gaps = [
        f"the {METRICS[row.metric].title} of {wording.group_name(row.group)} against "
        f"{wording.group_name(row.reference)}"
        for row in conditional
        if row.reverses and row.metric not in ("tnr", "fnr")
    ]
    if reversed_gaps:
        yield (
            f"The pooled gap and the gap within {wording.series(spec.within)} differ in direction "
            f"(Simpson's paradox) for {wording.series(reversed_gaps, 3)}. Which one matters "
            "depends on whether those strata are a legitimate ground for the decision."
        )


def _one_sided(everyone: Compared, spec: Spec) -> Iterator[str]:
    if "selection_rate" not in everyone.rates.metrics:
        return
    rate = everyone.rates.of("selection_rate").value[0]
    if rate in (0, 1):
        scale, advice = everyone.slicing.tally.scale, ""
        if spec.top is not None:
            advice = "`top` is rounded down, and leaves out a tie that would overflow it."
        elif spec.threshold is not None and scale is not None:
            advice = f"The scores run from {scale.lowest:g} to {scale.highest:g}."
        who = "Everybody" if rate else "Nobody"
        yield f"{who} is selected, so the decisions cannot differ between groups. {advice}".strip()


def _turned_round(
    everyone: Compared, spec: Spec, scores: Sequence[ScoreSummary], z: float
) -> Iterator[str]:
    rates, turned = everyone.rates, None
    if "tpr" in rates.metrics and difference_interval(rates.of("tpr"), rates.of("fpr"), z)[1] < 0:
        turned = spec.decision or spec.selected_count or spec.score
    elif scores and (scores[0].auc_high or 1) < 0.5:
        turned = spec.score
    if turned is not None:
        other = everyone.slicing.tally.answers["outcome"][0][0]
        fix = "`selected`"
        if turned == spec.score:
            fix = f"the score with `lower_selects` {'off' if spec.lower_selects else 'on'}"
        yield (
            f"{turned!r} runs against {spec.outcome!r}: the people it selects are less likely to "
            "have the positive outcome, so the two may be turned round. If selecting is correct "
            f"when {spec.outcome} is {other}, set positive={other!r} (--positive); or turn round "
            f"{'the decision with ' * (turned != spec.score)}{fix}."
        )


def _uneven_outcomes(everyone: Compared) -> Iterator[str]:
    slicing = everyone.slicing
    if "tpr" not in everyone.rates.metrics:
        return
    people = slicing.total(slicing.tally.people, "decision", "outcome")[0, :BLANK]
    size = people.sum(axis=1)
    known = Proportion.plain(divide(size - people[:, BLANK], size), size)
    low, high = difference_interval(known[1], known[0], critical_value(0.95))
    shares = (
        f"Outcomes are known for {wording.percent(known.value[1])} of the people selected and "
        f"{wording.percent(known.value[0])} of the rest"
    )
    if everyone.rates.hidden.any():
        yield f"{shares}, so the rates that need both sides, such as TPR and FPR, are undefined."
    elif max(low, -high) > 0.02:
        yield f"{shares}. Base rates and error rates count only those, and so are skewed."


def _many_left_out(everything: list[Compared]) -> Iterator[str]:
    depleted = [
        f"{wording.percent(1 - used / everybody)} of {wording.group_name(group)}"
        for c in everything
        if len(c.slicing.attributes) == 1
        for group, used, everybody in zip(
            c.slicing.groups, c.sizes, c.slicing.headcount, strict=True
        )
        if used < 0.8 * everybody
    ]
    if depleted:
        yield (
            f"Many people are left out: {wording.series(depleted, 4)}. The figures, and any "
            "verdict, describe only the rest."
        )


def _coarse_bins(tally: Tally, spec: Spec) -> Iterator[str]:
    if spec.score_step is not None and spec.outcome is not None and tally.size("score") < 10:
        yield (
            f"`score_step` leaves only {tally.size('score')} bins, which blurs the AUC, "
            "calibration and balance. Give a smaller step, unless the score has no other values."
        )


def _placeholders(tally: Tally) -> Iterator[str]:
    for attribute, levels in tally.levels.items():
        if marks := [level for level in levels if key_of(level) in ("?", "-", "nan", "null")]:
            yield (
                f"In column {attribute!r}, {marks[0]!r} is counted as a group. If it means not "
                "known, name it in `unknown`."
            )
