"""Cells that are a table's own totals, and so not people."""

import re

import numpy as np
import pandas as pd

from fourfold.labels import key_of
from fourfold.sources.answers import Distinct
from fourfold.tally import Flags, Floats

_TOTAL = re.compile(r"(?:(.*) )?(?:grand |sub ?-?)?totals?(?: (.*?))?:?")
# These may be a real group's name, so they are totals only if they equal the sum of the others.
_PERHAPS_TOTAL = frozenset({"all", "overall", "everyone", "sum", "both"})


def totals_among(cells: pd.DataFrame, groups: list[Distinct], counted: bool) -> Flags:
    people = cells["people"].to_numpy()
    found = np.zeros(len(cells), dtype=bool)
    for group in groups:
        found |= says_total(group)
    if not counted:
        return found
    nameless = np.ones(len(cells), dtype=bool)
    for group in groups:
        named = group.codes(dict.fromkeys(_PERHAPS_TOTAL, 0)) == 0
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
    return group.codes({name: 0 for name in known if _is_total(name, known)}) >= 0


def _is_total(name: str, known: set[str]) -> bool:
    match = _TOTAL.fullmatch(name)
    words = [] if match is None else [part for part in match.groups() if part]
    return match is not None and all(word in known or word in ("grand", "sub") for word in words)


def _is_half(people: Floats, part: Flags, whole: Flags) -> bool:
    return bool(np.isclose(2 * people[part].sum(), people[whole].sum(), rtol=1e-9))
