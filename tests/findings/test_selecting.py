"""Filter, sort, cut and match findings."""

from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from tests.sequences import synthetic
from tests.strategies import datasets

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def scanned():
    return offbeat.scan(EXAMPLES / "clinic.csv", top=3)


CHOICES = {
    "filter": (
        lambda f: f.filter(pl.col("rank") % 2 == 1),
        lambda d: [x for x in d if x["rank"] % 2],
    ),
    "aggregate": (
        lambda f: f.filter(pl.col("rank") == pl.col("rank").min()),
        lambda d: [x for x in d if x["rank"] == 1],
    ),
    "sort": (
        lambda f: f.sort("text", descending=True),
        lambda d: sorted(d, key=lambda x: x["text"], reverse=True),
    ),
    "head": (lambda f: f.sort("rank").head(4), lambda d: sorted(d, key=lambda x: x["rank"])[:4]),
    "slice": (lambda f: f[-2:0:-2], lambda d: d[-2:0:-2]),
    "none": (lambda f: f[:0], lambda d: []),
}


@pytest.mark.parametrize(("choose", "plainly"), CHOICES.values(), ids=CHOICES)
def test_what_is_chosen_can_be_saved_checked_and_plotted(scanned, tmp_path, choose, plainly):
    chosen, every = choose(scanned), list(scanned)
    assert list(chosen) == plainly(every)
    assert chosen.to_polars()["text"].to_list() == chosen.sentences()
    for suffix in ("html", "csv", "json"):
        chosen.save(tmp_path / f"chosen.{suffix}")
    loaded = offbeat.load(tmp_path / "chosen.json")
    assert loaded.sentences() == chosen.sentences()
    scanned.save(tmp_path / "all.json")
    assert choose(offbeat.load(tmp_path / "all.json")).sentences() == chosen.sentences()
    patterns = [one for one in chosen if one["kind"] != "outliers"]
    checked = offbeat.check(EXAMPLES / "clinic.csv", loaded)
    assert [one["checked"] for one in checked] == [one["kind"] for one in patterns]
    for i, one in enumerate(chosen):
        assert chosen.rows(i).equals(scanned.rows(every.index(one)))
        assert chosen.plot(i).data


def test_items_are_filtered_by_name_and_nulls_come_last(scanned):
    found = scanned.filter(pl.col("antecedent").list.contains("first_drug=amoxine"))
    assert (
        len(found) == sum("first_drug=amoxine" in one.get("antecedent", ()) for one in scanned) > 0
    )
    lifts = [one.get("lift") for one in scanned.sort("lift", descending=True)]
    known = [lift for lift in lifts if lift is not None]
    assert lifts[: len(known)] == sorted(known, reverse=True)


def test_a_field_that_is_an_item_in_one_kind_and_a_list_in_another(scanned):
    assert {"reversals", "negative"} <= {section.kind for section in scanned.sections}
    assert scanned.to_polars().schema["left"] == pl.List(pl.String)


def test_no_findings_match_no_rows(scanned):
    assert scanned.head(0).match(EXAMPLES / "clinic.csv").is_empty()
    assert len(scanned.match(EXAMPLES / "clinic.csv"))


def test_mistakes(scanned):
    for wrong, message in [
        (lambda: scanned.filter(pl.col("lfit") > 1), "Did you mean 'lift'"),
        (lambda: scanned.sort("lfit"), "Did you mean 'lift'"),
        (lambda: scanned.filter(lambda one: True), "Polars expression"),
        (lambda: scanned.filter(pl.col("text") > 1), "does not fit"),
        (lambda: scanned.match([["a"]], layuot="table"), "Did you mean 'layout'"),
        (
            lambda: scanned.filter(pl.col("kind") == "outliers").match(EXAMPLES / "orders.csv"),
            "no conditions",
        ),
    ]:
        with pytest.raises(offbeat.OptionError, match=message):
            wrong()


@given(datasets(st.sampled_from([20, 65])))
def test_match_equals_brute_force(rows):
    data = rows.read()
    found = offbeat.find_rules(data, min_count=3, all=True, max_antecedent=2).head(25)
    held = [set(data.items.names.gather(data.rows[i])) for i in range(len(data))]
    antecedents = [set(one["antecedent"]) for one in found]
    expected = [
        (row + 1, i)
        for row, items in enumerate(held)
        for i, antecedent in enumerate(antecedents)
        if items >= antecedent
    ]
    assert found.match(data).rows() == expected


def test_match_needs_no_outcome_and_uses_the_saved_ranges(tmp_path):
    people = pl.DataFrame({"age": list(range(20, 90)) * 9}).with_columns(
        left=(pl.col("age") > 60) ^ (pl.int_range(pl.len()) % 13 == 0)
    )
    offbeat.find_rules(
        people, target="left=True", top=1, categorical="left", cuts={"age": [60]}
    ).save(tmp_path / "f.json")
    found = offbeat.load(tmp_path / "f.json")
    assert found.match(pl.DataFrame({"age": [60, 61, None, 300]})).rows() == [(2, 0), (4, 0)]
    assert found.match([{"age": 75}]).rows() == [(1, 0)]


def test_what_to_offer_with_a_basket():
    found = offbeat.find_rules(EXAMPLES / "shop.csv")
    wanted = [i for i, one in enumerate(found) if one["antecedent"] == ["tomato sauce"]]
    assert found.match([["tomato sauce", "a novelty"]])["finding"].to_list() == wanted != []
    line = pl.DataFrame({"invoice": ["A7"], "product": ["tomato sauce"]})
    assert found.match(line).rows() == [(1, i, "invoice=A7") for i in wanted]


def test_match_heeds_order():
    found = offbeat.find_anomalies(synthetic.orders(), layout="sequences")
    assert found.match([["confirm", "pay"], ["x", "pay", "confirm"]]).rows() == [(2, 0)]


def test_the_value_of_a_findings_own_items():
    lines = pl.read_csv(EXAMPLES / "shop.csv").filter(pl.col("quantity") > 0)
    for find in (offbeat.find_rules, offbeat.find_anomalies, offbeat.find_itemsets):
        found = find(lines, value="amount", top=4)
        for listed in (found, offbeat.check(lines, found, value="amount")):
            for i, one in enumerate(listed):
                own = [
                    *one.get("items", ()),
                    *one.get("antecedent", ()),
                    *one.get("consequent", ()),
                    one.get("anomaly", ""),
                ]
                rows = found.rows(i)
                assert one["value"] == pytest.approx(rows["amount"].sum())
                assert one["item_value"] == pytest.approx(
                    rows.filter(pl.col("product").is_in(own))["amount"].sum()
                )
