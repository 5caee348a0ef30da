"""A written policy: the definitions that a team chose, their limits, and its reasons."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from fourfold.definitions import DEFINITIONS, METRICS, DefinitionName, MetricName
from fourfold.errors import InputError
from fourfold.files import PathLike, read_text
from fourfold.spec import Columns, Roles, Settings, mistakes_in, report_of

POLICY_FORMAT = 1


class Check(Settings):
    """One limit on how far groups may differ."""

    definition: DefinitionName | None = None
    metric: MetricName | None = None
    attribute: Columns = ()
    against: Literal["all", "reference"] = "all"
    max_gap: Annotated[float, Field(ge=0, lt=1, strict=True)] | None = None
    min_ratio: Annotated[float, Field(gt=0, le=1, strict=True)] | None = None
    rationale: str = ""

    @property
    def title(self) -> str:
        if self.definition:
            return DEFINITIONS[self.definition].title
        return f"equal {METRICS[self.metric or 'selection_rate'].title}"

    def metrics(self, adverse: bool) -> tuple[MetricName, ...]:
        """The rates that this check compares; none if it concerns the score."""
        if self.definition:
            return DEFINITIONS[self.definition].metrics(adverse)
        return (self.metric,) if self.metric else ()


class Mitigation(Settings):
    """What a remedy may do, and what it must keep."""

    allow_group_aware: bool = False
    false_positive_cost: Annotated[float, Field(ge=0)] = 1.0
    false_negative_cost: Annotated[float, Field(ge=0)] = 1.0
    min_benefit: Annotated[float, Field(ge=0, le=1)] = 0.5
    accept_labels: str | None = None


class Policy(Settings):
    """The contents of a policy file."""

    format: Literal[1] = 1
    name: str = "Unnamed policy"
    confidence: Annotated[float, Field(ge=0.5, le=0.9999)] = 0.95
    min_group_size: Annotated[int, Field(ge=0)] = 0
    check: tuple[Check, ...] = ()
    rejected: dict[Literal[DefinitionName, MetricName], str] = {}
    mitigation: Mitigation = Mitigation()
    data: Roles = Roles()

    def to_dict(self) -> dict[str, Any]:
        """The policy in the shape of its file."""
        return self.model_dump(mode="json", exclude_unset=True)


PolicyLike = PathLike | Mapping[str, Any] | Policy


def read_policy(source: PolicyLike) -> Policy:
    """Read a TOML file or a dict of the same shape, reporting all its mistakes at once."""
    if isinstance(source, Policy):
        return source
    if isinstance(source, Mapping):
        return _validated(source, "The policy")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"`policy` is a {type(source).__name__}. Give a TOML path or a dict.")
    try:
        content = tomllib.loads(read_text(source))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{source} is not valid TOML: {error}. Text goes in straight double quotes."
        ) from error
    data = content.get("data")
    if isinstance(data, dict) and isinstance(data.get("population"), str):
        data["population"] = str(Path(source).parent / data["population"])
    return _validated(content, str(source))


def _validated(content: Mapping[str, Any], source: str) -> Policy:
    version = content.get("format")
    if isinstance(version, int) and version > POLICY_FORMAT:
        raise InputError(
            f"{source} has format {version}, and this Fourfold reads up to format "
            f"{POLICY_FORMAT}. Upgrade Fourfold."
        )
    mistakes = _mistakes_of_meaning(content)
    try:
        policy = Policy.model_validate(content)
    except ValidationError as error:
        raise InputError(report_of(mistakes_in(Policy, error) + mistakes, source)) from None
    if mistakes:
        raise InputError(report_of(mistakes, source))
    return policy


def _mistakes_of_meaning(content: Mapping[str, Any]) -> list[str]:
    # Read from the raw content: pydantic runs no model validator beside a mistyped field.
    checks = content.get("check") or []
    if not isinstance(checks, list | tuple):
        return ["check: write each check under [[check]], with two brackets."]
    if not checks:
        return [
            "check: no definition is chosen. Add a [[check]] with a definition, a limit and a "
            "rationale; Fourfold has no default."
        ]
    rejected = content.get("rejected")
    mistakes = []
    for number, check in enumerate(checks, start=1):
        if not isinstance(check, Mapping):
            continue
        for first, second in (("definition", "metric"), ("max_gap", "min_ratio")):
            if (check.get(first) is None) == (check.get(second) is None):
                mistakes.append(f"check[{number}]: give exactly one of `{first}` and `{second}`.")
        if not str(check.get("rationale") or "").strip():
            mistakes.append(
                f"check[{number}].rationale: say why this definition fits the harm at stake."
            )
        if isinstance(rejected, Mapping) and str(check.get("definition")) in rejected:
            mistakes.append(
                f"rejected.{check['definition']}: check[{number}] chooses it. Remove one of them."
            )
    return mistakes
