"""A rate with the evidence behind it, and its interval."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.tally import Flags, Floats, Sums

# With fewer people than this on one side of a weighted rate, its variance cannot be trusted.
THIN_SIDE = 5


def critical_value(confidence: float, comparisons: float = 1) -> float:
    """The normal quantile for a two-sided interval, with Bonferroni's correction."""
    return -NormalDist().inv_cdf((1 - confidence) / 2 / max(comparisons, 1))


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, giving NaN wherever the denominator is 0."""
    below = np.asarray(denominator, dtype=np.float64)
    return np.asarray(numerator / np.where(below == 0, np.nan, below), dtype=np.float64)


@dataclass(frozen=True)
class Proportion:
    """An array of rates. An undefined rate is NaN, and so is all that follows from it.

    `size` is the effective sample size. A weighted rate also has `extremes`: itself with one more
    heavy person among its misses, and among its hits, wherever that side is thin. Intervals reach
    down from the first and up from the second.
    """

    value: Floats
    size: Floats
    extremes: "tuple[Proportion, Proportion] | None" = None

    @classmethod
    def plain(cls, value: ArrayLike, size: ArrayLike) -> "Proportion":
        rate = np.asarray(value, dtype=np.float64)
        return cls(rate, np.where(np.isnan(rate), np.nan, size))

    @classmethod
    def of(cls, hits: Sums, misses: Sums, largest_weight: float | None) -> "Proportion":
        """Hits over hits and misses.

        With weights, the size comes from the rate's linearised variance (Korn and Graubard
        1998), capped at the number of people.
        """
        total, people = hits.weight + misses.weight, hits.people + misses.people
        if largest_weight is None:
            return cls.plain(divide(hits.weight, total), people)

        def weighted(yes: Sums, no: Sums) -> Proportion:
            value = divide(yes.weight, yes.weight + no.weight)
            spread = (1 - value) ** 2 * yes.weight_squared + value**2 * no.weight_squared
            return cls.plain(value, np.fmin(divide(yes.weight * no.weight, spread), people))

        def with_one_more(side: Sums) -> Sums:
            # Wilson's interval already allows for one more person of average weight.
            more = np.maximum(largest_weight - divide(total, people), 0) * (side.people < THIN_SIDE)
            return Sums(side.people, side.weight + more, side.weight_squared + more**2)

        extremes = weighted(hits, with_one_more(misses)), weighted(with_one_more(hits), misses)
        return replace(weighted(hits, misses), extremes=extremes)

    @property
    def lowered(self) -> "Proportion":
        return self if self.extremes is None else self.extremes[0]

    @property
    def raised(self) -> "Proportion":
        return self if self.extremes is None else self.extremes[1]

    def map(self, function: Callable[[Floats], Floats]) -> "Proportion":
        """Select, mask or reshape every array alike."""
        extremes = self.extremes and (self.lowered.map(function), self.raised.map(function))
        return Proportion(function(self.value), function(self.size), extremes)

    def __getitem__(self, index: Any) -> "Proportion":
        return self.map(lambda values: values[index])

    def without(self, undefined: Flags) -> "Proportion":
        return self.map(lambda values: np.where(undefined, np.nan, values))

    def as_unsure_as(self, other: "Proportion") -> "Proportion":
        """This rate, with extremes as far from it as the other's are from the other."""

        def moved(extreme: Proportion) -> Proportion:
            value = np.clip(self.value + extreme.value - other.value, 0, 1)
            return Proportion(value, self.size * extreme.size / other.size)

        return replace(
            self, extremes=other.extremes and (moved(other.lowered), moved(other.raised))
        )

    def complement(self) -> "Proportion":
        extremes = self.extremes and (self.raised.complement(), self.lowered.complement())
        return Proportion(1 - self.value, self.size, extremes)

    def interval(self, z: float) -> tuple[Floats, Floats]:
        """Wilson's score interval (1927)."""
        shrink = z * z / self.size
        centre = (self.value + shrink / 2) / (1 + shrink)
        half = np.sqrt(shrink * self.value * (1 - self.value) + shrink**2 / 4) / (1 + shrink)
        low, high = np.clip(centre - half, 0, self.value), np.clip(centre + half, self.value, 1)
        if self.extremes is None:
            return low, high
        return (
            np.minimum(low, self.lowered.interval(z)[0]),
            np.maximum(high, self.raised.interval(z)[1]),
        )
