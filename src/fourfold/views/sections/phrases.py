"""The words and table cells that sections share."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol, TypeVar

from fourfold import wording
from fourfold.definitions import METRICS, SMALL_GROUP, MetricName
from fourfold.labels import NO, YES, key_of, number_in
from fourfold.records.document import AuditDocument
from fourfold.tally import Group

SMALL_NOTE = f"† fewer than {SMALL_GROUP} people."

GroupKey = tuple[tuple[str, str], ...]


class _OfGroup(Protocol):
    @property
    def group(self) -> Group: ...


Row = TypeVar("Row", bound=_OfGroup)


def key(group: Group) -> GroupKey:
    return tuple(group.items())


def by_attribute(rows: Iterable[Row]) -> dict[tuple[str, ...], list[Row]]:
    """Rows under their attribute or crossing; everyone's are under ()."""
    found = defaultdict(list)
    for row in rows:
        found[tuple(row.group)].append(row)
    return dict(found)


class Phrases:
    """How one audit's groups, decision and outcome are spoken of."""

    def __init__(self, document: AuditDocument) -> None:
        self.document = document
        self.counts = {key(row.group): row for row in document.counts}
        self.selected = "flagged" if document.settings.adverse else "selected"
        self.confidence = f"{100 * document.confidence:g}%"

    def small(self, group: Group) -> bool:
        return self.counts[key(group)].small

    def size(self, group: Group) -> float:
        return self.counts[key(group)].people

    def name(self, group: Group) -> str:
        """A group's name in a table, marked if it is small."""
        return wording.group_name(group) + "\u00a0†" * self.small(group)

    def small_note(self, rows: Iterable[_OfGroup]) -> str:
        return SMALL_NOTE if any(self.small(row.group) for row in rows) else ""

    def outcome(self, positive: bool) -> str:
        """As in "people with repaid = 1", or "people recorded as not re-arrested"."""
        labels = self.document.tally.answers["outcome"][positive]
        column = self.document.settings.outcome
        if not labels:
            return f"with a {'positive' if positive else 'negative'} {column}"
        if key_of(labels[0]) in YES | NO and all(key_of(label) in YES | NO for label in labels):
            return f"with {column} = {labels[0]}"
        named = " or ".join(labels[:3]) + " and so on" * (len(labels) > 3)
        wordy = all(number_in(label) is None and label[0].isalpha() for label in labels)
        return f"recorded as {named}" if wordy else f"with {column} = {named}"


def join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def rate_cell(value: float | None, low: float | None, high: float | None) -> str:
    """As "44.8% (42–48)". The interval is rounded outwards, so it never looks too narrow."""
    if value is None or low is None or high is None:
        return wording.percent(value)
    ends = math.floor(round(100 * low, 6)), math.ceil(round(100 * high, 6))
    return f"{wording.percent(value)} ({ends[0]}–{ends[1]})"


def gap_cell(value: float | None, low: float | None, high: float | None) -> str:
    """As "+21.4 (+18.2 to +24.4)", in points."""
    if value is None or low is None:
        return wording.points(value)
    return f"{wording.points(value)} ({wording.points(low)} to {wording.points(high)})"


def number_cell(value: float | None, low: float | None, high: float | None, places: int = 2) -> str:
    """As "1.91 (1.72–2.13)"."""
    if value is None or low is None:
        return wording.decimal(value, places)
    start, end = (wording.decimal(e, places) if e is not None else "∞" for e in (low, high))
    return f"{wording.decimal(value, places)} ({start}{' to ' if low < 0 else '–'}{end})"


def against(metric: MetricName, reference: Group) -> str:
    """A table's title."""
    return f"{METRICS[metric].title.capitalize()}, against {wording.group_name(reference)}"


def in_points(difference: float) -> str:
    return f"{abs(100 * difference):.1f} points"


def score_text(value: float) -> str:
    return f"{value:.10g}"
