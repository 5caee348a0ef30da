"""Cells that are a table's own totals, and so not people."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fourfold.labels import key_of
from fourfold.sources.answers import Distinct
from fourfold.sources.total_words import is_total, may_mean_everyone, mentions_total, totalled_name
from fourfold.tally import Flags, Floats


def totals_among(cells: pd.DataFrame, groups: list[Distinct], counted: bool) -> Flags:
    people = cells["people"].to_numpy()
    found = np.zeros(len(cells), dtype=bool)
    for group in groups:
        marked = says_total(group)
        if marked.any() and not _is_a_group(cells, group, marked, counted):
            found |= marked
    if not counted:
        return found
    nameless = np.ones(len(cells), dtype=bool)
    for group in groups:
        named = _where(group, may_mean_everyone)
        found |= named & _is_half(people, named & ~found, ~found)
        nameless &= group.codes({"": 0}) == 0
    # A bare sum under a table of counts: one row that says nothing but its numbers.
    for role in ("outcome", "decision"):
        if role in cells and "check_excess_max" not in cells:
            nameless &= Distinct.of(cells[role]).codes({"": 0}) == 0
    if (cells["rows"].to_numpy()[nameless] == 1).all() and nameless.sum() <= 2:
        found |= nameless & _is_half(people, nameless & ~found, ~found)
    return found


def says_total(group: Distinct) -> Flags:
    """Where the value is "Total", "Grand total" or, beside a group "Men", "Men total"."""
    known = {key_of(label) for label in group.labels}
    return _where(
        group, lambda name: is_total(name) or (mentions_total(name) and _sums(name, known))
    )


def _sums(name: str, known: set[str]) -> bool:
    return bool(summed := totalled_name(name)) and summed in known


def _where(group: Distinct, test: Callable[[str], bool]) -> Flags:
    return group.codes({key: 0 for key in map(key_of, group.labels) if test(key)}) >= 0


def _is_a_group(cells: pd.DataFrame, group: Distinct, marked: Flags, counted: bool) -> bool:
    """Whether "Total" is a kind of person here, as it is among degrees of disability."""
    if marked.all() or not _where(group, "total".__eq__)[marked].all():
        return False
    if counted:  # a total is never smaller than one of its parts
        people = cells["people"].to_numpy()
        return bool(people[marked].sum() < np.bincount(group.index, people * ~marked).max())
    # Where a person has an answer, a total has a sum or a blank.
    answers = [cells[role] for role in ("outcome", "decision") if role in cells]
    alike = [said[marked].isin(said[~marked].dropna()).all() for said in answers]
    return bool(cells["rows"].to_numpy()[marked].sum() > 1 and alike and all(alike))


def _is_half(people: Floats, part: Flags, whole: Flags) -> bool:
    return bool(np.isclose(2 * people[part].sum(), people[whole].sum(), rtol=1e-9))
