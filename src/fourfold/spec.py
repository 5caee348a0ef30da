"""What to audit: the role of each column, and how to read the table."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from fourfold.errors import InputError, listing, suggestion
from fourfold.labels import key_of, label_of

# The four ways to say who was selected.
DECIDERS = ("decision", "selected_count", "threshold", "top")


class Settings(BaseModel):
    """Something that a user wrote: frozen, with unknown keys refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _as_list(value: object) -> object:
    one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return [value] if one else list(value)  # type: ignore[call-overload]


def _as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _ascending(cuts: tuple[float, ...]) -> tuple[float, ...]:
    if not cuts or list(cuts) != sorted(set(cuts)):
        raise ValueError("give one or more cut points in rising order, such as [25, 40]")
    return cuts


def _one_or_more(kind: Any) -> BeforeValidator:
    return BeforeValidator(_as_list, json_schema_input_type=kind | list[kind])


_Scalar = str | float | bool
Label = Annotated[
    str, BeforeValidator(lambda value: label_of(value) or "", json_schema_input_type=_Scalar)
]
Labels = Annotated[tuple[Label, ...], _one_or_more(_Scalar)]
Column = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
Columns = Annotated[tuple[Column, ...], _one_or_more(str)]
Cuts = Annotated[tuple[float, ...], _one_or_more(float), AfterValidator(_ascending)]
Shares = dict[Label, float]


class Reading(Settings):
    """How to read a file, and what the engine may use. None of it changes what is measured."""

    sheet: Column | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    memory_limit: str | None = None
    threads: Annotated[int, Field(ge=1)] | None = None


class Roles(Reading):
    """Every keyword of an audit, each optional, as a policy's [data] table holds them."""

    groups: Columns = ()
    decision: Column | None = None
    score: Column | None = None
    threshold: float | None = None
    top: Annotated[float, Field(gt=0, lt=1)] | None = None
    lower_selects: bool = False
    score_step: Annotated[float, Field(gt=0)] | None = None
    outcome: Column | None = None
    selected: Labels = ()
    positive: Labels = ()
    adverse: bool = False
    count: Column | None = None
    selected_count: Column | None = None
    weight: Column | None = None
    id: Column | None = None
    reference: dict[Column, Label] = {}
    bands: dict[Column, Cuts] = {}
    unknown: Labels = ()
    within: Columns = ()
    baseline: Column | None = None
    features: Columns = ()
    population: Annotated[dict[Label, Shares] | Shares | str | None, BeforeValidator(_as_text)] = (
        None
    )
    alternative_outcome: Column | None = None
    period: Column | None = None
    final_decision: Column | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that has a role."""
        single = (
            *(self.decision, self.score, self.outcome, self.count, self.selected_count),
            *(self.weight, self.id, self.baseline, self.final_decision, self.period),
            self.alternative_outcome,
        )
        return (*self.groups, *self.within, *self.features, *filter(None, single))


class Spec(Roles):
    """Roles that fit together, and so describe one audit."""

    @property
    def has_decision(self) -> bool:
        """Whether the table says who was selected, in any of the four ways."""
        return any(getattr(self, name) is not None for name in DECIDERS)

    @property
    def slicings(self) -> tuple[tuple[str, ...], ...]:
        """Each attribute alone, then all of them crossed."""
        alone = tuple((attribute,) for attribute in self.groups)
        return (*alone, self.groups) if len(self.groups) > 1 else alone

    def reference_of(self, attribute: str) -> str | None:
        return _entry(self.reference, attribute)

    def bands_of(self, attribute: str) -> tuple[float, ...] | None:
        return _entry(self.bands, attribute)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if mistakes := [message for broken, message in self._rules() if broken]:
            raise ValueError("\n".join(mistakes))
        return self

    def _rules(self) -> Iterable[tuple[object, str]]:
        deciders = [name for name in DECIDERS if getattr(self, name) is not None]
        yield not self.groups, "Name at least one protected attribute in `groups` (--group)."
        yield len(deciders) > 1, f"{listing(deciders)} each say who was selected. Give only one."
        compared = [key_of(name) for name in (*self.groups, *self.within)]
        yield (
            len(set(compared)) < len(compared),
            "A column is named twice in `groups` and `within`. Name each once.",
        )
        for name, needed in _NEEDS.items():
            value = getattr(self, name)
            given = value is not None and value is not False and value != ()
            yield (
                given and all(getattr(self, other) is None for other in needed),
                f"`{name}` needs `{needed[0]}`. Name that column, or leave `{name}` out.",
            )
        for name in ("baseline", "final_decision"):
            yield (
                getattr(self, name) is not None and not self.has_decision,
                f"`{name}` is compared with a decision. Give `decision`, or `score` with "
                "`threshold` or `top`.",
            )
        for name in ("reference", "bands"):
            known = (*self.groups, *self.within) if name == "bands" else self.groups
            for column in getattr(self, name):
                yield (
                    key_of(column) not in map(key_of, known),
                    f"`{name}` names {column!r}, which is not among the groups: "
                    f"{listing(known)}.{suggestion(column, known)}",
                )


_NEEDS = {
    "threshold": ("score",),
    "top": ("score",),
    "lower_selects": ("score",),
    "score_step": ("score",),
    "selected_count": ("count",),
    "selected": ("decision", "baseline", "final_decision"),
    "positive": ("outcome", "alternative_outcome"),
}

T = TypeVar("T")
S = TypeVar("S", bound=BaseModel)


def _entry(by_column: Mapping[str, T], column: str) -> T | None:
    return next((v for name, v in by_column.items() if key_of(name) == key_of(column)), None)


def differing_roles(first: Roles, second: Roles, among: Iterable[str]) -> list[str]:
    """The keywords that would measure something else. Case and ways of reading do not count."""

    def folded(value: object) -> object:
        if isinstance(value, Mapping):
            return {key_of(key): folded(entry) for key, entry in value.items()}
        if isinstance(value, tuple):
            return [folded(entry) for entry in value]
        return key_of(value) if isinstance(value, str) else value

    # A population is stored as read, so it cannot be compared with a path.
    names = sorted(set(among) - {*Reading.model_fields, "seed", "population"})
    return [name for name in names if folded(getattr(first, name)) != folded(getattr(second, name))]


def validated(model: type[S], content: Mapping[str, Any], source: str = "") -> S:
    """Build `model`, or raise one InputError that lists every mistake in `content`."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError(report_of(mistakes_in(model, error), source)) from None


