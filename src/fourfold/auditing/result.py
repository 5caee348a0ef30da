"""What an audit returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from fourfold.auditing.assembly import assemble
from fourfold.errors import InputError, listing
from fourfold.files import PathLike, json_text, read_json, refuse_overwrite, write_text
from fourfold.policy import PolicyLike, read_policy
from fourfold.records.base import stored
from fourfold.records.document import AuditDocument
from fourfold.records.figures import People
from fourfold.records.verdict import Verdict
from fourfold.spec import differing_roles
from fourfold.views import frames
from fourfold.views.markdown import markdown_of
from fourfold.views.sections.outline import audit_sections
from fourfold.views.sections.verdict import verdict_section
from fourfold.views.terminal import text_of

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult:
    """A finished audit. Each table is a fresh tidy pandas frame; an undefined figure is NaN."""

    document: AuditDocument
    inputs: tuple[Path, ...] = ()  # never written over

    @property
    def verdict(self) -> Verdict | None:
        """Pass, fail or inconclusive, with each check. None without a policy."""
        return self.document.verdict

    @property
    def people(self) -> People:
        """How many people were used, unknown, or left out and why."""
        return self.document.people

    @property
    def warnings(self) -> tuple[str, ...]:
        """What in the data may make the figures mislead."""
        return self.document.warnings

    @property
    def notes(self) -> tuple[str, ...]:
        """What was tidied or skipped."""
        return self.document.notes

    @property
    def counts(self) -> pd.DataFrame:
        """Each group's size and its four counts, never weighted."""
        return frames.table(self.document, "counts")

    @property
    def rates(self) -> pd.DataFrame:
        """Each rate of each group, with its counts and interval."""
        return frames.table(self.document, "rates")

    @property
    def gaps(self) -> pd.DataFrame:
        """Each group's difference from the reference, and its ratio to it."""
        return frames.table(self.document, "gaps")

    @property
    def impact(self) -> pd.DataFrame:
        """Each group's favourable rate over the most favoured group's."""
        return frames.table(self.document, "impact")

    @property
    def scores(self) -> pd.DataFrame:
        """Each group's AUC and mean scores."""
        return frames.table(self.document, "scores")

    @property
    def calibration(self) -> pd.DataFrame:
        """Each group's share of people, and outcome rate, in each band of the score."""
        return frames.table(self.document, "calibration")

    @property
    def curves(self) -> pd.DataFrame:
        """Every rate at every threshold. `tpr` against `fpr` is the ROC curve."""
        return frames.curves(self.document)

    @property
    def tradeoffs(self) -> pd.DataFrame:
        """What each group's base rate would force if it had the reference's other rates."""
        return frames.table(self.document, "tradeoffs")

    @property
    def conditional(self) -> pd.DataFrame:
        """The comparisons inside the strata of `within`."""
        return frames.table(self.document, "conditional")

    @property
    def changes(self) -> pd.DataFrame:
        """How each gap changes from the `baseline` decision to this one."""
        return frames.table(self.document, "changes")

    @property
    def entry_points(self) -> pd.DataFrame:
        """The six places where bias enters: found, not found or not checked."""
        return frames.table(self.document, "entry_points")

    @property
    def proxies(self) -> pd.DataFrame:
        """How well features predict each attribute, strongest first."""
        return frames.table(self.document, "proxies")

    @property
    def subgroups(self) -> pd.DataFrame:
        """Confirmed subgroups with worse rates than their surroundings."""
        return frames.table(self.document, "subgroups")

    def judge(self, policy: PolicyLike) -> "AuditResult":
        """Return this audit under another policy. It needs no data."""
        old, new = self.document, read_policy(policy)
        if differing := differing_roles(old.settings, new.data, new.data.model_fields_set):
            raise InputError(
                f"The policy's [data] table sets {listing(differing)} otherwise than this audit "
                "did. Audit the data again under it, or remove those keys."
            )
        return AuditResult(assemble(old.settings, old.tally, new, old, old.hiring), self.inputs)

    def assert_passes(self) -> None:
        """Raise AssertionError, with the reasons, unless the verdict is a pass."""
        __tracebackhide__ = True
        if self.verdict is None:
            raise AssertionError("There is no policy, so nothing passed. Give `policy`.")
        if self.verdict.result != "pass":
            raise AssertionError(text_of([verdict_section(self.document)]))

    def to_dict(self) -> dict[str, Any]:
        """The audit document. It holds the tally, whose small cells can identify people."""
        return self.document.model_dump(mode="json")

    @classmethod
    def from_dict(cls, document: Mapping[str, Any], source: str = "The document") -> Self:
        return cls(stored(AuditDocument, document, source))

    def to_markdown(self, *, detailed: bool = False) -> str:
        return markdown_of(audit_sections(self.document, detailed))

    def save(self, path: PathLike) -> None:
        """Write the audit document as JSON, for `fourfold.load`."""
        refuse_overwrite(path, self.inputs)
        write_text(path, json_text(self.to_dict()))

    def to_html(self, *, min_cell: int | None = None) -> str:
        """The report as one page. `min_cell` withholds counts under that size."""
        from fourfold.auditing.withholding import withhold
        from fourfold.views.report.page import audit_page

        return audit_page(*withhold(self.document, min_cell))

    def write_report(self, path: PathLike, *, min_cell: int | None = None) -> None:
        """Write the report as one HTML file. `min_cell` withholds counts under that size."""
        refuse_overwrite(path, self.inputs)
        write_text(path, self.to_html(min_cell=min_cell))

    def charts(self) -> "dict[str, alt.TopLevelMixin]":
        """The report's charts by name, as Altair objects."""
        from fourfold.views.charts import audit_charts

        return dict(audit_charts(self.document))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AuditResult) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return text_of(audit_sections(self.document, detailed=False))

    def _repr_html_(self) -> str:
        from fourfold.views.report.page import audit_body

        return audit_body(self.document)


def read_audit(path: PathLike) -> AuditResult:
    document = read_json(path)
    if document.get("kind") != "audit":
        raise InputError(f"{path} is not a saved audit. Give a file written by `--json`.")
    return AuditResult(stored(AuditDocument, document, str(path)), (Path(path),))
