import polars as pl
import pytest

import offbeat
from offbeat.spark import write_findings
from offbeat.spark.partitions import Partitions
from tests.spark import synthetic
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")

KINDS = {
    "itemsets": {"min_count": 20, "kind": "closed"},
    "rules": {"min_count": 20, "min_confidence": 0.6, "max_antecedent": 2, "all": True},
    "anomalies": {"min_count": 30, "max_antecedent": 2, "all": True},
    "exceptions": {"min_count": 30, "max_antecedent": 1, "min_exception_count": 5, "all": True},
    "rare": {"all": True, "max_length": 3},
    "negative": {"min_count": 60, "all": True},
}


def basket_frame():
    return pl.DataFrame({"items": synthetic.baskets()})


SOURCES = {
    1: synthetic.table,
    3: lambda: basket_frame().sort(pl.col("items").list.sort().list.join(",")),
    16: lambda: synthetic.table().sort("ward", "drug", "age"),
}


@pytest.fixture(scope="module", params=SOURCES, ids=lambda n: f"{n} partitions")
def both(request, spark):
    frame = SOURCES[request.param]()
    return offbeat.read(on_spark(spark, frame, request.param)), offbeat.read(frame)


@pytest.fixture(scope="module")
def table(spark):
    frame = synthetic.table().sort("room")
    return offbeat.read(on_spark(spark, frame)), offbeat.read(frame)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_equals_the_local_result(both, kind):
    # The local search goes first, so that the workers find its kernel compiled.
    expected, found = (getattr(offbeat, f"find_{kind}")(one, **KINDS[kind]) for one in both[::-1])
    assert list(found) == list(expected) != []


def test_scan_and_a_recheck_of_it(table):
    found, expected = (offbeat.scan(data) for data in table)
    assert len({finding["kind"] for finding in expected}) >= 3
    assert list(found) == list(expected)
    assert list(offbeat.check(table[0], found)) == list(offbeat.check(table[1], expected))


def test_a_claim_is_matched_in_the_whole_and_not_in_each_part(table):
    # The first part has room A1 and no a1, which must not pass for it.
    found, expected = (offbeat.check(data, "room=a1, age>30 -> ward=S") for data in table)
    assert list(found) == list(expected)
    assert sorted(map(tuple, found.rows(0).collect())) == sorted(expected.rows(0).rows())


def test_oversized_projections_are_split(table, configured):
    configured(taskSize=1_500)
    options = KINDS["exceptions"] | {"max_antecedent": 2, "min_count": 60}
    found, expected = (offbeat.find_exceptions(data, **options) for data in table)
    assert list(found) == list(expected) != []
    with pytest.raises(offbeat.LimitError, match="cannot be divided"):
        offbeat.find_negative(table[0], max_length=2)


def test_many_partitions_are_merged_in_order(spark):
    pieces = Partitions(spark.sparkContext.parallelize([[i] for i in range(17)], 17))
    assert pieces.reduce(list.__add__, "Merging") == list(range(17))


def test_the_limit_on_results_is_over_all_tasks(table):
    n = len(offbeat.find_itemsets(table[1], min_count=20))
    assert len(offbeat.find_itemsets(table[0], min_count=20, max_results=n)) == n
    for limit in (n - 1, 5):
        with pytest.raises(offbeat.LimitError, match=f"limit of {limit:,} results"):
            offbeat.find_itemsets(table[0], min_count=20, max_results=limit)


def test_a_wrong_value_column_is_a_plain_error(table):
    with pytest.raises(offbeat.OptionError, match="'ward' is not one"):
        offbeat.find_rules(table[0], value="ward")


@pytest.mark.parametrize("kind", ["itemsets", "rules", "anomalies"])
def test_findings_written_by_the_executors(table, kind, tmp_path):
    expected = getattr(offbeat, f"find_{kind}")(table[1], **KINDS[kind]).to_polars()
    limit = {"max_results": expected.height // 3} if kind == "itemsets" else {}
    n = write_findings(table[0], tmp_path / "out", kind, **KINDS[kind], **limit)
    written = pl.read_parquet(tmp_path / "out" / "*.parquet")
    assert n == expected.height
    assert written.sort("text").rows(named=True) == expected.sort("text").rows(named=True)


def test_writing_refuses_what_it_cannot_do(table, tmp_path):
    with pytest.raises(offbeat.OptionError, match="already exists"):
        write_findings(table[0], tmp_path, "rules", min_count=9)
    for options, message in [
        ({}, "needs min_support or min_count"),
        ({"min_count": 9, "top": 3}, "no option 'top'"),
        ({"min_count": 9, "max_consequent": 2}, "longer consequents"),
        ({"min_count": 9, "beta": 0.5}, "own thresholds"),
    ]:
        with pytest.raises(offbeat.OptionError, match=message):
            write_findings(table[0], tmp_path / "out", "rules", **options)
