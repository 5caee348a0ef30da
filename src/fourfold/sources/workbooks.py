"""Excel workbooks, read by calamine."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from fourfold import limits
from fourfold.errors import InputError, listing, suggestion
from fourfold.labels import key_of, label_of
from fourfold.sources import sheets
from fourfold.sources.scans import Request, Scan, check_width
from fourfold.sources.workspace import Workspace


def scan_workbooks(paths: Sequence[Path], request: Request, workspace: Workspace) -> list[Scan]:
    scans = []
    for path in paths:
        workspace.progress(f"Reading {path.name}", None)
        try:
            _check_size(path)
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                scans.append(_scan(book, path, request, workspace))
        except (CalamineError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} cannot be opened as a workbook ({error}). If it is cut off, zipped or "
                "has a password, save it again as plain xlsx or CSV."
            ) from error
    return scans


def _check_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, and the limit is {limits.WORKBOOK_BYTES:,}. "
            "Save the sheet as CSV."
        )


def _scan(book: CalamineWorkbook, path: Path, request: Request, workspace: Workspace) -> Scan:
    sheet, header = _chosen(book, path, request)
    body = islice(_rows(sheet, request), header.index + 1, None)
    name = f"{path} (sheet {sheet.name!r})"
    scan = sheets.scan_rows(body, header.names, name, request, workspace)
    if request.reading.sheet is None and len(book.sheet_names) > 1:
        return replace(scan, notes=(f"Read sheet {sheet.name!r} of {path}.", *scan.notes))
    return scan


def _chosen(
    book: CalamineWorkbook, path: Path, request: Request
) -> tuple[CalamineSheet, sheets.Header]:
    """Find the one sheet that holds the wanted columns, or else the one that comes nearest."""
    columns = request.wanted.columns
    best, complete = None, []
    for name in _candidates(book, path, request.reading.sheet):
        sheet = book.get_sheet_by_name(name)
        check_width(sheet.width, str(path))
        top = [cells for _, cells in islice(_rows(sheet, request), sheets.TOP_ROWS)]
        if header := sheets.header_among(top, columns):
            if columns and header.matched == len(set(map(key_of, columns))):
                complete.append(name)
            if best is None or header > best[1]:
                best = sheet, header
    if len(complete) > 1:
        raise InputError(
            f"Several sheets of {path} hold these columns: {listing(complete)}. Name one with "
            "`sheet` (--sheet)."
        )
    if best is None:
        raise InputError(f"{path} is empty. Give a sheet with a header and a row for each person.")
    return best


def _candidates(book: CalamineWorkbook, path: Path, named: str | None) -> list[str]:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if named is None:
        return names
    if found := [name for name in names if key_of(name) == key_of(named)]:
        return [named] if named in found else found
    raise InputError(
        f"There is no sheet {named!r} in {path}.{suggestion(named, names)} Its sheets are "
        f"{listing(names)}."
    )


def _rows(sheet: CalamineSheet, request: Request) -> Iterator[sheets.Row]:
    mark = request.reading.decimal or "."

    def text(cell: object) -> str:
        if isinstance(cell, str):
            return cell
        written = label_of(cell) or ""
        # `decimal` is about numbers typed as text, and must not turn a true 1.234 into 1234.
        return written.replace(".", mark) if isinstance(cell, float) else written

    if sheet.start is not None:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, list(map(text, cells))
