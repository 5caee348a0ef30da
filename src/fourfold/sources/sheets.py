"""Rows as people lay them out: a title above the header, empty rows, totals and footnotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fourfold import limits
from fourfold.errors import InputError, listing
from fourfold.labels import key_of
from fourfold.sources.engines import DUCKDB
from fourfold.sources.scans import Request, Scan, positions
from fourfold.sources.structured import path_list
from fourfold.sources.texts import is_gzipped
from fourfold.sources.workspace import Workspace

# The header is looked for among this many rows.
TOP_ROWS = 100
# Every word for a total holds one of these.
_STEMS = ("tota", "sum", "gesamt", "ergebnis", "somme", "overall")

_WORD = (
    r"(?:grand[ -]?|sub[ -]?|sous-)?total(?:s|e|es)?|totaal|total g[eé]n[eé]ral|eindtotaal"
    r"|(?:ins)?gesamt(?:summe|ergebnis)?|(?:zwischen)?summe"
)
_TOTAL = re.compile(rf"\W*(?:{_WORD})\W*")
# Also a surname or a department ("Total Rewards"), so these count only in a row with gaps.
_PERHAPS_TOTAL = re.compile(rf"\b(?:{_WORD}|sum|somme|ergebnis|overall)\b")
_EVERYONE = re.compile(r"\b(?:all|alle|tous|todos|overall|sum|both|everyone)\b")
_STEM = re.compile("|".join(_STEMS))
_FILLER = re.compile(r"all|n/?a|[\W\d]*(?:e[-+]?\d+)?")

Row = tuple[int, list[str]]


@dataclass(frozen=True, order=True)
class Header:
    """A row that may be the header. Of two, the greater is the likelier."""

    matched: int
    width: int
    index: int = field(compare=False)
    names: tuple[str, ...] = field(compare=False)


def header_among(rows: Sequence[Sequence[str]], columns: Sequence[str]) -> Header | None:
    """Find the first row that names most of `columns`, or else the first that looks full."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    keys = set(map(key_of, columns))

    def header(index: int) -> Header:
        names = tuple(rows[index])
        return Header(len(keys & set(map(key_of, names))), filled[index], index, names)

    usual = Counter(len(row) for row, cells in zip(rows, filled, strict=True) if cells)
    width = max(usual, key=lambda length: (usual[length], length))
    most = max(cells for row, cells in zip(rows, filled, strict=True) if len(row) == width)
    best = header(
        next(i for i, row in enumerate(rows) if len(row) >= width and 2 * filled[i] > most)
    )
    for index in range(len(rows)):
        if best.matched == len(keys) and index >= best.index:
            break
        other = header(index)
        is_earlier = other.matched == best.matched > 1 and index < best.index
        if other.matched > best.matched or is_earlier:
            best = other
    return best


def may_hold_totals(lowered: str, counted: bool) -> bool:
    # Looking for a stem is far quicker than the pattern, and nearly always says no.
    has_word = any(stem in lowered for stem in _STEMS) and _PERHAPS_TOTAL.search(lowered)
    return bool(has_word or (counted and _EVERYONE.search(lowered)))


def read_csv(paths: Sequence[Path], width: int, workspace: Workspace, options: str) -> Any:
    """Read every cell as text, in columns s0, s1 and so on. DuckDB is left nothing to guess."""
    compression = "gzip" if is_gzipped(paths[0]) else "none"
    columns = ", ".join(f"s{position}: 'VARCHAR'" for position in range(width))
    return workspace.connection.sql(
        f"FROM read_csv({path_list(paths)}, auto_detect = false, columns = {{{columns}}}, "
        f"quote = '\"', escape = '\"', strict_mode = true, hive_partitioning = false, "
        f"compression = '{compression}', {options})"
    )


def scan_rows(
    rows: Iterable[Row], header: tuple[str, ...], name: str, request: Request, workspace: Workspace
) -> Scan:
    """Copy the needed cells of the rows that stand for people to a clean scratch file."""
    picks = request.picks(header, name)
    if not request.wanted.columns:
        return Scan(name, header, None)
    body = _Body(header, name, request)
    chosen = list(picks.values())
    clean = workspace.scratch_file()
    with clean.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
            [number, *[cells[at] for at in chosen]] for number, cells in body.people(rows)
        )
    options = f"header = false, new_line = '\\n', max_line_size = {4 * limits.LINE_BYTES}"
    native = read_csv([clean], len(picks) + 1, workspace, options)
    if totals := body.marked_totals():
        native = native.filter(f"s0 NOT IN ({', '.join(repr(str(row)) for row in totals)})")
    columns = {alias: f"s{index + 1}" for index, alias in enumerate(picks)}
    columns["place"] = f"'row ' || s0 || {DUCKDB.literal(f' of {name}')}"
    return Scan(name, header, DUCKDB.select(native, columns), body.notes(totals), placed=True)


