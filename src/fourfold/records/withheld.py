"""What `min_cell` kept out of a report."""

from fourfold.records.base import Count, Record
from fourfold.tally import Group


class Withheld(Record):
    """It goes on the page, so it holds no small count itself."""

    min_cell: int
    groups: tuple[Group, ...] = ()  # of one attribute, and in no figure of their own
    pooled: tuple[str, ...] = ()  # attributes whose withheld groups count as unknown
    crossed: bool = False  # whether some crossed groups are withheld
    anybody_dropped: bool = False  # from every figure
    dropped: Count | None = None  # how many, unless that is itself under `min_cell`
    details: tuple[str, ...] = ()  # kinds of figure that are withheld for everybody
