"""`fit_thresholds` on a million synthetic scores, against a stable NumPy argsort of them.

Run: python -m benchmarks.thresholds
"""

from functools import partial

import numpy as np
import pandas as pd

import fourfold as ff
from benchmarks.timing import best_of, print_table

ROWS = 1_000_000


def scores_in(groups):
    rng = np.random.default_rng(0)
    group = rng.integers(groups, size=ROWS)
    place = group / groups
    outcome = rng.random(ROWS) < 0.3 + 0.2 * place
    score = rng.normal(outcome * (1.4 + 0.2 * place) + 0.6 * place)
    return pd.DataFrame({"group": group, "score": score, "outcome": outcome})


def measure(groups):
    data = scores_in(groups)
    fit = partial(
        ff.fit_thresholds,
        data,
        groups="group",
        score="score",
        outcome="outcome",
        definition="equalized_odds",
        max_gap=0.05,
    )
    times = best_of(
        5,
        argsort=partial(np.argsort, data["score"].to_numpy(), kind="stable"),
        randomized=partial(fit, randomize=True),
        deterministic=fit,
        with_frontier=lambda: fit().frontier,
    )
    unit = times.pop("argsort")
    return groups, f"{unit:.3f} s", *(f"{t:.2f} s, {t / unit:.1f}×" for t in times.values())


if __name__ == "__main__":
    header = ("Groups", "Argsort", "Randomized", "Deterministic", "Deterministic, with frontier")
    print_table(header, [measure(10), measure(50)])
