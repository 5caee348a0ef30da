"""A rate with the evidence behind it, and its interval."""

from dataclasses import dataclass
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

    `size` is the effective sample size. Every interval covers `floor` to `ceiling`, which differ
    from `value` only for a weighted rate with a thin side.
    """

    value: Floats
    size: Floats
    floor: Floats
    ceiling: Floats

    @classmethod
    def plain(cls, value: ArrayLike, size: ArrayLike) -> "Proportion":
        rate = np.asarray(value, dtype=np.float64)
        return cls(rate, np.where(np.isnan(rate), np.nan, size), rate, rate)

    @classmethod
    def of(cls, hits: Sums, misses: Sums, largest_weight: float | None) -> "Proportion":
        """Hits over hits and misses.

        With weights, the size comes from the rate's linearised variance (Korn and Graubard
        1998), capped at the number of people.
        """
        total, people = hits.weight + misses.weight, hits.people + misses.people
        value = divide(hits.weight, total)
        if largest_weight is None:
            return cls.plain(value, people)
        spread = (1 - value) ** 2 * hits.weight_squared + value**2 * misses.weight_squared
        size = np.fmin(divide(hits.weight * misses.weight, spread), people)
        with_one_more = total + largest_weight
        return cls(
            value,
            np.where(np.isnan(value), np.nan, size),
            np.minimum(value, np.where(misses.people < THIN_SIDE, hits.weight / with_one_more, 1)),
            np.maximum(
                value, np.where(hits.people < THIN_SIDE, 1 - misses.weight / with_one_more, 0)
            ),
        )

    def __getitem__(self, index: Any) -> "Proportion":
        return Proportion(
            self.value[index], self.size[index], self.floor[index], self.ceiling[index]
        )

    def without(self, undefined: Flags) -> "Proportion":
        parts = (self.value, self.size, self.floor, self.ceiling)
        return Proportion(*(np.where(undefined, np.nan, part) for part in parts))

    def complement(self) -> "Proportion":
        return Proportion(1 - self.value, self.size, 1 - self.ceiling, 1 - self.floor)

    def interval(self, z: float) -> tuple[Floats, Floats]:
        """Wilson's score interval (1927)."""
        shrink = z * z / self.size
        centre = (self.value + shrink / 2) / (1 + shrink)
        half = np.sqrt(shrink * self.value * (1 - self.value) + shrink**2 / 4) / (1 + shrink)
        return (
            np.clip(np.minimum(centre - half, self.floor), 0, 1),
            np.clip(np.maximum(centre + half, self.ceiling), 0, 1),
        )
