"""One check's result: which pair decided it, and what would settle it if none did."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fourfold import wording
from fourfold.definitions import measure_title
from fourfold.policy import Policy
from fourfold.records.verdict import CheckResult, Pair, Result, Shortfall, Side
from fourfold.stats.contests import Standing
from fourfold.stats.measures import Measure
from fourfold.stats.proportions import critical_value
from fourfold.stats.tolerance import Tolerance, size_to_settle
from fourfold.tally import Codes, Flags, Floats, Slicing

# Among very many open pairs, those nearest the limit decide how many people are needed.
_PAIRS_TO_SIZE = 2_000
_CANCELLING = (
    "The gap differs clearly between {}, and in some it is beyond the limit, which an average "
    "would hide. Look at them one by one."
)
_APART = "Too many of these people are in different {}, or in none, to be compared."

Place = tuple[int, int]  # a measure, and a pair


@dataclass(frozen=True)
class Contest:
    """Pairs of groups, and their standing on each of a check's measures."""

    slicing: Slicing
    measures: list[Measure]
    standings: list[Standing]
    first: Codes
    second: Codes
    tolerance: Tolerance

    def each(self, field: Callable[[Standing], np.ndarray]) -> np.ndarray:
        return np.stack([field(standing) for standing in self.standings])


@dataclass(frozen=True)
class _Ruling:
    result: Result
    reason: str
    place: Place | None = None
    needed: tuple[Shortfall, ...] = ()


def rule_on(contest: Contest, number: int, policy: Policy, comparisons: int) -> CheckResult:
    plain, corrected = (
        critical_value(policy.confidence),
        critical_value(policy.confidence, comparisons),
    )
    exempt = contest.slicing.headcount < policy.min_group_size
    ruling = _ruling(contest, ~exempt[contest.first] & ~exempt[contest.second], plain, corrected)
    check, failed = policy.check[number], ruling.result == "fail"
    return CheckResult(
        check=number,
        definition=check.definition,
        metrics=tuple(measure.name for measure in contest.measures),
        attribute=contest.slicing.attributes,
        max_gap=check.max_gap,
        min_ratio=check.min_ratio,
        result=ruling.result,
        reason=ruling.reason,
        pair=ruling.place and _pair(contest, ruling.place, corrected if failed else plain, failed),
        needed=ruling.needed,
        exempt=tuple(contest.slicing.groups[at] for at in np.flatnonzero(exempt)),
    )


def _ruling(contest: Contest, binding: Flags, plain: float, corrected: float) -> _Ruling:
    inside, outside = contest.each(lambda s: s.inside), contest.each(lambda s: s.outside)
    if (outside > 0).any():
        reason = "The interval lies wholly beyond the limit."
        return _Ruling("fail", reason, _largest(outside, outside > 0))
    if not binding.any():
        reason = "Fewer than two groups are left to judge. Add people, or lower `min_group_size`."
        return _Ruling("inconclusive", reason)
    if (undefined := np.isnan(inside) & binding).any():
        return _Ruling("inconclusive", _why_undefined(contest, _largest(undefined, undefined)))
    for blocked, reason in (
        (contest.each(lambda s: s.cancelling) & binding, _CANCELLING),
        (contest.each(lambda s: s.apart) & binding, _APART),
    ):
        if blocked.any():
            place = _largest(-inside, blocked)
            by_score = contest.measures[place[0]].name == "calibration"
            strata = "score bands" if by_score else "strata"
            return _Ruling("inconclusive", reason.format(strata), place)
    if not (unsettled := (inside < 0) & binding).any():
        reason = "Every pair's interval lies within the limit; this pair comes nearest to it."
        return _Ruling("pass", reason, _largest(-inside, binding))
    return _unsettled(contest, unsettled, plain, corrected)


def _largest(values: Floats, among: Flags) -> Place:
    measure, pair = np.unravel_index(np.where(among, values, -np.inf).argmax(), values.shape)
    return int(measure), int(pair)


def _why_undefined(contest: Contest, place: Place) -> str:
    measure, sides = contest.measures[place[0]], (contest.first[place[1]], contest.second[place[1]])
    names = [wording.group_name(contest.slicing.groups[at]) for at in sides]
    for name, at in zip(names, sides, strict=True):
        if reason := measure.undefined.get(at):
            return f"The {measure_title(measure.name)} of {name} is undefined: {reason}."
    return f"{names[0]} and {names[1]} share no stratum or score band, so cannot be compared."


def _unsettled(contest: Contest, unsettled: Flags, plain: float, corrected: float) -> _Ruling:
    """If the rates hold, more people will fail a pair beyond the limit, or else pass them all."""
    excess = contest.each(lambda s: s.excess)
    failing = bool((unsettled & (excess > 1e-12)).any())
    if failing:
        place = _largest(contest.each(lambda s: s.outside), unsettled & (excess > 1e-12))
        unsettled = np.zeros_like(unsettled)
        unsettled[place] = True
    else:
        place = _largest(-contest.each(lambda s: s.inside), unsettled)
    growth = np.ones(len(contest.slicing.groups))
    for at, measure in enumerate(contest.measures):
        pairs = np.flatnonzero(unsettled[at])
        pairs = pairs[np.argsort(-excess[at, pairs], kind="stable")[:_PAIRS_TO_SIZE]]
        if not len(pairs):
            continue
        sides = (contest.first[pairs], contest.second[pairs])
        rates = measure.pair(*sides)
        z = corrected if failing else plain
        size = size_to_settle(contest.tolerance, *rates, z, failing=failing)
        if size is None:
            reason = "No number of people would settle it, because the gap sits on the limit."
            if not (rates[0].value[0] or rates[1].value[0]) and excess[at, pairs[0]] == 0:
                reason = "Both rates are 0, which no ratio or limit of 0 can settle. Use `max_gap`."
            return _Ruling("inconclusive", reason, (at, int(pairs[0])))
        for groups, rate in zip(sides, rates, strict=True):
            np.maximum.at(growth, groups, size / rate.size)
    more = contest.slicing.sizes * (growth - 1)
    needed = tuple(
        Shortfall(group=contest.slicing.groups[at], more_people=math.ceil(more[at]))
        for at in np.argsort(-more, kind="stable")
        if more[at] > 0
    )
    wanted = [f"{wording.about(n.more_people)} in {wording.group_name(n.group)}" for n in needed]
    reason = (
        "The interval spans the limit. If the rates hold, it would take about this many more "
        f"people to {'fail' if failing else 'pass'}: {wording.series(wanted, 4) or 'a few'}."
    )
    return _Ruling("inconclusive", reason, place, needed)


def _pair(contest: Contest, place: Place, z: float, corrected: bool) -> Pair:
    measure, at = contest.measures[place[0]], [place[1]]
    groups = (contest.first[at], contest.second[at])
    ranked = sorted(zip(groups, measure.pair(*groups), strict=True), key=lambda s: s[1].value[0])
    lower, higher = (
        Side(
            group=contest.slicing.groups[group[0]],
            value=rate.value[0],
            numerator=None if measure.hits is None else measure.hits[group[0]],
            denominator=measure.total[group[0]],
        )
        for group, rate in ranked
    )
    estimate, low, high = contest.tolerance.estimate(ranked[0][1], ranked[1][1], z)
    return Pair(
        metric=measure.name,
        lower=lower,
        higher=higher,
        estimate=estimate[0],
        low=low[0],
        high=high[0],
        corrected=corrected,
    )
