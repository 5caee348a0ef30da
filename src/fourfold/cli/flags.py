"""The flags that commands share. Each has its keyword's name, and a list's is in the singular."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from fourfold.errors import InputError

_COLUMNS = Group("Columns", sort_key=1)
_COMPARISONS = Group("Comparisons", sort_key=2)
_DIAGNOSTICS = Group("Where bias enters", sort_key=3)
_READING = Group("Reading the file", sort_key=4)
OUTPUT = Group("Output", sort_key=5)

_column, _comparison = Parameter(group=_COLUMNS), Parameter(group=_COMPARISONS)
_diagnostic, _reading = Parameter(group=_DIAGNOSTICS), Parameter(group=_READING)
_output = Parameter(group=OUTPUT)
_any_value = Parameter(allow_leading_hyphen=True)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    sheet: Annotated[str | None, _reading] = None
    "The sheet of a workbook. Default: the one with the named columns."
    encoding: Annotated[str | None, _reading] = None
    "The file's encoding, if not UTF-8, UTF-16 or Windows-1252."
    decimal: Annotated[Literal[".", ","] | None, _reading] = None
    "The decimal mark, where numbers could be read either way."
    day_first: Annotated[bool | None, _reading, Parameter(negative="--no-day-first")] = None
    "Whether 01/02/2024 is in February."
    memory_limit: Annotated[str | None, _reading] = None
    "The most memory the engine may use, such as 2GB."
    threads: Annotated[int | None, _reading] = None
    "The most threads the engine may use."

    def keywords(self) -> dict[str, Any]:
        """The flags that were given, as the library's keywords."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in given.items() if value is not None}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class DataFlags(ReadingFlags):
    groups: Annotated[list[str] | None, _column, Parameter(name="--group")] = None
    "A protected attribute. Repeat it: each is audited alone, then all crossed."
    decision: Annotated[str | None, _column] = None
    "Who was selected."
    score: Annotated[str | None, _column] = None
    "The model's score: alone, beside a decision, or with --threshold or --top."
    threshold: Annotated[float | None, _column] = None
    "Selected means a score of at least this."
    top: Annotated[float | None, _column] = None
    "Selected means the best share of scores, such as 0.03."
    lower_selects: Annotated[bool | None, _column] = None
    "Selected means a score of at most the threshold."
    outcome: Annotated[str | None, _column] = None
    "What really happened."
    selected: Annotated[list[str] | None, _column] = None
    "A decision that means selected, unless it is 1, true or yes."
    positive: Annotated[list[str] | None, _column] = None
    "An outcome that makes selecting correct, unless it is 1, true or yes."
    adverse: Annotated[bool | None, _column] = None
    "Being selected harms the person."
    count: Annotated[str | None, _column] = None
    "Each row stands for this many people."
    selected_count: Annotated[str | None, _column] = None
    "Of --count, this many were selected."
    weight: Annotated[str | None, _column] = None
    "Sampling weights."
    id: Annotated[str | None, _column] = None
    "Names a person. A repeated id is a warning."
    reference: Annotated[list[str] | None, _comparison] = None
    "The group to compare with, as race=Caucasian. Default: the largest."
    bands: Annotated[list[str] | None, _comparison, Parameter(name=["--band", "--bands"])] = None
    "Cut points for a numeric attribute, as age=25,40."
    unknown: Annotated[list[str] | None, _comparison, _any_value] = None
    "A group value that means not known. Blank always does."
    within: Annotated[list[str] | None, _comparison] = None
    "Compare only inside these strata, such as job."
    baseline: Annotated[str | None, _comparison] = None
    "A second decision on the same people, to compare with."
    score_step: Annotated[float | None, _comparison] = None
    "Bin the score at multiples of this, so that audits can be merged."
    features: Annotated[list[str] | None, _diagnostic, Parameter(name="--feature")] = None
    "An input of the model, to search for proxies and subgroups. Repeat it."
    population: Annotated[str | None, _diagnostic] = None
    "A file of each group's share of the population."
    alternative_outcome: Annotated[str | None, _diagnostic] = None
    "A yes/no or a number nearer the real goal than the outcome."
    period: Annotated[str | None, _diagnostic] = None
    "When each decision was made."
    final_decision: Annotated[str | None, _diagnostic] = None
    "The decision after people could override the model."
    seed: Annotated[int | None, _diagnostic] = None
    "Fixes samples and splits. Default: 0."

    def keywords(self) -> dict[str, Any]:
        given = super().keywords()
        if self.reference:
            given["reference"] = _pairs(self.reference, "--reference", "race=Caucasian")
        if self.bands:
            cuts = _pairs(self.bands, "--band", "age=25,40")
            given["bands"] = {column: text.split(",") for column, text in cuts.items()}
        return given


def _pairs(texts: list[str], flag: str, example: str) -> dict[str, str]:
    pairs = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not equals or column in pairs:
            raise InputError(f"{flag} {text}: write it once for each column, as {flag} {example}.")
        pairs[column] = value
    return pairs


MinCell = Annotated[
    int | None, _output, Parameter(help="Withhold counts under this size from the report.")
]
PolicyFlag = Annotated[
    Path | None, Parameter(help="A TOML policy to judge by. Its data table can stand for flags.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ViewFlags:
    format: Annotated[Literal["text", "markdown"], _output] = "text"
    "What to print."
    json: Annotated[str | None, _output, _any_value] = None
    "Write the document here. With -, print it and nothing else."
    report: Annotated[Path | None, _output] = None
    "Write the report here, as one HTML file."
    min_cell: MinCell = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class OutputFlags(ViewFlags):
    detailed: Annotated[bool, _output] = False
    "Print every rate, count and gap, and all the evidence."
    csv: Annotated[Path | None, _output] = None
    "Write the tables into this folder, or stacked in this .csv file."
    summary: Annotated[Path | None, _output] = None
    "Write a short Markdown summary here, fit for a pull request."
    junit: Annotated[Path | None, _output] = None
    "Write the verdict here, as JUnit XML."
    require_pass: Annotated[bool, _output] = False
    "Refuse to run without a policy, so that exit status 0 always means a pass."
