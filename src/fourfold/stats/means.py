"""Means of a value that is known by cell, with their standard errors."""

from dataclasses import dataclass

import numpy as np

from fourfold.stats.proportions import divide
from fourfold.tally import Floats, Sums


@dataclass(frozen=True)
class Mean:
    """An array of means. With fewer than two people, the variance is NaN."""

    value: Floats
    variance: Floats  # of the mean
    size: Floats  # Kish's effective number of people

    def interval(self, z: float) -> tuple[Floats, Floats]:
        half = student(z, self.size - 1) * np.sqrt(self.variance)
        return self.value - half, self.value + half


def mean_of(cells: Sums, total: Floats, squares: Floats) -> Mean:
    """The weighted mean over the last axis, with its linearised variance.

    `total` and `squares` are each cell's sum of weight × value and of weight × value².
    """
    weight = cells.weight.sum(axis=-1)
    value = divide(total.sum(axis=-1), weight)
    centre = value[..., None]
    spread = np.maximum(squares - 2 * centre * total + centre**2 * cells.weight, 0)
    spread = np.nan_to_num(spread * divide(cells.weight_squared, cells.weight)).sum(axis=-1)
    size = divide(weight**2, cells.weight_squared.sum(axis=-1))
    unbiased = divide(size, np.where(size > 1 + 1e-9, size - 1, 0))
    return Mean(value, divide(spread, weight**2) * unbiased, size)


def student(z: float, freedom: Floats) -> Floats:
    """Student's t quantile with the same tail as the normal quantile z."""
    from scipy.special import ndtr, stdtrit

    return np.asarray(-stdtrit(np.where(freedom > 0, freedom, np.nan), ndtr(-z)))
