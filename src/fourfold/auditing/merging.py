"""Tallies add: audits of separate days or sites into one."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fourfold.auditing.assembly import assemble
from fourfold.auditing.result import AuditResult, read_audit
from fourfold.auditing.workflow import announced
from fourfold.diagnostics.entry_points import diagnose
from fourfold.errors import InputError, listing
from fourfold.files import PathLike
from fourfold.labels import key_of, sort_key
from fourfold.policy import PolicyLike, read_policy
from fourfold.records.document import AuditDocument
from fourfold.records.stored_tally import fingerprint
from fourfold.sources.grouping import refuse_unfit_groups
from fourfold.sources.periods import period_labels
from fourfold.spec import Spec, differing_roles
from fourfold.tally import MEASURES, Axis, Codes, ScoreScale, Tally


def merge(
    audits: Iterable[AuditResult | PathLike], *, policy: PolicyLike | None = None
) -> AuditResult:
    """Add up audits of different people, as if their rows had been one table.

    They must share their settings, and a continuous score needs one `score_step`. Diagnostics
    that need rows are not carried over. `policy` defaults to the one that the audits share.
    """
    given = list(audits) if isinstance(audits, Iterable) and not isinstance(audits, str) else []
    if len(given) < 2 or not all(isinstance(a, AuditResult | str | os.PathLike) for a in given):
        raise InputError("Merging needs two audits or more. Give a list of results or paths.")
    results = [a if isinstance(a, AuditResult) else read_audit(a) for a in given]
    documents = [result.document for result in results]
    first, spec = documents[0], documents[0].settings
    for number, other in enumerate(documents[1:], start=2):
        _refuse_mismatch(first, other, number)
    if policy is None and any(document.policy != first.policy for document in documents):
        raise InputError("The audits have different policies. Give `policy` for the merged one.")
    tally = _added([document.tally for document in documents], spec)
    refuse_unfit_groups(tally)
    document = assemble(spec, tally, first.policy, diagnose(spec, tally, None), first.hiring)
    merged = AuditResult(document, tuple(path for result in results for path in result.inputs))
    return announced(merged if policy is None else merged.judge(read_policy(policy)), stacklevel=2)


def _refuse_mismatch(first: AuditDocument, other: AuditDocument, number: int) -> None:
    if first.settings.top is not None or (first.hiring and first.hiring.basis == "scoring"):
        raise InputError(
            "Each of these audits cut the score at its own `top` share or median, which is not "
            "that of all the people. Audit each part with one `threshold`."
        )
    differing = differing_roles(first.settings, other.settings, Spec.model_fields)
    if first.settings.population != other.settings.population:
        differing.append("population")
    if differing:
        name = differing[0]
        raise InputError(
            f"Audits 1 and {number} differ in {listing(differing)}: `{name}` is "
            f"{getattr(first.settings, name)!r} and {getattr(other.settings, name)!r}. "
            "Audit every part with the same settings."
        )
    if (first.hiring and first.hiring.exclude_below) != (
        other.hiring and other.hiring.exclude_below
    ):
        raise InputError(
            f"Audits 1 and {number} are not hiring tables with one `exclude_below`. Make every "
            "part the same way."
        )
    a, b = first.tally.scale, other.tally.scale
    alike = not (a and b) or (a.exact and b.exact) or first.settings.score_step is not None
    if a and b and not alike and not (a.exact == b.exact and np.array_equal(a.cuts, b.cuts)):
        raise InputError(
            f"Audits 1 and {number} binned the score at different cut points. Fix them in advance "
            "with `score_step` (--score-step), such as 0.001, and audit each part again."
        )


def _added(tallies: Sequence[Tally], spec: Spec) -> Tally:
    levels, groups, first = {}, {}, tallies[0]
    for at, attribute in enumerate(spec.groups):
        own = [([*t.levels.values()][at], [*t.groups.values()][at]) for t in tallies]
        ordered = first.levels[attribute] if spec.bands_of(attribute) else None
        levels[attribute], groups[attribute] = _united(own, tallies, ordered)
    axes = {axis: np.concatenate([t.axes[axis] for t in tallies]) for axis in first.axes}
    strata, periods, scale = first.strata, first.periods, first.scale
    if strata:
        strata, axes["stratum"] = _united([(t.strata, t.axes["stratum"]) for t in tallies], tallies)
    if "period" in axes:
        every = [period for tally in tallies for period in tally.periods]
        labels, codes = period_labels(every, None, str(spec.period))
        periods = tuple(labels)
        axes["period"] = _recoded(tallies, "period", np.asarray(codes))
    if scale is not None:
        scale, axes["score"] = _united_scale(tallies, scale)
    warnings = [warning for tally in tallies for warning in tally.warnings]
    if len(set(map(fingerprint, tallies))) < len(tallies):
        warnings.append("Two of the merged audits hold the same counts. Is one given twice?")
    weights = [tally.largest_weight for tally in tallies if tally.largest_weight is not None]
    answers = {
        axis: tuple(_distinct(t.answers[axis][side] for t in tallies) for side in (0, 1))
        for axis in first.answers
    }
    return Tally(
        levels=levels,
        groups=groups,
        axes=axes,
        left_out=np.concatenate([tally.left_out for tally in tallies]),
        **{name: np.concatenate([getattr(t, name) for t in tallies]) for name in MEASURES},
        largest_weight=max(weights, default=None),
        strata=strata,
        periods=periods,
        scale=scale,
        answers={axis: (no, yes) for axis, (no, yes) in answers.items()},
        notes=(
            f"Merged from {len(tallies)} audits. A person in more than one is counted in each.",
            *_distinct(tally.notes for tally in tallies),
        ),
        warnings=_distinct([warnings]),
    ).compacted()


def _distinct(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for texts in lists for text in texts))


def _united(
    own: Sequence[tuple[Sequence[str], Codes]],
    tallies: Sequence[Tally],
    ordered: tuple[str, ...] | None = None,
) -> tuple[tuple[str, ...], Codes]:
    """One list of labels, each under its commonest spelling, and every cell's code in it."""
    people: Counter[str] = Counter()
    for (labels, codes), tally in zip(own, tallies, strict=True):
        sizes = np.bincount(codes[codes >= 0], tally.people[codes >= 0], len(labels))
        people.update(dict(zip(labels, sizes, strict=True)))
    rarest_first = sorted(sorted(people, reverse=True), key=people.__getitem__)
    spelling = {key_of(label): label for label in rarest_first}
    united = ordered or tuple(sorted(spelling.values(), key=sort_key))
    code = {key_of(label): at for at, label in enumerate(united)}
    recoded = [np.array([*(code[key_of(x)] for x in labels), -1])[codes] for labels, codes in own]
    return united, np.concatenate(recoded)


def _recoded(tallies: Sequence[Tally], axis: Axis, new_codes: Codes) -> Codes:
    """`new_codes` holds a code for each value of each tally's axis, one tally after another."""
    ends = np.cumsum([tally.size(axis) for tally in tallies])
    parts = zip(tallies, np.split(new_codes, ends[:-1]), strict=True)
    return np.concatenate([np.append(codes, -1)[tally.axes[axis]] for tally, codes in parts])


def _united_scale(tallies: Sequence[Tally], first: ScoreScale) -> tuple[ScoreScale, Codes]:
    scales = [tally.scale for tally in tallies if tally.scale]
    sign = -1.0 if first.lower_selects else 1.0
    cuts, codes = np.unique(np.concatenate([sign * s.cuts for s in scales]), return_inverse=True)
    scale = replace(
        first,
        cuts=sign * cuts + 0.0,
        lowest=min(s.lowest for s in scales),
        highest=max(s.highest for s in scales),
        median=None,
    )
    return scale, _recoded(tallies, "score", codes)
