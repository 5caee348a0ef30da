"""Where the bias entered, as sections."""

from fourfold.records.document import AuditDocument
from fourfold.views.blocks import Section


def diagnosis_sections(document: AuditDocument, detailed: bool) -> list[Section]:
    return []
