"""Two rates compared: their difference, their ratio, and whether they differ."""

import math

import numpy as np

from fourfold.stats.proportions import Proportion, divide
from fourfold.tally import Floats

# Below this expected count in any cell, the p-value is Fisher's exact one.
EXACT_BELOW = 10

_erfc = np.vectorize(math.erfc, otypes=[np.float64])


def normal_p_value(statistic: Floats) -> Floats:
    """The two-sided tail of the standard normal."""
    with np.errstate(invalid="ignore"):
        return np.asarray(_erfc(np.abs(statistic) / math.sqrt(2)))


def difference_interval(a: Proportion, b: Proportion, z: float) -> tuple[Floats, Floats]:
    """Newcombe's hybrid score interval for a − b (1998, method 10)."""
    (a_low, a_high), (b_low, b_high) = a.interval(z), b.interval(z)
    difference = a.value - b.value
    return (
        difference - np.hypot(a.value - a_low, b_high - b.value),
        difference + np.hypot(a_high - a.value, b.value - b_low),
    )


def ratio_score(a: Proportion, b: Proportion, ratio: Floats | float) -> Floats:
    """Koopman's score statistic (1984) for a / b = ratio: positive if a / b is above it."""
    hits_a, hits_b = a.value * a.size, b.value * b.size
    linear = ratio * (a.size + hits_b) + hits_a + b.size
    root = np.sqrt(np.maximum(linear**2 - 4 * ratio * (a.size + b.size) * (hits_a + hits_b), 0))
    fitted_b = 2 * (hits_a + hits_b) / (linear + root)
    fitted_a = ratio * fitted_b
    variance = fitted_a * (1 - fitted_a) / a.size + ratio**2 * fitted_b * (1 - fitted_b) / b.size
    return np.asarray((a.value - ratio * b.value) / np.sqrt(np.maximum(variance, 1e-300)))


def ratio_interval(a: Proportion, b: Proportion, z: float) -> tuple[Floats, Floats]:
    """Koopman's score interval for a / b, by bisection. It has no upper bound if b is 0."""
    shape = np.broadcast_shapes(a.value.shape, b.value.shape)
    targets = np.array([z, -z]).reshape(2, *[1] * len(shape))
    # For few ratios the cost is in the calls, so each round takes four halvings at once.
    halvings = 4 if math.prod(shape) <= 200 else 1
    probes = np.arange(1, 2**halvings).reshape(-1, 1, *[1] * len(shape))
    log_ratio, step = np.full((2, *shape), -32.0), 64.0
    for _ in range(40 // halvings):
        step /= 2**halvings
        scores = ratio_score(a, b, np.exp(log_ratio + step * probes))
        log_ratio += step * (scores > targets).sum(axis=0)
    low = np.where(a.value == 0, 0, np.exp(log_ratio[0]))
    high = np.where(b.value == 0, np.inf, np.exp(log_ratio[1]))
    if a.extremes or b.extremes:
        low = np.minimum(low, ratio_interval(a.lowered, b.raised, z)[0])
        high = np.maximum(high, ratio_interval(a.raised, b.lowered, z)[1])
    undefined = np.isnan(a.value + b.value)
    return np.where(undefined, np.nan, low), np.where(undefined, np.nan, high)


def p_value(a: Proportion, b: Proportion) -> Floats:
    """Test a = b: Pearson's chi-square, or Fisher's exact test where counts are small."""
    hits_a, size_a, hits_b, size_b = np.broadcast_arrays(
        *np.atleast_1d(a.value * a.size, a.size, b.value * b.size, b.size)
    )
    pooled = (hits_a + hits_b) / (size_a + size_b)
    error = np.sqrt(pooled * (1 - pooled) * (1 / size_a + 1 / size_b))
    values = normal_p_value(divide(a.value - b.value, error))
    small = np.minimum(size_a, size_b) * np.minimum(pooled, 1 - pooled) < EXACT_BELOW
    for at in zip(*np.nonzero(small), strict=True):
        cells = (hits_a[at], size_a[at] - hits_a[at], hits_b[at], size_b[at] - hits_b[at])
        values[at] = _fisher(*(round(cell) for cell in cells))
    return values.reshape(np.broadcast_shapes(a.value.shape, b.value.shape))


def _fisher(hits_a: int, misses_a: int, hits_b: int, misses_b: int) -> float:
    size_a, size_b, hits = hits_a + misses_a, hits_b + misses_b, hits_a + hits_b
    possible = np.arange(max(0, hits - size_b), min(size_a, hits) + 1, dtype=np.float64)
    k = possible[:-1]
    steps = np.log((size_a - k) * (hits - k) / ((k + 1) * (size_b - hits + k + 1)))
    log_chance = np.concatenate([[0.0], np.cumsum(steps)])
    chance = np.exp(log_chance - log_chance.max())
    as_extreme = chance <= chance[hits_a - int(possible[0])] * (1 + 1e-7)
    return float(chance[as_extreme].sum() / chance.sum())


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment (1979) along the first axis. NaN is no test."""
    order = np.argsort(p_values, axis=0, kind="stable")
    ranked = np.take_along_axis(p_values, order, axis=0)
    tested = ~np.isnan(ranked)
    remaining = tested.sum(axis=0) - np.cumsum(tested, axis=0) + 1
    adjusted = np.empty_like(p_values)
    stepped = np.minimum(np.maximum.accumulate(ranked * remaining, axis=0), 1)
    np.put_along_axis(adjusted, order, stepped, axis=0)
    return adjusted
