"""Yes/no columns: which of their values mean yes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fourfold.errors import InputError, listing, suggestion
from fourfold.labels import NO, NOT_AVAILABLE, YES, key_of, label_of
from fourfold.spec import Spec
from fourfold.tally import Axis, Codes, Floats

YES_NO_AXES: tuple[Axis, ...] = ("decision", "baseline", "final_decision", "outcome")

Answers = tuple[tuple[str, ...], tuple[str, ...]]  # the labels for no, and for yes


@dataclass(frozen=True)
class Distinct:
    """A column as its few distinct labels, so that cleaning never loops over rows."""

    labels: list[str | None]
    index: Codes

    @classmethod
    def of(cls, values: "pd.Series") -> "Distinct":
        index, distinct = pd.factorize(values, use_na_sentinel=False)
        return cls([label_of(value) for value in np.asarray(distinct)], index.astype(np.int64))

    def people_by_label(self, people: Floats) -> dict[str, float]:
        """Commonest first, and ties in sort order, whatever the order of the rows."""
        totals: Counter[str] = Counter()
        for label, total in zip(self.labels, np.bincount(self.index, people), strict=True):
            if label is not None:
                totals[label] += total
        return dict(sorted(totals.items(), key=lambda item: (-round(item[1], 6), item[0])))

    def codes(self, code_by_key: dict[str, int]) -> Codes:
        found = [code_by_key.get(key_of(label), -1) for label in self.labels]
        return np.array(found, dtype=np.int64)[self.index]


def answer_codes(values: Distinct, answers: Answers) -> Codes:
    return values.codes({key_of(label): yes for yes in (0, 1) for label in answers[yes]})


def find_answers(values: Distinct, people: Floats, role: str, spec: Spec) -> Answers:
    """Sort a column's labels into no and yes, or refuse to guess."""
    keyword = "positive" if role.endswith("outcome") else "selected"
    column, named = getattr(spec, role), getattr(spec, keyword)
    wanted = {_meaning(value) for value in named}
    labels = [
        label
        for label in values.people_by_label(people)
        if key_of(label) not in NOT_AVAILABLE or _meaning(label) in wanted
    ]
    held = {_meaning(label) for label in labels}
    # A second decision or outcome may be plain yes/no while the first has its own words.
    first = "outcome" if keyword == "positive" else "decision"
    if role != first and getattr(spec, first) is not None:
        named = tuple(value for value in named if _meaning(value) in held)
    if not labels:
        raise InputError(f"Column {column!r} is blank in every row. Name another as `{role}`.")
    if absent := [value for value in named if _meaning(value) not in held]:
        raise InputError(
            f"`{keyword}` names {listing(absent)}, which no row of column {column!r} holds. "
            f"Its values are {listing(labels)}.{suggestion(absent[0], labels)}"
        )
    if not named and not held <= {"0", "1"}:
        question = "the outcome that makes selecting correct" if first == "outcome" else "selected"
        hint = (
            " If it is a score, give it as `score`." if len(held) > 8 and role == "decision" else ""
        )
        raise InputError(
            f"Column {column!r} holds {listing(sorted(labels))}. Which means {question}? "
            f"Name it with `{keyword}` (--{keyword}).{hint}"
        )
    yes = wanted if named else {"1"}
    return (
        tuple(label for label in labels if _meaning(label) not in yes),
        tuple(label for label in labels if _meaning(label) in yes),
    )


def answer_warning(column: str, answers: Answers) -> str | None:
    """Several values read as no may hide a misspelt yes, or a case that is still open."""
    no, yes = answers
    if len({_meaning(label) for label in no}) < 2:
        return None
    return (
        f"In column {column!r}, only {listing(yes)} counts as yes; {listing(no)} all count as no. "
        "If one of those means not known, leave it blank."
    )


def _meaning(label: str) -> str:
    key = key_of(label)
    return "1" if key in YES else "0" if key in NO else key
