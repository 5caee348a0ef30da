"""The report as one HTML file, or as a body for a notebook.

For `min_cell`, pass both results of a function of `fourfold.auditing.withholding`.
"""

from fourfold.records.document import AuditDocument
from fourfold.records.ladder import LadderDocument
from fourfold.records.withheld import Withheld
from fourfold.views.report.audit_parts import audit_report
from fourfold.views.report.ladder_parts import ladder_report
from fourfold.views.report.rendering import render
from fourfold.views.report.squares_lesson import lesson
from fourfold.views.report.terms import explained


def audit_page(document: AuditDocument, withheld: Withheld | None = None) -> str:
    return render(explained(audit_report(document, withheld)), standalone=True)


def audit_body(document: AuditDocument, withheld: Withheld | None = None) -> str:
    return render(explained(audit_report(document, withheld)), standalone=False)


def ladder_page(ladder: LadderDocument, withheld: Withheld | None = None) -> str:
    return render(explained(ladder_report(ladder, withheld)), standalone=True)


def ladder_body(ladder: LadderDocument, withheld: Withheld | None = None) -> str:
    return render(explained(ladder_report(ladder, withheld)), standalone=False)


def lesson_page() -> str:
    return render(lesson(), standalone=True)
