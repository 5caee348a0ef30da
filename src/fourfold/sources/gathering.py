"""From the user's data to a tally, and to rows if they are asked for."""

from dataclasses import dataclass, replace

from fourfold.progress import Progress, silent
from fourfold.rows import Rows
from fourfold.sources.answers import YES_NO_AXES
from fourfold.sources.cleaning import tally_of
from fourfold.sources.counting import count_cells, repeated_ids
from fourfold.sources.grouping import refuse_unfit_groups
from fourfold.sources.sampling import sample_rows
from fourfold.sources.tables import Table, Wanted, read
from fourfold.spec import Spec
from fourfold.tally import Tally


@dataclass(frozen=True)
class Gathered:
    tally: Tally
    rows: Rows | None


def gather(
    data: object,
    spec: Spec,
    *,
    rows: int | None = None,
    at_median: bool = False,
    progress: Progress = silent,
) -> Gathered:
    """Count `data`, and fetch about `rows` people at most. `at_median` selects above the median."""

    def job(table: Table) -> Gathered:
        progress("Counting", None)
        tally = tally_of(count_cells(table, spec, at_median), spec, at_median, table.name)
        refuse_unfit_groups(tally)
        warnings = list(tally.warnings)
        if spec.id is not None and (repeated := repeated_ids(table, spec.id)):
            warnings.append(
                f"In column {spec.id!r}, {repeated:,} repeated "
                f"{'id stands' if repeated == 1 else 'ids stand'} in more than one row. Each row "
                "is counted as a person, so intervals may be too narrow."
            )
        sample = None
        if rows is not None:
            progress("Reading rows", None)
            sample = sample_rows(table, spec, tally, rows)
        notes = (*table.notes, *tally.notes)
        return Gathered(replace(tally, notes=notes, warnings=tuple(warnings)), sample)

    return read(data, _wanted(spec, rows is not None), spec, job, progress=progress)


def _wanted(spec: Spec, rows: bool) -> Wanted:
    def columns(*roles: str) -> tuple[str, ...]:
        return tuple(column for role in roles if (column := getattr(spec, role)) is not None)

    compared = (*spec.groups, *spec.within)
    banded = tuple(column for column in compared if spec.bands_of(column))
    return Wanted(
        labels=(*(c for c in compared if c not in banded), *columns(*YES_NO_AXES, "period", "id")),
        numbers=(*banded, *columns("score", "count", "selected_count", "weight")),
        features=(*spec.features, *columns("alternative_outcome")) if rows else (),
        blanks=dict.fromkeys(banded, spec.unknown),
        counted=spec.count is not None,
    )
