"""A policy's verdict on a tally.

Fail if some pair's interval, corrected for every comparison in the policy, lies wholly outside
the limit. Pass if every pair's plain interval lies inside it: all must hold at once, so that
needs no correction (Berger 1982). Anything else is inconclusive.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fourfold.auditing.ruling import Contest, rule_on
from fourfold.definitions import METRICS
from fourfold.errors import InputError, listing, suggestion
from fourfold.labels import key_of
from fourfold.policy import Check, Policy
from fourfold.records.verdict import Result, Verdict
from fourfold.spec import Spec, report_of
from fourfold.stats.contests import stand
from fourfold.stats.measures import Measure, balance_measure, calibration_measure, rate_measure
from fourfold.stats.rates import reference_index
from fourfold.stats.tolerance import MaxGap, MinRatio, Tolerance
from fourfold.tally import Codes, Slicing, Tally

_SUPPLIED_BY = {
    "decision": "`decision`, or `score` with `threshold` or `top`",
    "outcome": "`outcome`",
    "score": "`score`",
}


@dataclass(frozen=True)
class _Question:
    """One check on one attribute or crossing."""

    number: int
    slicing: Slicing
    measures: list[Measure]
    first: Codes
    second: Codes

    @property
    def comparisons(self) -> int:
        """Pairs with an undefined side cannot fail, so they need no share of the error rate."""
        total = 0
        for measure in self.measures:
            defined = ~np.all(np.isnan(measure.rate.value), axis=1)
            total += int((defined[self.first] & defined[self.second]).sum())
        return total


def judge(spec: Spec, tally: Tally, policy: Policy) -> Verdict:
    if mistakes := list(_unmet_needs(spec, tally, policy)):
        raise InputError(report_of(mistakes, "The policy"))
    questions = [
        _question(number, check, tally.slice(attributes), spec)
        for number, check in enumerate(policy.check)
        for attributes in attributes_of(check, spec)
    ]
    comparisons = sum(question.comparisons for question in questions)
    checks = []
    for q in questions:
        check = policy.check[q.number]
        tolerance = tolerance_of(check)
        standings = [
            stand(measure, q.first, q.second, tolerance, policy.confidence, comparisons)
            for measure in q.measures
        ]
        contest = Contest(q.slicing, q.measures, standings, q.first, q.second, tolerance)
        checks.append(rule_on(contest, q.number, policy, comparisons))
    ranked: tuple[Result, ...] = ("fail", "inconclusive", "pass")
    exempt = {tuple(group.items()): group for check in checks for group in check.exempt}
    return Verdict(
        result=next(result for result in ranked if any(c.result == result for c in checks)),
        checks=tuple(checks),
        exempt=tuple(exempt.values()),
        comparisons=comparisons,
    )


def tolerance_of(check: Check) -> Tolerance:
    return MaxGap(check.max_gap or 0.0) if check.min_ratio is None else MinRatio(check.min_ratio)


def attributes_of(check: Check, spec: Spec) -> list[tuple[str, ...]]:
    """The attributes or the crossing that a check covers, spelt and ordered as in `groups`."""
    if not check.attribute:
        return [(attribute,) for attribute in spec.groups]
    named = set(map(key_of, check.attribute))
    return [tuple(attribute for attribute in spec.groups if key_of(attribute) in named)]


def _question(number: int, check: Check, slicing: Slicing, spec: Spec) -> _Question:
    if check.definition == "calibration":
        measures = [calibration_measure(slicing)]
    elif check.definition == "balance":
        measures = [balance_measure(slicing, outcome) for outcome in (1, 0)]
    else:
        measures = [rate_measure(slicing, metric) for metric in check.metrics(spec.adverse)]
    groups = len(slicing.groups)
    first, second = np.triu_indices(groups, k=1)
    if check.against == "reference" and groups:
        reference = reference_index(slicing, spec)
        first, second = np.delete(np.arange(groups), reference), np.full(groups - 1, reference)
    return _Question(number, slicing, measures, first, second)


def _unmet_needs(spec: Spec, tally: Tally, policy: Policy) -> Iterator[str]:
    for number, check in enumerate(policy.check, start=1):
        for attribute in check.attribute:
            if key_of(attribute) not in map(key_of, spec.groups):
                yield (
                    f"check[{number}].attribute: {attribute!r} is not among the audit's groups, "
                    f"{listing(spec.groups)}.{suggestion(attribute, spec.groups) or ' Add it.'}"
                )
        metrics = [METRICS[name] for name in check.metrics(spec.adverse)]
        needs = {
            "decision": any(metric.needs_decision for metric in metrics),
            "outcome": not metrics or any(metric.needs_outcome for metric in metrics),
            "score": not metrics,
        }
        for axis, needed in needs.items():
            if needed and axis not in tally.axes:
                yield (
                    f"check[{number}]: {check.definition or check.metric} needs "
                    f"{_SUPPLIED_BY[axis]}, which this audit lacks. Name that column."
                )
