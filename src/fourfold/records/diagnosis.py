"""What the six checks of where bias enters found."""

from typing import Literal

from fourfold.records.base import Count, Figure, Record

EntryName = Literal["history", "sampling", "labels", "features", "objective", "deployment"]


class EntryPoint(Record):
    name: EntryName
    status: Literal["found", "not_found", "not_checked"]
    summary: str


class Proxy(Record):
    attribute: str
    features: tuple[str, ...]
    strength: float
    flagged: bool


class Subgroup(Record):
    conditions: dict[str, str]
    metric: str
    value: Figure
    people: Count


class Diagnosis(Record):
    """These fields are keys of the audit document itself."""

    entry_points: tuple[EntryPoint, ...] = ()
    proxies: tuple[Proxy, ...] = ()
    subgroups: tuple[Subgroup, ...] = ()