def report_of(mistakes: list[str], source: str) -> str:
    if len(mistakes) == 1:
        return f"{source}: {mistakes[0]}" if source else mistakes[0]
    opening = f"{source} has" if source else "There are"
    return f"{opening} {len(mistakes)} mistakes:" + "".join(f"\n- {m}" for m in mistakes[:40])


def mistakes_in(model: type[BaseModel], error: ValidationError) -> list[str]:
    """Reword pydantic's errors, naming the key and the nearest valid name."""
    mistakes = []
    for found in error.errors():
        path = [part for part in found["loc"] if not str(part).startswith(("[", "dict[", "func"))]
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in path).lstrip(".")
        if found["type"] == "extra_forbidden":
            valid = _keys_at(model, path[:-1])
            hint = suggestion(str(path[-1]), valid) or f" The keys are {listing(valid, 40)}."
            problem = f"no such key.{hint}"
        elif found["type"] == "literal_error":
            valid = found["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            problem = (
                f"{found['input']!r} is not one of {found['ctx']['expected']}."
                f"{suggestion(str(found['input']), valid)}"
            )
        elif found["type"] == "value_error":
            problem = str(found["ctx"]["error"])
        elif found["type"] == "missing":
            problem = "this key is required."
        else:
            problem = f"{found['msg'].replace('Input', 'it')}, not {listing([found['input']])}."
        mistakes += [f"{key}: {line}" if key else line for line in problem.split("\n")]
    return list(dict.fromkeys(mistakes))


def _keys_at(model: type[BaseModel], path: list[str | int]) -> list[str]:
    for part in path:
        if field := model.model_fields.get(str(part)):
            options = (field.annotation, *get_args(field.annotation))
            nested = (t for t in options if isinstance(t, type) and issubclass(t, BaseModel))
            model = next(nested, model)
    return list(model.model_fields)
