"""`min_cell`: a document for a report, with no count under that size in it or behind it."""

import re
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from fourfold.auditing import safe_tally
from fourfold.auditing.assembly import assemble
from fourfold.errors import InputError
from fourfold.labels import key_of
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.document import AuditDocument
from fourfold.records.ladder import Estimate, LadderDocument, Option
from fourfold.records.rule import Gain
from fourfold.records.verdict import Verdict
from fourfold.records.withheld import Withheld
from fourfold.tally import Tally
from fourfold.views.charts.coarse import too_few

FIGURES_WITHHELD = "The figures behind this result are withheld."
_EVIDENCE = "the evidence on where bias enters"
_BY_GROUP = ("counts", "rates", "gaps", "impact", "tradeoffs")
_THIN = re.compile(r"Too thin to judge: [\d,]+ groups?\.")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*(?: person\b| people\b)?")


def withhold(
    document: AuditDocument, min_cell: int | None
) -> tuple[AuditDocument, Withheld | None]:
    """Compute the figures again from a tally that was made safe, and say what that cost.

    The verdict and the six findings stay those of the full data, without their figures.
    """
    if min_cell is None:
        return document, None
    least = _checked(min_cell)
    tally = safe_tally.with_safe_margins(document.tally, least)
    if not any((codes >= 0).any() for codes in tally.groups.values()):
        raise InputError(
            f"`min_cell` of {least} would withhold every group. Lower it, leave out an attribute "
            "with small groups, or merge groups."
        )
    shown = _recomputed(document, tally)
    if len(tally.groups) > 1:
        crossing = _recomputed(document, safe_tally.with_safe_crossing(tally, least))
        shown = _with_crossing(shown, crossing)
    safe = shown.model_copy(
        update={
            "settings": document.settings,
            "policy": document.policy,
            "verdict": document.verdict and _bare(document.verdict),
            "warnings": tuple(map(_masked, document.warnings)),
            "notes": tuple(map(_masked, document.notes)),
            "tally": safe_tally.with_safe_scores(tally, least),
            **dict(_findings_only(document)),
        }
    )
    return safe, _account(document, safe, least)


def _checked(min_cell: object) -> int:
    if isinstance(min_cell, bool) or not isinstance(min_cell, Integral) or int(min_cell) < 1:
        raise InputError(f"`min_cell` is {min_cell!r}. Give a whole number of people, such as 10.")
    return int(min_cell)


def _recomputed(document: AuditDocument, tally: Tally) -> AuditDocument:
    """Rates and gaps only. Where the reference is withheld, the largest group stands in."""
    spec, reference = document.settings, {}
    for attribute in spec.groups:
        present = {key_of(group[attribute]) for group in tally.slice([attribute]).groups}
        if (named := spec.reference_of(attribute)) and key_of(named) in present:
            reference[attribute] = named
    spec = spec.model_copy(update={"reference": reference})
    tally = safe_tally.without_scores(tally)
    # The policy is kept for its confidence alone: the verdict is that of the full data.
    unchecked = document.policy and document.policy.model_copy(update={"check": ()})
    return assemble(spec, tally, unchecked, Diagnosis(), document.hiring)


