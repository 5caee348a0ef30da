"""The report as one HTML file, or as a body for a notebook."""

from typing import Any

from fourfold.records.document import AuditDocument
from fourfold.views.report.lesson import lesson
from fourfold.views.report.rendering import render


def audit_page(document: AuditDocument, withheld: Any = None) -> str:
    raise NotImplementedError


def audit_body(document: AuditDocument, withheld: Any = None) -> str:
    raise NotImplementedError


def ladder_page(document: Any, withheld: Any = None) -> str:
    raise NotImplementedError


def ladder_body(document: Any, withheld: Any = None) -> str:
    raise NotImplementedError


def lesson_page() -> str:
    return render(lesson(), standalone=True)
