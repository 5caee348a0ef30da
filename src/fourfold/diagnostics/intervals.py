"""The rule that every check shares: an interval that lies beyond the smallest effect."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.records.diagnosis import Estimate
from fourfold.stats.proportions import Proportion, critical_value, divide
from fourfold.tally import Flags, Floats, Sums

CONFIDENCE = 0.95
PLAIN_Z = critical_value(CONFIDENCE)
SMALLEST_GAP = 0.02
# For a rare event, 2 points would be a large effect, so this share of its rate is enough.
SMALLEST_SHARE_OF_RATE = 0.2


def corrected(comparisons: float) -> float:
    return critical_value(CONFIDENCE, comparisons)


def smallest_gap(rate: ArrayLike) -> Floats:
    """The smallest difference from `rate` that matters."""
    rarer = np.minimum(rate, np.subtract(1, rate))
    return np.asarray(np.clip(SMALLEST_SHARE_OF_RATE * rarer, SMALLEST_GAP / 20, SMALLEST_GAP))


@dataclass(frozen=True)
class Span:
    """An array of estimates with their intervals."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def around(cls, value: ArrayLike, margin: Floats | float) -> "Span":
        centre = np.asarray(value, dtype=np.float64)
        return cls(centre, centre - margin, centre + margin)

    @classmethod
    def wilson(cls, rate: Proportion) -> "Span":
        """A plain interval, for a figure on which no finding rests."""
        return cls(rate.value, *rate.interval(PLAIN_Z))

    @classmethod
    def guarded(cls, rate: Proportion, z: float) -> "Span":
        """The wider of Wilson's and the likelihood-ratio interval, at each end.

        Far out in the tails, where a correction for many comparisons puts it, Wilson's interval
        excludes small rates too readily: two events in two people would be a finding.
        """
        low, high = rate.interval(z)
        share = np.clip(np.stack([rate.value, 1 - rate.value]), 1e-12, 1 - 1e-12)
        limit = np.clip(np.stack([low, 1 - high]), 1e-13, share * (1 - 1e-9))
        target = z * z / (2 * rate.size) - share * np.log(share) - (1 - share) * np.log1p(-share)
        odds = np.log(limit / (1 - limit))
        for _ in range(3):  # Newton's steps on a convex function, which err on the wide side
            odds -= (-np.log1p(-limit) - share * odds - target) / (limit - share)
            limit = 1 / (1 + np.exp(np.minimum(-odds, 700)))
        return cls(rate.value, np.minimum(low, limit[0]), np.maximum(high, 1 - limit[1]))

    def __getitem__(self, index: Any) -> "Span":
        return Span(self.value[index], self.low[index], self.high[index])

    def __sub__(self, other: "Span") -> "Span":
        """The difference of independent estimates, by MOVER (Zou and Donner 2008).

        On two Wilson intervals this is Newcombe's method.
        """
        value = self.value - other.value
        return Span(
            value,
            value - np.hypot(self.value - self.low, other.high - other.value),
            value + np.hypot(self.high - self.value, other.value - other.low),
        )

    def map(self, rising: Any) -> "Span":
        return Span(rising(self.value), rising(self.low), rising(self.high))

    def beyond(self, smallest: Floats | float) -> Flags:
        return np.asarray((self.low > smallest) | (-self.high > smallest))

    def clearness(self) -> Floats:
        """The estimate over its margin on the side of 0: above 1, the interval excludes 0."""
        margin = np.where(self.value > 0, self.value - self.low, self.high - self.value)
        return np.nan_to_num(divide(np.abs(self.value), margin)).round(9)

    def estimate(self) -> Estimate:
        return Estimate(value=float(self.value), low=float(self.low), high=float(self.high))

    def estimates(self) -> list[Estimate]:
        parts = zip(self.value.tolist(), self.low.tolist(), self.high.tolist(), strict=True)
        return [Estimate(value=value, low=low, high=high) for value, low, high in parts]


def shares(parts: Sums, largest_weight: float | None) -> Proportion:
    """Each entry's share of the total along the first axis."""
    rest = parts.map(lambda values: np.maximum(values.sum(axis=0) - values, 0))
    return Proportion.of(parts, rest, largest_weight)


def row_sums(codes: Any, size: int, weight: Floats | None) -> Sums:
    """Add rows up by their code."""
    people = np.bincount(codes, minlength=size).astype(np.float64)
    if weight is None:
        return Sums(people, people, people)
    return Sums(people, *(np.bincount(codes, weight**n, size).astype(np.float64) for n in (1, 2)))


def row_rates(codes: Any, size: int, hit: Flags, weight: Floats | None) -> Proportion:
    """For each code, the share of its rows that are hits. Rows with a code of -1 are ignored."""
    used = codes >= 0
    sums = row_sums((2 * codes + hit)[used], 2 * size, None if weight is None else weight[used])
    largest = None if weight is None else float(weight.max(initial=0))
    return Proportion.of(sums[1::2], sums[::2], largest)
