"""`audit` and `hiring`: keywords and data in, a frozen result out."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from fourfold.auditing.assembly import assemble
from fourfold.auditing.result import AuditResult
from fourfold.diagnostics.entry_points import diagnose
from fourfold.errors import AuditWarning, InputError
from fourfold.files import PathLike
from fourfold.policy import Policy, PolicyLike, read_policy
from fourfold.progress import Progress, silent
from fourfold.records.figures import Hiring
from fourfold.rows import SAMPLE_SIZE
from fourfold.sources.gathering import gather
from fourfold.sources.population import resolve_population
from fourfold.sources.tables import input_paths
from fourfold.spec import DECIDERS, Spec, validated

Columns = str | Sequence[str]


def audit(
    data: object,
    *,
    groups: Columns | None = None,
    decision: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    top: float | None = None,
    lower_selects: bool | None = None,
    score_step: float | None = None,
    outcome: str | None = None,
    selected: object = None,
    positive: object = None,
    adverse: bool | None = None,
    count: str | None = None,
    selected_count: str | None = None,
    weight: str | None = None,
    id: str | None = None,
    reference: Mapping[str, object] | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    unknown: object = None,
    within: Columns | None = None,
    baseline: str | None = None,
    features: Columns | None = None,
    population: Mapping[Any, Any] | PathLike | None = None,
    alternative_outcome: str | None = None,
    period: str | None = None,
    final_decision: str | None = None,
    seed: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    memory_limit: str | None = None,
    threads: int | None = None,
    policy: PolicyLike | None = None,
    progress: Progress | None = None,
) -> AuditResult:
    """Find who is treated differently in a table, and whether that is more than noise.

    A keyword that is left out is taken from the policy's [data] table, if it is there.

    Args:
        data: A path or glob (CSV, xlsx, Parquet, JSON Lines), a pandas, Polars or PyArrow
            table, a dict of arrays, a DuckDB relation or a Spark DataFrame.
        groups: Protected attributes. Each is audited alone, then all of them crossed.
        decision: The column that says who was selected.
        score: The model's score: alone, beside a decision, or with `threshold` or `top`.
        threshold: Selected means `score >= threshold`.
        top: Select the best share, such as 0.03: rounded down, without a tie that overflows it.
        lower_selects: A lower score is the better one, so selected means `score <= threshold`.
        score_step: Bin the score at the multiples of this step, so that audits can be merged.
        outcome: What really happened.
        selected: The value or values that mean selected. Not needed for 0/1, true/false, yes/no.
        positive: The outcome or outcomes that make selecting correct. Likewise.
        adverse: Being selected harms the person.
        count: Each row stands for this many people.
        selected_count: Of `count`, this many were selected.
        weight: Sampling weights. They change estimates, not the amount of evidence.
        id: Names a person. A repeated id is a warning; ids are never in the result.
        reference: The group to compare with, by attribute. The default is the largest.
        bands: Cut points for a numeric attribute. A band includes its lower edge.
        unknown: Group values that mean not known. Blank always does.
        within: Compare only inside these strata.
        baseline: A second decision on the same people, to compare with.
        features: The model's inputs, to search for proxies and subgroups.
        population: Each group's share of the people the model is meant for: a mapping or a file.
        alternative_outcome: A yes/no or a number nearer the real goal than `outcome`.
        period: When each decision was made.
        final_decision: The decision after people could override the model.
        seed: Fixes the sample and the splits of the diagnostics.
        sheet: The sheet of a workbook. The default is the one with the named columns.
        encoding: A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        decimal: The decimal mark of a text file, where its numbers could be read either way.
        day_first: Whether 01/02/2024 in `period` is in February, where it could be either.
        memory_limit: The most memory the engine may use, such as "2GB".
        threads: The most threads the engine may use.
        policy: A TOML path, or a dict of the same shape. Without one there is no verdict.
        progress: Called with the current step and the share of it that is done, or None.

    Raises:
        InputError: The data, a keyword or the policy is wrong. The message says how to fix it.
    """
    keywords = {name: value for name, value in locals().items() if name in Spec.model_fields}
    return _run(data, keywords, policy, progress)


def hiring(
    data: object,
    *,
    exclude_below: float = 0.0,
    policy: PolicyLike | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> AuditResult:
    """Make the tables that New York City's Local Law 144 asks for. Takes `audit`'s keywords.

    A score with no `threshold`, `top` or `decision` gives scoring rates: the share of each group
    above the whole sample's median.

    Args:
        exclude_below: A group with less than this share of the people is listed, but left out of
            the impact ratios. The law allows up to 0.02.
    """
    if not isinstance(exclude_below, int | float | np.floating) or not 0 <= exclude_below < 0.5:
        raise InputError(f"`exclude_below` is {exclude_below!r}. Give a share, such as 0.02.")
    return _run(data, keywords, policy, progress, float(exclude_below))


def spec_for(keywords: Mapping[str, Any], policy: Policy | None) -> Spec:
    """Check the keywords, taking any that are left out from the policy's [data] table."""
    given = {name: value for name, value in keywords.items() if value is not None}
    written = {} if policy is None else policy.data.model_dump(exclude_unset=True)
    if any(name in given for name in DECIDERS):
        written = {name: value for name, value in written.items() if name not in DECIDERS}
    return validated(Spec, {**written, **given})


def announced(result: AuditResult, stacklevel: int) -> AuditResult:
    """Raise the result's warnings, which someone who reads only its tables would miss."""
    for message in result.warnings:
        warnings.warn(message, AuditWarning, stacklevel=stacklevel + 1)
    return result


def _run(
    data: object,
    keywords: Mapping[str, Any],
    source: PolicyLike | None,
    progress: Progress | None,
    exclude_below: float | None = None,
) -> AuditResult:
    policy = None if source is None else read_policy(source)
    spec, progress = resolve_population(spec_for(keywords, policy)), progress or silent
    at_median = exclude_below is not None and not spec.has_decision
    if at_median and spec.score is None:
        raise InputError("Hiring tables need `decision`, `selected_count` or `score`. Name one.")
    rows = SAMPLE_SIZE if spec.features or spec.alternative_outcome else None
    gathered = gather(data, spec, rows=rows, at_median=at_median, progress=progress)
    tally, tables = gathered.tally, None
    if at_median and tally.scale is not None:
        spec = spec.model_copy(update={"threshold": tally.scale.threshold})
    if exclude_below is not None:
        tables = Hiring(
            basis="scoring" if at_median else "selection",
            median=tally.scale.median if at_median and tally.scale else None,
            exclude_below=exclude_below,
            rows=(),
        )
    diagnosis = diagnose(spec, tally, gathered.rows, progress)
    document = assemble(spec, tally, policy, diagnosis, tables)
    return announced(AuditResult(document, input_paths(data)), stacklevel=3)