def _with_crossing(alone: AuditDocument, crossed: AuditDocument) -> AuditDocument:
    def spliced(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
        return (*(r for r in first if len(r.group) < 2), *(r for r in second if len(r.group) > 1))

    rows: dict[str, object] = {
        name: spliced(getattr(alone, name), getattr(crossed, name)) for name in _BY_GROUP
    }
    if alone.hiring and crossed.hiring:
        lines = spliced(alone.hiring.rows, crossed.hiring.rows)
        rows["hiring"] = alone.hiring.model_copy(update={"rows": lines})
    return alone.model_copy(update=rows)


def _bare(verdict: Verdict) -> Verdict:
    update = {"pair": None, "needed": (), "reason": FIGURES_WITHHELD}
    checks = tuple(check.model_copy(update=update) for check in verdict.checks)
    return verdict.model_copy(update={"checks": checks})


def _findings_only(diagnosis: Diagnosis) -> Diagnosis:
    entries = []
    for entry in diagnosis.entry_points:
        lacking = _masked(_THIN.sub("Some groups are too thin to judge.", entry.summary))
        summary = lacking if entry.status == "not_checked" else FIGURES_WITHHELD
        entries.append(entry.model_copy(update={"summary": summary, "notes": ()}))
    return Diagnosis(entry_points=tuple(entries))


def _masked(text: str) -> str:
    return _FIGURE.sub("…", text)


def _account(full: AuditDocument, safe: AuditDocument, least: int) -> Withheld:
    shown = {tuple(row.group.items()) for row in safe.counts}
    gone = [row.group for row in full.counts if tuple(row.group.items()) not in shown]
    dropped = round(full.people.total - safe.people.total, 6)
    alone = tuple(group for group in gone if len(group) == 1)
    return Withheld(
        min_cell=least,
        groups=alone,
        pooled=tuple(
            name
            for name, unknown in safe.people.unknown.items()
            if unknown and any(name in group for group in alone)
        ),
        crossed=any(len(group) > 1 for group in gone),
        anybody_dropped=dropped > 0,
        dropped=dropped if dropped >= least else None,
        details=tuple(_details(full)),
    )


def _details(document: AuditDocument) -> Iterator[str]:
    if document.scores:
        yield "mean scores and AUC"
    if document.conditional:
        yield "the comparisons within strata"
    if document.baseline:
        yield "the comparison with the baseline"
    if document.entry_points:
        yield _EVIDENCE


def withhold_ladder(
    ladder: LadderDocument, min_cell: int | None
) -> tuple[LadderDocument, Withheld | None]:
    """The same for a ladder, whose remedies all describe the same people.

    Withholding other people from each remedy would let one be subtracted from another. So
    figures by group are kept only if no remedy has anything to withhold.
    """
    if min_cell is None:
        return ladder, None
    least = _checked(min_cell)
    tallies = (option.measured.audit.tally for option in ladder.options if option.measured)
    by_group = all(safe_tally.is_safe(tally, least) for tally in tallies)
    safe = ladder.model_copy(
        update={
            "options": tuple(_option(option, least, by_group) for option in ladder.options),
            "frontier": ladder.frontier if by_group else (),
            "reason": _masked(ladder.reason) if ladder.cause == "labels" else ladder.reason,
            "warnings": tuple(map(_masked, ladder.warnings)),
            "notes": tuple(map(_masked, ladder.notes)),
            "diagnosis": _findings_only(ladder.diagnosis),
        }
    )
    details = ("mean scores and AUC", "small numbers of people who gain or lose")
    if not by_group:
        details = ("every figure by group, since some remedy has such a count", "the frontier")
    return safe, Withheld(min_cell=least, details=(*details, _EVIDENCE))


def _option(option: Option, least: int, by_group: bool) -> Option:
    if (measured := option.measured) is None:
        return option
    audit, update = measured.audit, dict[str, object](verdict=_bare(measured.verdict))
    reason = _masked(option.reason) if option.status == "barred" else option.reason
    if by_group:
        update["audit"] = withhold(audit, least)[0]
        update["gains"] = tuple(_gain(gain, least) for gain in measured.gains)
    else:
        reason = FIGURES_WITHHELD if option.status in ("fails", "inconclusive") else reason
        everyone = safe_tally.undivided(audit.tally)
        if not safe_tally.is_safe(everyone, least):
            return option.model_copy(update={"measured": None, "reason": FIGURES_WITHHELD})
        update["audit"] = _recomputed(audit, everyone)
        update |= {"gap": Estimate(value=None, low=None, high=None), "effects": (), "gains": ()}
    return option.model_copy(
        update={"measured": measured.model_copy(update=update), "reason": reason}
    )


def _gain(gain: Gain, least: int) -> Gain:
    """Those who gain, lose, keep and never had the favourable decision all follow from either."""
    before, gained, lost = (share or 0.0 for share in (gain.before, gain.gain, gain.lose))
    shares = np.array([gained, lost, before - lost, 1 - before - gained]).round(9)
    small = too_few(shares * gain.people, least).any()
    return gain.model_copy(update={"gain": None, "lose": None}) if small else gain
