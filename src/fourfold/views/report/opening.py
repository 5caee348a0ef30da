"""What a reader sees first: the verdict, the findings, and the policy behind them."""

from fourfold import wording
from fourfold.definitions import DEFINITIONS, measure_title
from fourfold.policy import Policy
from fourfold.records.document import AuditDocument
from fourfold.records.verdict import CheckResult
from fourfold.views.blocks import Bullets, Paragraph
from fourfold.views.charts.rates import check_panels
from fourfold.views.report.layout import (
    Banner,
    Callout,
    Card,
    Cards,
    Charts,
    Findings,
    Heading,
    PageBlock,
    Part,
    Tone,
)
from fourfold.views.sections.findings import findings_section
from fourfold.views.sections.impact_tables import hiring_section
from fourfold.views.sections.verdict import (
    check_heading,
    check_sentences,
    exempt_sentence,
    limit_phrase,
    verdict_sentences,
)

HEADLINES = {
    "pass": "Passes this policy",
    "fail": "Fails this policy",
    "inconclusive": "Inconclusive",
}
DOT_KEY = (
    "A dot is the figure, and the line through it is its interval. A hollow mark is a small "
    "group. A diamond lies beyond the limit with its whole interval."
)


def verdict_banner(document: AuditDocument) -> Banner:
    verdict = document.verdict
    if verdict is None:
        line = (
            "Definitions of fairness conflict, so somebody has to choose one and say why. Until "
            "then this report describes the decisions and does not judge them."
        )
        return Banner("Verdict", "No policy, so no verdict", "neutral", (line,))
    lines = [verdict_sentences(document)]
    for result, lead in (("fail", "Fails"), ("inconclusive", "Unsettled"), ("pass", "Passes")):
        if named := [check_heading(document, c) for c in verdict.checks if c.result == result]:
            lines.append(f"{lead}: {'; '.join(named)}.")
    return Banner("Verdict", HEADLINES[verdict.result], verdict.result, tuple(lines))


def findings(document: AuditDocument) -> tuple[PageBlock, ...]:
    blocks = findings_section(document).blocks
    sentences = [item for block in blocks if isinstance(block, Bullets) for item in block.items]
    asides = [block for block in blocks if isinstance(block, Paragraph)]
    if not sentences:
        sentences, asides = [block.text for block in asides], []
    if (tables := hiring_section(document)) and isinstance(tables.blocks[0], Paragraph):
        sentences.insert(0, tables.blocks[0].text)
    if found := [entry.name for entry in document.entry_points if entry.status == "found"]:
        sentences.append(f"There are signs that bias enters through {wording.series(found)}.")
    return (
        Heading("What was found"),
        Findings(tuple(sentences)),
        *(Paragraph(block.text, block.lead, quiet=True) for block in asides),
        *warnings_callout(document.warnings),
    )


def warnings_callout(warnings: tuple[str, ...]) -> tuple[Callout, ...]:
    return (Callout("Read with care", warnings, "inconclusive"),) if warnings else ()


def policy_part(document: AuditDocument) -> Part:
    policy, verdict = document.policy, document.verdict
    if policy is None or verdict is None:
        return Part("policy", "The policy", (), "None was given. `fourfold init` starts one.")
    results = tuple(result_card(document, result) for result in verdict.checks)
    panels = tuple(check_panels(document))
    blocks = (
        *choices(policy),
        Heading("How each check came out"),
        Cards(results, wide=True),
        *((Charts(panels, DOT_KEY, wide=True),) if panels else ()),
    )
    return Part("policy", "The policy", blocks)


def choices(policy: Policy) -> tuple[PageBlock, ...]:
    """What the policy chose and rejected, in its authors' words."""
    chosen = tuple(
        Card(
            f"{check.title.capitalize()}, with {limit_phrase(check)}",
            (),
            "Chosen",
            aside=DEFINITIONS[check.definition].asks if check.definition else "",
            quote=check.rationale,
        )
        for check in policy.check
    )
    asks = {str(name): definition.asks for name, definition in DEFINITIONS.items()}
    rejected = tuple(
        Card(
            (name.replace("_", " ") if name in asks else measure_title(name)).capitalize(),
            (),
            "Rejected",
            aside=asks.get(name, ""),
            quote=reason,
        )
        for name, reason in policy.rejected.items()
    )
    introduction = (
        f"No definition of fairness is right everywhere. These are the choices made in "
        f"“{policy.name}”, with the reasons that its authors gave."
    )
    return Paragraph(introduction), Cards((*chosen, *rejected), wide=True)


def result_card(document: AuditDocument, result: CheckResult) -> Card:
    heading = check_heading(document, result)
    lines = (check_sentences(document, result), exempt_sentence(result.exempt))
    tone: Tone = result.result
    return Card(heading[0].upper() + heading[1:], tuple(filter(None, lines)), tone.title(), tone)
