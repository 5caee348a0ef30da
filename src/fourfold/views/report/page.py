"""The report as one HTML file, or as a body for a notebook."""

from typing import Any

from fourfold.records.document import AuditDocument


def audit_page(document: AuditDocument, min_cell: int | None = None) -> str:
    raise NotImplementedError


def audit_body(document: AuditDocument, min_cell: int | None = None) -> str:
    raise NotImplementedError


def ladder_page(document: Any, min_cell: int | None = None) -> str:
    raise NotImplementedError


def ladder_body(document: Any, min_cell: int | None = None) -> str:
    raise NotImplementedError


def lesson_page() -> str:
    raise NotImplementedError
