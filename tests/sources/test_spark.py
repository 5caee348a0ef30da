"""The same cases and the same audits, on a real Spark cluster."""

import pyarrow as pa
import pytest

from fourfold.errors import InputError
from fourfold.sources.tables import Wanted, batches, read_columns
from fourfold.spec import Reading
from tests.engines import CASES, DRAWN, cells, draws_of, spark  # noqa: F401

# ruff: noqa: F811 (the imported fixture is used by name)


def on_spark(spark, columns):
    return spark.createDataFrame(pa.table(columns))


def test_every_case_reads_as_in_the_other_containers(spark):
    rows = max(len(values) for _, values, _ in CASES.values())
    frame = on_spark(
        spark, {name: (case[1] + [None] * rows)[:rows] for name, case in CASES.items()}
    )
    ways = {way: [name for name in CASES if CASES[name][0] == way] for way, _, _ in CASES.values()}
    wanted = Wanted(**ways, blanks={name: ["?", -999] for name in CASES})
    found = read_columns(frame, wanted, Reading())
    for name, (_, _, expected) in CASES.items():
        assert cells(found[name])[: len(expected)] == expected, name


def test_odd_names_and_types(spark):
    columns = {
        'a"; drop': pa.array([2**53 + 1, None]),
        "a.b": pa.array([0.1, None], pa.float32()),
        "`${x}`": pa.array([0.7, float("nan")], pa.float32()),
        "*": ["it's \\", "1"],
    }
    wanted = Wanted(('a"; drop', "A.B"), ("`${x}`", "*"), blanks={"*": ["it's \\"]})
    [(whole, found)] = batches(on_spark(spark, columns), wanted, Reading())
    assert list(whole.columns) == list(columns)
    assert cells(found.iloc[0]) == ["9007199254740993", "0.1", 0.7, None]
    assert cells(found.iloc[1]) == [None, None, None, 1]


def test_a_word_that_java_takes_for_a_number_is_refused(spark):
    with pytest.raises(InputError, match="'score' holds '5d' in the table"):
        read_columns(on_spark(spark, {"score": ["1", "5d"]}), Wanted((), ("score",)), Reading())


def test_the_draw_is_the_same_as_on_duckdb(spark):
    assert draws_of(on_spark(spark, DRAWN)) == draws_of(DRAWN)
