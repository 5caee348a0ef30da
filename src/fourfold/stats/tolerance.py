"""A limit on how far two rates may differ, and where an interval stands against it."""

from dataclasses import dataclass

import numpy as np

from fourfold.stats.comparisons import difference_interval, ratio_interval, ratio_score
from fourfold.stats.proportions import Proportion, divide
from fourfold.tally import Floats


@dataclass(frozen=True)
class MaxGap:
    limit: float

    def margins(self, a: Proportion, b: Proportion, z: float) -> tuple[Floats, Floats]:
        """How far the interval lies inside the limit, and outside it. Negative if it does not."""
        low, high = difference_interval(a, b, z)
        return self.limit - np.maximum(-low, high), np.maximum(low, -high) - self.limit

    def allowed(self, a: Proportion, b: Proportion) -> Floats:
        """The largest difference that the limit allows these rates."""
        return np.full_like(a.value, self.limit)

    def estimate(self, lower: Proportion, higher: Proportion, z: float) -> tuple[Floats, ...]:
        return higher.value - lower.value, *difference_interval(higher, lower, z)


@dataclass(frozen=True)
class MinRatio:
    limit: float

    def margins(self, a: Proportion, b: Proportion, z: float) -> tuple[Floats, Floats]:
        """As for a gap. The score test at the limit says where the score interval lies."""
        worst, best = [], []
        for one, other in ((a, b), (b, a)):
            low = high = ratio_score(one, other, self.limit)
            if one.extremes or other.extremes:
                low = np.minimum(low, ratio_score(one.lowered, other.raised, self.limit))
                high = np.maximum(high, ratio_score(one.raised, other.lowered, self.limit))
            worst.append(low)
            best.append(high)
        return np.minimum(worst[0], worst[1]) - z, -np.minimum(best[0], best[1]) - z

    def allowed(self, a: Proportion, b: Proportion) -> Floats:
        return np.asarray((1 - self.limit) * np.maximum(a.value, b.value))

    def estimate(self, lower: Proportion, higher: Proportion, z: float) -> tuple[Floats, ...]:
        return divide(lower.value, higher.value), *ratio_interval(lower, higher, z)


Tolerance = MaxGap | MinRatio

# Settling a comparison with more people than this is not a real prospect.
MOST_PEOPLE = 1e8


def excess(tolerance: Tolerance, a: Proportion, b: Proportion) -> Floats:
    """How far the observed difference lies beyond the limit; negative within it."""
    return np.asarray(np.abs(a.value - b.value) - tolerance.allowed(a, b))


def size_to_settle(
    tolerance: Tolerance, a: Proportion, b: Proportion, z: float, *, failing: bool
) -> float | None:
    """The least size to raise every group to, so that all these pairs pass, or all fail.

    Rates are taken to stay as observed. None if no size would do.
    """
    sizes = np.geomspace(2, MOST_PEOPLE, 32)
    for _ in range(2):
        margins = tolerance.margins(_at_least(a, sizes[:, None]), _at_least(b, sizes[:, None]), z)
        settled = np.all(margins[failing] > 0, axis=1)
        if not settled[-1]:
            return None
        first = int(settled.argmax())
        enough = float(sizes[first])
        sizes = np.linspace(sizes[max(first - 1, 0)], enough, 32)
    return enough


def _at_least(rate: Proportion, size: Floats) -> Proportion:
    growth = np.maximum(size / rate.size, 1)

    def grown(extreme: Proportion) -> Proportion:
        """One more heavy person matters less as the group grows."""
        value = rate.value + (extreme.value - rate.value) / growth
        return Proportion(value, extreme.size * growth)

    extremes = rate.extremes and (grown(rate.lowered), grown(rate.raised))
    return Proportion(rate.value, rate.size * growth, extremes)