class _Body:
    """Sorts the rows under a header into people and the rest."""

    def __init__(self, header: tuple[str, ...], name: str, request: Request) -> None:
        self.header, self.name, self.wanted = list(header), name, request.wanted
        self.needed = positions(self.wanted.columns, header, name)
        self.labels = set(positions(self.wanted.labels, header, name))
        self.kept = 0
        self.totals: list[int] = []
        self.footnotes: list[int] = []
        self.headers: list[int] = []
        # Full rows with the word "Total" in a column, which only the whole table can explain.
        self.marked: dict[int, list[int]] = {}
        self.wordless: set[int] = set()
        self.previous: list[str] = []
        # Among counts: rows that say "All" in a column, and the sums that they might repeat.
        self.counts = positions(self.wanted.numbers, header, name) if self.wanted.counted else []
        self.everyone: dict[int, list[Row]] = {}
        self.sums = dict.fromkeys(self.counts, 0)

    def people(self, rows: Iterable[Row]) -> Iterator[Row]:
        width, ended = len(self.header), False
        held: list[Row] = []  # footnotes, unless more people follow
        for number, cells in rows:
            text = "".join(cells).lower()
            if not text.strip():
                ended = True
            elif _STEM.search(text) and self._is_total(number, cells):
                self.totals.append(number)
                ended = True
            elif cells == self.header:
                self.headers.append(number)
            elif ended and len(held) < TOP_ROWS and self._is_remark(cells):
                held.append((number, cells))
            else:
                if held:
                    yield from (self._fitted(*row) for row in held)
                    held.clear()
                ended = False
                self.kept += 1
                self.previous = cells if len(cells) == width else self._fitted(number, cells)[1]
                if self.counts:
                    self._add_up(number, self.previous)
                yield number, self.previous
        self.footnotes = [number for number, _ in held]

    def _add_up(self, number: int, cells: list[str]) -> None:
        for at in self.sums:
            self.sums[at] += _digits(cells[at])
        for at, cell in enumerate(cells):
            if at not in self.needed and _EVERYONE.fullmatch(cell.strip().lower()):
                self.everyone.setdefault(at, []).append((number, cells))

    def _is_remark(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell.strip()]
        return len(filled) == 1 < len(self.header) and not _FILLER.fullmatch(filled[0])

    def _is_total(self, number: int, cells: list[str]) -> bool:
        keys = [cell.strip().lower() for cell in cells]
        words = [at for at, key in enumerate(keys) if len(key) < 80 and _PERHAPS_TOTAL.search(key)]
        if not words:
            return False
        exact = [at for at in words if _TOTAL.fullmatch(keys[at])]
        wordless = all(at in words or _FILLER.fullmatch(key) for at, key in enumerate(keys))
        # A person whose row has gaps still has labels; a total leaves one out, or stands in one.
        gaps = len(keys) < len(self.header) or any(
            keys[at] in ("", "-", "all") or at in exact for at in self.labels
        )
        if wordless and gaps:
            return True
        if (wordless or self.wanted.counted) and any(self._sums_up(keys[at], at) for at in words):
            return True
        for at in exact:
            self.marked.setdefault(at, []).append(number)
        if exact and wordless:
            self.wordless.add(number)
        return False

    def _sums_up(self, key: str, at: int) -> bool:
        """Whether this is "Sales total", under the rows of Sales."""
        named = _PERHAPS_TOTAL.sub("", key).strip(" :-")
        return (
            bool(named) and at < len(self.previous) and self.previous[at].strip().lower() == named
        )

    def _fitted(self, number: int, cells: list[str]) -> Row:
        width = len(self.header)
        named = max(at for at, name in enumerate(self.header) if name.strip() or at in self.needed)
        if len(cells) <= named:
            raise InputError(
                f"Row {number} of {self.name} has only {len(cells)} of the header's {width} "
                f"cells: {listing(cells, 4)}. If the file was cut off, save it again; otherwise "
                "complete or remove the row."
            )
        if "".join(cells[width:]).strip():
            raise InputError(
                f"Row {number} of {self.name} has {len(cells)} cells, and the header has {width}. "
                "Put quotes around any value that holds the separator, or remove the extra cells."
            )
        return number, (cells + [""] * width)[:width]

    def marked_totals(self) -> list[int]:
        """Among counts, every marked row repeats others. Among people, only a lone one does."""
        totals = set()
        for rows in self.marked.values():
            lone = len(rows) == 1 and rows[0] in self.wordless
            if (self.wanted.counted or lone) and len(rows) < self.kept:
                totals.update(rows)
        # "All" may be a real name, so it marks totals only if they equal the sum of the rest.
        for found in self.everyone.values():
            for at, whole in self.sums.items():
                if 2 * sum(_digits(cells[at]) for _, cells in found) == whole > 0:
                    totals.update(number for number, _ in found)
        return sorted(totals)

    def notes(self, marked_totals: list[int]) -> tuple[str, ...]:
        left_out = {
            "totals": sorted(self.totals + marked_totals),
            "the header again": self.headers,
            "notes under the table": self.footnotes,
        }
        notes = [
            f"Left out {_rows(rows)} of {self.name}: {what}, not people."
            for what, rows in left_out.items()
            if rows
        ]
        everyone = {at: [number for number, _ in rows] for at, rows in self.everyone.items()}
        for at, rows in (*self.marked.items(), *everyone.items()):
            if len(rows) < self.kept and (kept := sorted(set(rows) - set(marked_totals))):
                column = self.header[at] if at < len(self.header) else ""
                notes.append(
                    f"Column {column!r} says 'Total', 'All' or the like in {_rows(kept)} of "
                    f"{self.name}. They look like people, and were read as such; remove any "
                    "that are totals."
                )
        return tuple(notes)


def _digits(cell: str) -> int:
    """A whole number, whatever sets off its thousands."""
    return int(re.sub("[^0-9]", "", cell)[:30] or 0)


def _rows(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"
