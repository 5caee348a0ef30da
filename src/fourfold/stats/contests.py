"""Every pair of groups on one measure, each placed against a limit."""

from dataclasses import dataclass

import numpy as np

from fourfold.stats.comparisons import difference_interval
from fourfold.stats.measures import Measure
from fourfold.stats.proportions import critical_value
from fourfold.stats.strata import chi_square_p_value
from fourfold.stats.tolerance import Tolerance, excess
from fourfold.tally import Codes, Flags, Floats

# A pass within strata needs this share of one group's people to have counterparts in the other,
# and this share of both to have a stratum at all.
LEAST_OVERLAP = 0.8
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Standing:
    """One entry for each pair. Margins are NaN where a side is undefined."""

    inside: Floats  # how far the plain interval lies inside the limit
    outside: Floats  # how far the corrected interval lies outside it
    excess: Floats  # how far the estimate lies beyond it
    cancelling: Flags  # the strata clearly disagree, by more than the limit
    apart: Flags  # the two groups share too few strata


def stand(
    measure: Measure,
    first: Codes,
    second: Codes,
    tolerance: Tolerance,
    confidence: float,
    comparisons: int,
) -> Standing:
    """Place each pair of groups `first[i]` and `second[i]`, a bounded number at a time."""
    if len(first) > max(_CELLS_AT_ONCE // len(measure.pooled), 1):
        halves = zip(np.array_split(first, 2), np.array_split(second, 2), strict=True)
        one, other = (vars(stand(measure, *h, tolerance, confidence, comparisons)) for h in halves)
        return Standing(**{name: np.concatenate([one[name], other[name]]) for name in one})
    cancelling = np.zeros(len(first), dtype=bool)
    apart = np.minimum(measure.placed[first], measure.placed[second]) < LEAST_OVERLAP
    if measure.stratified:
        each_a, each_b = measure.rate[first], measure.rate[second]
        both = measure.standardised(first, second)
        a, b, apart = both.a, both.b, apart | (both.overlap < LEAST_OVERLAP)
        z = critical_value(confidence, comparisons * len(measure.pooled))
        low, high = difference_interval(each_a, each_b, z)
        stands_out = ((low > 0) | (high < 0)) & (excess(tolerance, each_a, each_b) > 0)
        p = chi_square_p_value(both.heterogeneity, both.strata - 1)
        matters = stands_out.any(axis=1) | (both.scatter > tolerance.allowed(a, b))
        cancelling = matters & (p < (1 - confidence) / max(comparisons, 1))
    else:
        a, b = measure.pair(first, second)
    return Standing(
        inside=tolerance.margins(a, b, critical_value(confidence))[0],
        outside=tolerance.margins(a, b, critical_value(confidence, comparisons))[1],
        excess=excess(tolerance, a, b),
        cancelling=cancelling,
        apart=apart,
    )
