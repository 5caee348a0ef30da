"""How often the ladder recommends a remedy, and how often that remedy breaks the policy in truth.

Each synthetic population is a finite table with a known mass in every row, so a remedy's true
rates are exact sums. Run: python -m simulations.remedies [SEEDS] [SCENARIO ...]
"""

import sys
import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import fourfold as ff
from benchmarks.timing import print_table


def bell(values, mean):
    density = np.exp(-((values - mean) ** 2) / 2)
    return density / density.sum()


def scored(shares, base_rates, shifts):
    """Scores that are normal within group and outcome, 1.6 apart between the outcomes."""
    grid = np.arange(-500, 701) / 100
    parts = [
        pd.DataFrame({"group": name, "outcome": outcome, "score": grid}).assign(
            mass=share * (base if outcome else 1 - base) * bell(grid, 1.6 * outcome + shift)
        )
        for name, share, base, shift in zip("abc", shares, base_rates, shifts, strict=False)
        for outcome in (0, 1)
    ]
    return pd.concat(parts, ignore_index=True)


def with_proxy():
    """`skill` is alike in both groups. `proxy` predicts the outcome only by way of the group."""
    grid = np.arange(-40, 41) / 10
    skill, proxy = (axis.ravel() for axis in np.meshgrid(grid, grid))
    parts = []
    for name, share, side in (("a", 0.6, 1), ("b", 0.4, -1)):
        mass = share * bell(skill, 0) * bell(proxy, side)
        chance = expit(2 * skill + 0.8 * side)
        for outcome in (0, 1):
            columns = {"group": name, "outcome": outcome, "skill": skill, "proxy": proxy}
            weight = share * mass / mass.sum() * (chance if outcome else 1 - chance)
            parts.append(pd.DataFrame({**columns, "mass": weight}))
    return pd.concat(parts, ignore_index=True)


def true_gap(population, chances, definition):
    outcomes = {"demographic_parity": [(0, 1)], "equal_opportunity": [(1,)]}
    gaps = []
    for among in outcomes.get(definition, [(0,), (1,)]):
        mass = population.mass * population.outcome.isin(among)
        rates = (mass * chances).groupby(population.group).sum() / mass.groupby(
            population.group
        ).sum()
        gaps.append(rates.max() - rates.min())
    return max(gaps)


@dataclass(frozen=True)
class Scenario:
    population: pd.DataFrame
    definition: str
    limit: float
    group_aware: bool
    sizes: tuple[int, ...]
    keywords: dict

    def run(self, people, seed):
        """The recommendation, and whether it breaks the policy in the population."""
        rng, population = np.random.default_rng([people, seed]), self.population
        drawn = rng.choice(len(population), people, p=population.mass / population.mass.sum())
        check = {"definition": self.definition, "max_gap": self.limit, "rationale": "Simulated."}
        policy = {"check": [check], "mitigation": {"allow_group_aware": self.group_aware}}
        data = population.iloc[drawn].drop(columns="mass")
        ladder = ff.mitigate(
            data, groups="group", outcome="outcome", policy=policy, seed=seed, **self.keywords
        )
        if ladder.recommendation == "do_not_deploy":
            return ladder, False
        chances = ladder.remedy().probability(population)
        return ladder, true_gap(population, chances, self.definition) > self.limit


def scenarios():
    three = scored((0.6, 0.3, 0.1), (0.5, 0.4, 0.3), (0, -0.4, -0.8))
    two = scored((0.5, 0.5), (0.5, 0.5), (0, -0.5))
    # The hardest case for a certificate: today's threshold breaks the limit by a tenth of a point.
    edge = round(true_gap(two, two.score >= 0.5, "demographic_parity") - 0.001, 4)
    score = {"score": "score"}
    model = {"features": ["skill", "proxy"], "model": LogisticRegression()}
    return {
        "three-groups": Scenario(
            three, "equal_opportunity", 0.05, True, (2_000, 30_000, 300_000), score
        ),
        "on-the-edge": Scenario(
            two,
            "demographic_parity",
            edge,
            True,
            (2_000, 10_000, 50_000),
            score | {"threshold": 0.5},
        ),
        "both-errors": Scenario(two, "equalized_odds", 0.12, True, (2_000, 10_000), score),
        "proxy": Scenario(with_proxy(), "demographic_parity", 0.12, False, (2_000, 10_000), model),
    }


def rows(name, scenario, seeds):
    for people in scenario.sizes:
        runs = []
        for seed in range(seeds):
            ladder, broke = scenario.run(people, seed)
            runs.append(
                (
                    ladder.cause or ladder.recommendation,
                    ladder.cause is None,
                    broke,
                    ladder.document.people_needed,
                )
            )
        answers, recommended, broken, needed = zip(*runs, strict=True)
        needed = [people for people in needed if people]
        yield (
            f"{name}: {scenario.definition} ≤ {scenario.limit:g}",
            f"{people:,}",
            f"{sum(recommended)}/{seeds}",
            f"{sum(broken)}/{seeds}",
            ", ".join(f"{answer} {times}" for answer, times in Counter(answers).most_common()),
            f"{round(np.median(needed), -2):,.0f}" if needed else "",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ff.AuditWarning)
    seeds, every = int(sys.argv[1]) if len(sys.argv) > 1 else 100, scenarios()
    header = ("Scenario", "People", "Recommended", "Breaks the policy", "Answers", "Said to need")
    print_table(
        header, [r for name in sys.argv[2:] or every for r in rows(name, every[name], seeds)]
    )
