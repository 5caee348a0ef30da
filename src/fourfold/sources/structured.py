"""Files that carry their own structure: Parquet and JSON Lines."""

import glob
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from fourfold import limits
from fourfold.errors import InputError
from fourfold.sources.engines import DUCKDB
from fourfold.sources.scans import Request, Scan
from fourfold.sources.workspace import Workspace


def path_list(paths: Iterable[Path]) -> str:
    """SQL that names exactly these files. DuckDB would take brackets in a name for a glob."""
    return f"[{', '.join(DUCKDB.literal(glob.escape(str(p.absolute()))) for p in paths)}]"


def scan_parquet(paths: Sequence[Path], request: Request, workspace: Workspace) -> list[Scan]:
    schemas: dict[str, list[tuple[Any, ...]]] = {}
    for file, *field in workspace.connection.execute(
        "SELECT file_name, name, coalesce(num_children, 0), type, duckdb_type "
        f"FROM parquet_schema({path_list(paths)})"
    ).fetchall():
        schemas.setdefault(str(Path(file)), []).append(tuple(field))

    def layout(path: Path) -> tuple[list[tuple[Any, ...]], list[str]]:
        return schemas[str(path.absolute())][1:], _partition_keys(path)

    scans = []
    for (fields, keys), alike in groupby(paths, layout):
        files = list(alike)
        stored = _top_level(fields)
        # A folder's name never overrules a column that the file holds.
        by_folder = bool(keys) and not {k.lower() for k in keys} <= {n.lower() for n in stored}
        native = workspace.connection.sql(
            f"FROM read_parquet({path_list(files)}, hive_partitioning = {by_folder}, "
            "hive_types_autocast = false)"
        )
        header = (*stored, *native.columns[len(stored) :])
        picks = {a: f"#{at + 1}" for a, at in request.picks(header, str(files[0])).items()}
        scans.append(Scan(str(files[0]), header, DUCKDB.select(native, picks)))
    return scans


def _partition_keys(path: Path) -> list[str]:
    return [part.split("=")[0] for part in path.absolute().parent.parts if part.count("=") == 1]


def _top_level(fields: list[tuple[Any, ...]]) -> list[str]:
    """Return the columns' true names: DuckDB renames a repeated one without a word."""
    names, nested = [], 0
    for name, children, *_ in fields:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += children
    return names


def scan_json(paths: Sequence[Path], request: Request, workspace: Workspace) -> list[Scan]:
    return [_scan_json(path, request, workspace) for path in paths]


def _scan_json(path: Path, request: Request, workspace: Workspace) -> Scan:
    source = (
        f"read_json_objects({path_list([path])}, format = 'auto', hive_partitioning = false, "
        f"maximum_object_size = {limits.LINE_BYTES})"
    )
    # Every record is looked at, since a key may first appear in the last one.
    keys = workspace.connection.execute(
        "SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS position "
        f"FROM (SELECT DISTINCT json_keys(json) AS keys FROM {source})) "
        f"GROUP BY key ORDER BY max(position), key LIMIT {limits.COLUMNS + 1}"
    ).fetchall()
    header = tuple(key for (key,) in keys)
    if not header:
        raise InputError(f"{path} has no rows. Give a JSON object on each line, one per person.")
    picks = request.picks(header, str(path))
    pointers = ", ".join(
        DUCKDB.literal("/" + header[at].replace("~", "~0").replace("/", "~1"))
        for at in picks.values()
    )
    native = workspace.connection.sql(
        f"SELECT json_extract_string(json, [{pointers}]) AS cells FROM {source}"
    )
    cells = {alias: f"cells[{index + 1}]" for index, alias in enumerate(picks)}
    return Scan(str(path), header, DUCKDB.select(native, cells), hasty=not request.careful)
