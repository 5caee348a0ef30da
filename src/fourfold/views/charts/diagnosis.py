"""Charts of where bias enters: proxies, and rates over time."""

from fourfold import wording
from fourfold.definitions import METRICS
from fourfold.records.diagnosis import Diagnosis
from fourfold.views.charts.dots import Dot, dot_panel
from fourfold.views.charts.lines import MOST_LINES, Point, line_panel
from fourfold.views.charts.panel import Panel
from fourfold.views.charts.rates import key_of_chart

MOST_PROXIES = 8
MOST_PERIODS = 60


def diagnosis_panels(diagnosis: Diagnosis, attributes: tuple[str, ...]) -> list[Panel]:
    return [
        panel
        for draw in (_proxies, _timeline)
        for attribute in attributes
        for panel in draw(diagnosis, attribute)
    ]


def _proxies(diagnosis: Diagnosis, attribute: str) -> list[Panel]:
    dots = [
        Dot(
            ("All features together" if proxy.kind == "all" else " with ".join(proxy.features))
            + (" (flagged)" if proxy.flagged else ""),
            *(proxy.strength, proxy.low, proxy.high),
        )
        for proxy in diagnosis.proxies
        if proxy.attribute == attribute
    ][:MOST_PROXIES]
    if not dots:
        return []
    caption = "How well features give the group away: 0 is not at all, and 1 is completely."
    key = key_of_chart("proxies", (attribute,))
    return [dot_panel(key, f"What stands in for {attribute}", caption, dots, "ratio", tick=1)]


def _timeline(diagnosis: Diagnosis, attribute: str) -> list[Panel]:
    own = [
        figure
        for figure in diagnosis.evidence.timeline
        if figure.reference is None and tuple(figure.group) == (attribute,)
    ]
    periods = list(dict.fromkeys(figure.period for figure in diagnosis.evidence.timeline))
    periods = periods[-MOST_PERIODS:]
    panels = []
    for metric in (METRICS["selection_rate"], METRICS["base_rate"]):
        points, sizes = [], dict[str, float]()
        for figure in own:
            name, rate = wording.group_name(figure.group), figure.estimate
            if figure.metric != metric.name or figure.period not in periods:
                continue
            if rate.value is not None and rate.low is not None and rate.high is not None:
                points.append(Point(name, figure.period, rate.value, rate.low, rate.high))
                sizes[name] = sizes.get(name, 0) + figure.people
        largest = sorted(sizes, key=lambda name: -sizes[name])[:MOST_LINES]
        points = [point for name in largest for point in points if point.group == name]
        if points:
            key = key_of_chart("timeline", (attribute,), metric.name)
            title = f"{metric.title.capitalize()} over time"
            caption = f"The largest groups by {attribute}."
            panels.append(line_panel(key, title, caption, points, periods, "period"))
    return panels
