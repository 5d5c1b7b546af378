import random

import polars as pl
import pytest

import offbeat
from tests.reading.views import notes


def tallied(seed):
    rng = random.Random(seed)
    lines = [
        (a, b, size, rng.choice([0, 1, 3, 40, 200]))
        for a in "xy"
        for b in "pqr"
        for size in range(0, 100, 6)
    ]
    return pl.DataFrame(lines, ["a", "b", "size", "count"], orient="row")


@pytest.mark.parametrize("find", [offbeat.scan, offbeat.find_itemsets, offbeat.find_rules])
@pytest.mark.parametrize("seed", range(2))
def test_a_weight_gives_the_findings_of_repeated_rows(find, seed):
    frame = tallied(seed)
    whole = pl.DataFrame(
        [row[:3] for row in frame.rows() for _ in range(row[3])], frame.columns[:3], orient="row"
    )
    assert len(found := find(frame, weight="count")) > 0
    assert found.to_polars().equals(find(whole).to_polars())


def test_the_copies_that_a_weight_makes_are_no_duplicates():
    rng = random.Random(0)
    frame = pl.DataFrame({name: [rng.randrange(500) for _ in range(300)] for name in "abc"})
    assert offbeat.find_constraints(pl.concat([frame, frame[:9]]), form="duplicate")
    weighted = frame.with_columns(n=1 + (pl.int_range(300) < 9))
    assert not offbeat.find_constraints(weighted, weight="n", form="duplicate")


def test_both_sides_of_a_comparison_are_weighted():
    old, new = ({"a": ["x", "y"], "n": counts} for counts in ([900, 100], [500, 500]))
    assert "(500 of 1,000)" in offbeat.compare(new, baseline=old, weight="n")[0]["text"]


@pytest.mark.parametrize("cell", ["1.5", "-1", "many", ""])
def test_a_weight_is_a_whole_number(cell):
    with pytest.raises(offbeat.InputError, match=f"record 2 has '{cell}' in 'n'"):
        offbeat.read({"a": ["x", "y"], "n": ["1", cell]}, weight="n")


def test_weights_past_the_memory_and_without_a_table():
    with pytest.raises(offbeat.LimitError, match="each row repeated"):
        offbeat.read({"a": ["x"], "n": [10**14]}, weight="n")
    with pytest.raises(offbeat.OptionError, match="needs a table"):
        offbeat.read([["a"]], weight="n")


def test_only_a_table_of_counts_gets_the_offer():
    assert "`weight='count'`" in notes(offbeat.read(tallied(0)))
    assert "weight" not in notes(offbeat.read(tallied(0).drop("size")))
