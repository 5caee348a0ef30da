"""The figures that follow from a tally's decisions and outcomes."""

from typing import Literal

from fourfold.definitions import MetricName
from fourfold.records.base import Count, Figure, Record
from fourfold.tally import Group


class People(Record):
    """Where everybody went. Never weighted."""

    total: Count
    used: Count
    unknown: dict[str, Count]  # by attribute; they still count for the other attributes
    left_out: dict[str, Count]  # by reason; in no figure
    missing: dict[str, Count]  # by keyword, such as "outcome"; in the figures that do without it


class Counts(Record):
    """A group's size and its four counts, which are None without decisions and outcomes."""

    group: Group
    people: Count
    selected: Count | None
    tp: Count | None
    fp: Count | None
    fn: Count | None
    tn: Count | None
    small: bool
    is_reference: bool


class Rate(Record):
    group: Group
    metric: MetricName
    value: Figure
    low: Figure
    high: Figure
    numerator: Count  # weighted
    denominator: Count  # weighted
    people: Count  # in the denominator, never weighted
    undefined: str | None


class Gap(Record):
    """Group minus reference, and group over reference. A ratio with no upper bound has None."""

    group: Group
    reference: Group
    metric: MetricName
    difference: Figure
    low: Figure
    high: Figure
    ratio: Figure
    ratio_low: Figure
    ratio_high: Figure
    p_value: Figure  # adjusted for the number of groups compared with this reference
    undefined: str | None


class Impact(Record):
    """A group's favourable rate over the most favoured group's."""

    group: Group
    reference: Group
    ratio: Figure
    low: Figure
    high: Figure
    p_value: Figure  # adjusted for every pair, since the data chose the reference
    undefined: str | None


class Conditional(Record):
    """A comparison with the reference inside the strata of `within`."""

    group: Group
    reference: Group
    metric: MetricName
    odds_ratio: Figure  # Mantel-Haenszel, group to reference
    low: Figure
    high: Figure
    p_value: Figure
    homogeneity_p_value: Figure
    difference: Figure  # of rates standardised to the pooled strata
    difference_low: Figure
    difference_high: Figure
    reverses: bool  # a clear pooled gap points the other way
    undefined: str | None


class GapChange(Record):
    """The decision's gap minus the baseline's, on the people who have both."""

    group: Group
    reference: Group
    metric: MetricName
    baseline_difference: Figure
    difference: Figure
    change: Figure
    low: Figure
    high: Figure


class Baseline(Record):
    """The same figures for a second decision on the same people."""

    rates: tuple[Rate, ...]
    gaps: tuple[Gap, ...]
    impact: tuple[Impact, ...]
    changes: tuple[GapChange, ...]


class Tradeoff(Record):
    """A group's figures if it had the reference's rates and its own base rate."""

    group: Group
    reference: Group
    ppv_if_error_rates_equal: Figure
    ppv_low: Figure
    ppv_high: Figure
    selection_rate_if_error_rates_equal: Figure
    selection_rate_low: Figure
    selection_rate_high: Figure
    fpr_if_ppv_and_tpr_equal: Figure  # None if no FPR could do it
    fpr_low: Figure
    fpr_high: Figure
    fpr_gap: Figure
    fpr_gap_from_base_rates: Figure
    fpr_if_selection_and_tpr_equal: Figure  # the price of those two; None if no FPR could pay it
    # The smallest `max_gap` that equalized odds can share with each, at the reference's rates.
    least_gap_with_predictive_parity: Figure
    least_gap_with_demographic_parity: Figure
    # The gap in mean score, for positives and for negatives, that calibration would force.
    balance_gap_if_calibrated: Figure
    base_rates: Literal["differ", "close", "unclear", "undefined"]


class HiringRow(Record):
    """One line of a Local Law 144 table."""

    group: Group
    people: Count
    selected: Count  # or, for a score, above the median
    rate: Figure
    low: Figure
    high: Figure
    excluded: bool


class Hiring(Record):
    """The Local Law 144 tables. Their ratios are the document's `impact`."""

    basis: Literal["selection", "scoring"]
    median: Figure
    exclude_below: float
    rows: tuple[HiringRow, ...]
