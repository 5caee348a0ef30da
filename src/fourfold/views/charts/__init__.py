"""The report's charts, as Altair objects."""

from typing import Any

from fourfold.records.document import AuditDocument


def audit_charts(document: AuditDocument) -> dict[str, Any]:
    raise NotImplementedError


def ladder_charts(document: Any) -> dict[str, Any]:
    raise NotImplementedError
