"""What the miners share: value, known findings, holdout, and independence of order and threads."""

import random
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import OptionError, find_anomalies, find_itemsets, find_rules
from offbeat.kinds.registry import KINDS
from tests.findings import synthetic
from tests.kinds.trends.worlds import eventful
from tests.naive.data import Rows
from tests.pipeline.test_check import people
from tests.strategies import SEEDS, datasets

LINES = pl.DataFrame(
    [
        (f"{habit[0]}{i}", product, price)
        for habit, n, price in [(["bread", "butter"], 60, 1.5), (["gin", "tonic"], 30, 10.0)]
        for i in range(n)
        for product in habit
    ]
    + [(f"t{i}", "tea", 2.0) for i in range(100)],
    schema=["invoice", "product", "price"],
    orient="row",
)
LONG = {"basket": "invoice", "item": "product"}


@pytest.mark.parametrize("miner", [find_itemsets, find_rules, find_anomalies])
@given(datasets(st.sampled_from([65, 300])), SEEDS, st.booleans())
def test_neither_row_order_nor_threads_change_a_result(miner, rows, seed, everything):
    shuffled = Rows(tuple(random.Random(seed).sample(rows.rows, len(rows))), rows.columns)
    one = miner(rows.read(), min_count=2, all=everything, threads=1)
    other = miner(shuffled.read(), min_count=2, all=everything, threads=3)
    assert one.to_polars().equals(other.to_polars())
    assert one.notes == other.notes


def test_value_totals_the_baskets_behind_a_finding_and_can_rank():
    assert [f["value"] for f in find_rules(LINES, value="price", **LONG)] == [180, 600]
    found = find_rules(LINES, value="price", rank_by="value", **LONG)
    assert [f["value"] for f in found] == [600, 180]
    assert found.rows(0)["price"].sum() == 600
    with pytest.raises(OptionError, match="needs a column in `value`"):
        find_rules(LINES, rank_by="value", **LONG)


def test_known_hides_a_finding_and_its_mirror_image(tmp_path):
    find_rules(LINES, top=1, **LONG).save(tmp_path / "known.json")
    found = find_rules(LINES, known=tmp_path / "known.json", **LONG)
    assert [f["antecedent"] for f in found] == [["gin"]]
    assert "2 already known" in found.notes[0]
    everything = find_rules(LINES, known=tmp_path / "known.json", all=True, min_count=1, **LONG)
    assert len(everything) == 3


def test_known_sees_through_shifted_bins():
    options = {"target": "status=retired", "max_antecedent": 1}
    known = find_rules(people(1), cuts={"age": [65]}, **options)
    assert len(find_rules(people(2), cuts={"age": [66]}, **options)) == 1
    assert len(find_rules(people(2), cuts={"age": [66]}, known=known, **options)) == 0


def test_holdout_shows_both_counts_and_confirms_only_what_is_real():
    rng = random.Random(0)
    table = people(1).with_columns(pl.Series(name, rng.choices("uvw", k=2000)) for name in "pqr")
    found = find_rules(table, holdout=0.4, cuts={"age": [65]}, top=50)
    for i, finding in enumerate(found):
        assert finding["count"] + finding["holdout_count"] == len(found.rows(i))
        columns = {name.split("=")[0][:3] for name in finding["antecedent"] + finding["consequent"]}
        assert (finding["evidence"] == "significant") == (columns == {"age", "sta"})
    assert (found[0]["known_count"], found[0]["holdout_known_count"]) == (1200, 800)
    assert {finding["evidence"] for finding in found} == {"significant", "weak"}


@pytest.mark.parametrize("kind", ["rules", "anomalies", "exceptions", "rare", "negative"])
def test_extreme_thresholds(kind):
    miner, baskets = getattr(offbeat, f"find_{kind}"), [["a", "b"], ["c"]] * 30
    assert not len(miner(baskets, min_count=10**20))
    assert miner(baskets, min_support=1e-12).parameters["min_count"] == 1
    assert miner(baskets, alpha=1e-9).parameters["alpha"] == 1e-9
    with pytest.raises(offbeat.OptionError, match="`alpha`"):
        miner(baskets, alpha=1e-10)


def test_the_limit_on_results_is_on_the_top_itemsets_alone():
    baskets = [[f"item {i}"] for i in range(50)]
    assert len(offbeat.find_itemsets(baskets, top=2, max_results=10)) == 2
    with pytest.raises(offbeat.LimitError, match="`top`"):
        offbeat.find_itemsets(baskets, top=11, max_results=10)


@pytest.mark.parametrize("kind", ["rules", "anomalies", "exceptions"])
def test_an_empty_list_names_the_target(kind):
    found = getattr(offbeat, f"find_{kind}")([["a", "b"], ["a"]] * 30, target="a")
    assert "the `target`" in found.notes[-1]


@pytest.mark.parametrize("name", KINDS)
def test_every_measure_that_a_kind_offers_ranks_both_its_lists(name):
    find, data = getattr(offbeat, KINDS[name].function), offbeat.read(synthetic.clinic(400))
    least = {"min_count": 30} if name != "reversals" else {}
    if name == "trends":
        data, least = offbeat.read(eventful(0)), {}
    if name == "incidents":
        data, least = offbeat.read(Path(__file__).parents[2] / "examples/server.log"), {}
    if name == "motifs":
        data, least = offbeat.read([["a", "b", "c"]] * 40, layout="sequences"), {}
    if name == "compare":
        data, least = offbeat.read([["a"]] * 40), {"baseline": [["b"]] * 40}
    for measure in KINDS[name].miner().rankings:
        for everything in (False, True):
            found = find(data, rank_by=measure, all=everything, top=5, **least)
            assert all(measure in finding for finding in found)
