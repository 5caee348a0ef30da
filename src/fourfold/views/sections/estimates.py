"""How the diagnosis writes an estimate with its interval, and cuts a long table short."""

from collections.abc import Sequence

from fourfold.records.diagnosis import Estimate
from fourfold.tally import Group
from fourfold.views.blocks import Table
from fourfold.wording import UNDEFINED, group_name, percent, points

MOST_ROWS = 40
Row = tuple[str, ...]


def rate(estimate: Estimate | None) -> str:
    if estimate is None or estimate.value is None:
        return UNDEFINED
    low, high = (percent(end).removesuffix("%") for end in (estimate.low, estimate.high))
    return f"{percent(estimate.value)} ({low}–{high})"


def gap(estimate: Estimate | None) -> str:
    if estimate is None or estimate.value is None:
        return UNDEFINED
    return f"{points(estimate.value)} ({points(estimate.low)} to {points(estimate.high)})"


def starred(name: Group | str, found: bool) -> str:
    return (name if isinstance(name, str) else group_name(name)) + " *" * found


def table(title: str, header: Row, rows: Sequence[Row], note: str = "", texts: int = 1) -> Table:
    """Leave out columns with nothing in them, and all but the findings and the first rows."""
    if len(rows) > MOST_ROWS:
        note = f"{note} {len(rows) - MOST_ROWS:,} more rows are in the audit document.".strip()
        rows = sorted(rows, key=lambda row: not row[0].endswith(" *"))[:MOST_ROWS]
    kept = [at for at in range(len(header)) if at < texts or any(r[at] != UNDEFINED for r in rows)]
    return Table(
        header=tuple(header[at] for at in kept),
        rows=tuple(tuple(row[at] for at in kept) for row in rows),
        title=title,
        note=note,
        text_columns=texts,
    )
