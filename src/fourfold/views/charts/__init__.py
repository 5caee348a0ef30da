"""The report's charts, as Altair objects to restyle or save."""

from typing import TYPE_CHECKING

from fourfold.records.document import AuditDocument
from fourfold.records.ladder import LadderDocument
from fourfold.views.charts.diagnosis import diagnosis_panels
from fourfold.views.charts.rates import check_panels, impact_panels, slicing_panels
from fourfold.views.charts.remedies import effect_panels, frontier_panels, option_panels
from fourfold.views.charts.scores import score_panels
from fourfold.views.charts.sizes import size_panels

if TYPE_CHECKING:
    import altair as alt


def audit_charts(document: AuditDocument) -> dict[str, "alt.LayerChart"]:
    """An audit's charts by name, such as "rates/race/fpr"."""
    settings, panels = document.settings, check_panels(document) + size_panels(document)
    for attributes in settings.slicings:
        panels += slicing_panels(document, attributes) + impact_panels(document, attributes)
    for attribute in settings.groups:
        panels += score_panels(document, attribute)
    panels += diagnosis_panels(document, settings.groups)
    return {panel.key: panel.titled() for panel in panels}


def ladder_charts(ladder: LadderDocument) -> dict[str, "alt.LayerChart"]:
    """A ladder's charts by name, such as "frontier"."""
    panels = option_panels(ladder) + frontier_panels(ladder)
    if recommended := ladder.option(ladder.recommendation):
        panels += effect_panels(recommended)
    panels += diagnosis_panels(ladder.diagnosis, ladder.settings.groups)
    return {panel.key: panel.titled() for panel in panels}
