"""The document's rows as tidy pandas tables, and as CSV that a spreadsheet will not run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fourfold import wording
from fourfold.definitions import METRICS
from fourfold.records import diagnosis, figures, scores
from fourfold.records.base import Record
from fourfold.records.document import AuditDocument
from fourfold.stats.curves import cells_at_thresholds, rate_of
from fourfold.stats.proportions import critical_value
from fourfold.stats.rates import hidden_outcomes
from fourfold.tally import Group

_MODELS: dict[str, type[Record]] = {
    "counts": figures.Counts,
    "rates": figures.Rate,
    "gaps": figures.Gap,
    "impact": figures.Impact,
    "scores": scores.ScoreSummary,
    "calibration": scores.ScoreBand,
    "score_gaps": scores.ScoreGap,
    "conditional": figures.Conditional,
    "tradeoffs": figures.Tradeoff,
    "changes": figures.GapChange,
    "hiring": figures.HiringRow,
    "entry_points": diagnosis.EntryPoint,
    "proxies": diagnosis.Proxy,
    "subgroups": diagnosis.Subgroup,
}


def table(document: AuditDocument, name: str) -> pd.DataFrame:
    """A group becomes two columns: `attribute` (blank for everyone) and `group`."""
    if name == "calibration":
        rows = [{"group": s.group, **dict(b)} for s in document.scores for b in s.calibration]
    else:
        rows = [dict(record) for record in _records(document, name)]
    fields = {
        key: field for key, field in _MODELS[name].model_fields.items() if key != "calibration"
    }
    columns: dict[str, Any] = {}
    for key in ("group", *fields) if name == "calibration" else fields:
        values = [row[key] for row in rows]
        if key == "group":
            columns["attribute"] = [wording.attribute_name(group) for group in values]
        if key in ("group", "reference"):
            columns[key] = [_label(group) for group in values]
        elif "float" in str(fields[key].annotation):
            columns[key] = np.array(values, dtype=float)
        else:
            columns |= _flattened(key, values)
    return pd.DataFrame(columns)


def _records(document: AuditDocument, name: str) -> Sequence[Record]:
    if name == "changes":
        return document.baseline.changes if document.baseline else ()
    if name == "hiring":
        return document.hiring.rows if document.hiring else ()
    return tuple(getattr(document, name))


def _label(group: Group) -> str:
    return " / ".join(group.values()) or wording.group_name(group)


def _flattened(key: str, values: list[Any]) -> dict[str, list[Any]]:
    """An estimate becomes three columns. Other nested evidence stays in the document."""
    if any(isinstance(value, diagnosis.Estimate) for value in values):
        ends = {key: "value", f"{key}_low": "low", f"{key}_high": "high"}
        return {
            name: [value and getattr(value, end) for value in values] for name, end in ends.items()
        }
    parts = (part for value in values for part in (value if isinstance(value, tuple) else [value]))
    return {} if any(isinstance(part, Record) for part in parts) else {key: values}


def curves(document: AuditDocument) -> pd.DataFrame:
    tally, z, parts = document.tally, critical_value(document.confidence), []
    if tally.scale is None:
        return pd.DataFrame(
            columns=["attribute", "group", "threshold", "metric", "value", "low", "high"]
        )
    cuts = tally.scale.cuts
    for attributes in ((), *document.settings.slicings):
        slicing = tally.slice(attributes)
        cells, hidden = cells_at_thresholds(slicing), np.any(hidden_outcomes(slicing), axis=1)
        for name, metric in METRICS.items():
            if not metric.needs_decision or (metric.needs_outcome and "outcome" not in tally.axes):
                continue
            rate = rate_of(cells, name, tally).without(hidden[:, None] & metric.needs_outcome)
            low, high = rate.interval(z)
            columns = {
                "attribute": wording.attribute_name(attributes),
                "group": np.repeat(np.array(list(map(_label, slicing.groups)), object), len(cuts)),
                "threshold": np.tile(cuts, len(slicing.groups)),
                "metric": name,
                "value": rate.value.ravel(),
                "low": low.ravel(),
                "high": high.ravel(),
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def all_tables(document: AuditDocument) -> dict[str, pd.DataFrame]:
    """Every table that has rows, by name."""
    tables = {name: table(document, name) for name in _MODELS}
    return {name: frame for name, frame in tables.items() if len(frame)}


def csv_of(frame: pd.DataFrame) -> str:
    """Text that starts like a formula gets a leading apostrophe."""

    def inert(value: object) -> object:
        if isinstance(value, dict):
            value = tuple(f"{key}: {entry}" for key, entry in value.items())
        if isinstance(value, tuple):
            value = "; ".join(map(str, value))
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    return frame.map(inert).to_csv(index=False, lineterminator="\n")
