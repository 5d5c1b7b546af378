import math
import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from benchmarks import rare_patterns
from offbeat import check, find_rare
from tests.naive import rare as naive
from tests.naive.data import Rows, fisher
from tests.strategies import SEEDS, datasets, min_counts

LENGTHS = st.none() | st.integers(1, 4)
SPIRITS = dict.fromkeys(["whisky", "rum", "brandy", "liqueur", "prosecco"], 3)


def with_kits(seed, n_rows):
    """Ordinary baskets, a few of which get most of some kit."""
    rng = random.Random(seed)
    baskets = [{item for item in "abc" if rng.random() < 0.15} for _ in range(n_rows)]
    for _ in range(rng.randint(1, 4)):
        kit = rng.sample("abcstuvwxyz", rng.randint(2, 5))
        for basket in rng.sample(baskets, rng.randint(2, n_rows // 8)):
            basket.update(item for item in kit if rng.random() < 0.9)
    return Rows.baskets(baskets)


KITS = st.builds(with_kits, SEEDS, st.sampled_from([64, 129, 300]))


def counts(found):
    result = {frozenset(finding["items"]): finding["count"] for finding in found}
    assert len(result) == len(found)
    return result


def own_minimums(rows, data, general):
    """Draw a minimum for some items; give those, and every item's."""
    named = {item: data.draw(st.integers(1, 12)) for item in rows.items if data.draw(st.booleans())}
    return named, dict.fromkeys(rows.items, general) | named


def shop(together=12, apart=0):
    extras = [["strap", "watch"]] * together + [["strap"], ["watch"]] * apart
    return [["bread", "milk"], ["bread"], ["milk", "tea"]] * 400 + extras


@given(KITS | datasets(), st.integers(4, 60), LENGTHS, st.none() | st.sampled_from([0, 0.05]))
def test_associated_equals_brute_force(rows, usual, length, spread):
    found = find_rare(rows.read(), all=True, min_count=usual, max_length=length, max_spread=spread)
    assert counts(found) == naive.associated(rows, usual, length, spread and spread * len(rows))
    for finding in found[:10]:
        supports = (rows.count([item]) / len(rows) for item in finding["items"])
        assert finding["expected"] == pytest.approx(len(rows) * math.prod(supports))


@given(KITS | datasets(st.sampled_from([20, 65])), st.integers(2, 40), LENGTHS, st.data())
def test_own_thresholds_equal_brute_force(rows, usual, length, data):
    named, minimums = own_minimums(rows, data, usual)
    if named:
        found = find_rare(
            rows.read(), all=True, min_count=usual, item_count=named, max_length=length
        )
        assert counts(found) == naive.with_a_rare_item(rows, usual, minimums, length)


@pytest.mark.parametrize("own", [False, True])
@given(KITS | datasets(), LENGTHS, st.data())
def test_minimal_equals_brute_force(own, rows, length, data):
    usual = data.draw(min_counts(rows))
    named, minimums = own_minimums(rows, data, usual) if own else ({}, None)
    found = find_rare(
        rows.read(), kind="minimal", all=True, min_count=usual, item_count=named, max_length=length
    )
    minimums = minimums or dict.fromkeys(rows.items, usual)
    assert counts(found) == naive.minimal(rows, minimums, length)


@given(KITS, st.sampled_from([{}, {"kind": "minimal"}, {"beta": 0.3}]), st.data())
def test_target_and_exclude_narrow_the_search(rows, options, data):
    target, excluded = data.draw(st.permutations(rows.items))[:2]
    every = counts(find_rare(rows.read(), all=True, min_count=9, **options))
    found = find_rare(
        rows.read(), all=True, min_count=9, target=target, exclude=excluded, **options
    )
    assert counts(found) == {s: n for s, n in every.items() if target in s and excluded not in s}


@given(KITS, st.none() | st.integers(2, 4), st.integers(1, 30))
def test_the_default_list_has_distinct_associated_itemsets(rows, length, top):
    every = naive.associated(rows, 40, length)
    found = find_rare(rows.read(), min_count=40, max_length=length, top=top)
    listed = counts(found)
    assert listed.items() <= every.items()
    assert bool(listed) == bool(every)
    assert all(len(a & b) < 2 for a in listed for b in listed if a != b)
    shuffled = Rows(tuple(sorted(rows.rows, key=sorted))).read()
    again = find_rare(shuffled, min_count=40, max_length=length, top=top, threads=1)
    assert list(again) == list(found)


@given(datasets(st.sampled_from([7, 65, 300])), st.integers(2, 30))
def test_the_default_minimal_list_has_minimal_itemsets(rows, usual):
    every = naive.minimal(rows, dict.fromkeys(rows.items, usual), 3)
    assert counts(find_rare(rows.read(), kind="minimal", min_count=usual)).items() <= every.items()


def test_groceries_spirits(public):
    """Of the 501 itemsets with these thresholds, 333 are frequent anyway."""
    found = find_rare(public / "baskets/groceries.csv", all=True, min_count=99, item_count=SPIRITS)
    assert len(found) == 501 - 333


def test_groceries_with_beta(public):
    data = offbeat.read(public / "baskets/groceries.csv")
    every = counts(offbeat.find_itemsets(data, beta=0.25, min_count=5))
    rare = {s: n for s, n in every.items() if min(every[frozenset([i])] for i in s) < 492}
    assert len(every) == 627
    assert counts(find_rare(data, all=True, beta=0.25, min_count=5)) == rare


@pytest.mark.parametrize("others", [[["bread", "milk"]], [["bread"], ["milk"]]])
def test_a_watch_and_its_strap(others):
    found = find_rare(others * (20000 // len(others)) + [["strap", "watch"]] * 12)
    assert found.sentences() == [
        "strap and watch occur together in 12 baskets, against under 0.01 expected. "
        "Each is in 12 baskets."
    ]
    assert found[0]["evidence"] == "significant"
    assert len(found.rows(0)) == 12


def test_a_kit_is_one_finding():
    kit = [f"part {i}" for i in range(40)]
    assert counts(find_rare(shop(0) + [kit] * 9)) == {frozenset(kit): 9}
    with pytest.raises(offbeat.LimitError, match="`max_length`"):
        find_rare(shop(0) + [kit] * 9, all=True, max_results=1000)


def test_one_family_waits_but_is_not_lost():
    family = (
        [["watch", f"strap {i}"] for i in range(3)] * 15
        + [["pen", "ink"]] * 8
        + [["pen"], ["ink"]] * 20
    )
    assert {"ink", "pen"} in [set(f["items"]) for f in find_rare(shop(0) + family, top=2)]
    assert len(find_rare(shop(0) + family)) == 4


def test_sharing_a_few_huge_baskets_is_weak_evidence():
    wholesale = [[f"item {i}" for i in range(300)]] * 4
    assert [f["evidence"] for f in find_rare(shop(0) + wholesale)] == ["weak"]


def test_a_column_that_restates_another_is_hidden():
    cities = [("Lyon", "FR")] * 300 + [("Graz", "AT")] * 300 + [("Cork", "IE")] * 10
    table = pl.DataFrame(cities, ["city", "country"], orient="row")
    found = find_rare(table)
    assert not len(found)
    assert "1 between columns of which one restates the other" in " ".join(found.notes)
    assert len(find_rare(table, all=True)) == 1


def test_two_rare_flags_that_agree_are_a_finding():
    flags = ["no"] * 600 + ["yes"] * 10
    [finding] = find_rare(pl.DataFrame({"a": flags, "b": flags}), layout="table")
    assert finding["items"] == ["a=yes", "b=yes"]
    assert finding["p_value"] == pytest.approx(fisher(10, 10, 10, 610))


def test_columns_that_are_known_in_the_same_few_rows_prove_nothing():
    cells = [(None, None)] * 2000 + [(a, b) for a in "pq" for b in "uv"] * 20
    table = pl.DataFrame(cells, dict.fromkeys("ab", pl.String), orient="row").with_columns(
        c=pl.lit("x")
    )
    assert {finding["evidence"] for finding in find_rare(table)} == {"weak"}


def test_minimal_leads_with_what_chance_does_not_explain():
    cells = [("m", "husband")] * 100 + [("f", "wife")] * 99 + [("f", "husband"), ("x", "wife")]
    found = find_rare(pl.DataFrame(cells, ["sex", "role"], orient="row"), kind="minimal")
    assert found.sentences() == [
        "sex is f and role is husband in only 1 row, against 50 expected.",
        "sex is x in 1 row (0.5%).",
    ]
    assert [finding["evidence"] for finding in found] == ["significant", "weak"]


@pytest.mark.parametrize(
    ("together", "apart", "verdict"),
    [(12, 1, "holds"), (9, 2, "unclear"), (0, 0, "unclear"), (0, 15, "fails")],
)
def test_saved_itemsets_are_rechecked(tmp_path, together, apart, verdict):
    find_rare(shop()).save(tmp_path / "saved.json")
    [finding] = check(shop(together, apart), findings=tmp_path / "saved.json")
    assert (finding["verdict"], finding["count"]) == (verdict, together)


@pytest.mark.parametrize(("together", "verdict"), [(3, "holds"), (0, "holds"), (200, "fails")])
def test_saved_minimal_itemsets_are_rechecked(together, verdict):
    saved = find_rare(shop(2, 100), kind="minimal")
    assert [finding["verdict"] for finding in check(shop(together, 100), saved)] == [verdict]


def test_known_holdout_and_value():
    baskets = shop(30) + [["pen", "ink", "nib"]] * 30
    assert counts(find_rare(baskets, known=find_rare(shop()))) == {
        frozenset(["pen", "ink", "nib"]): 30
    }
    lines = [(n, item, 5.0) for n, basket in enumerate(baskets) for item in basket]
    long = pl.DataFrame(lines, ["n", "sku", "price"], orient="row")
    found = find_rare(long, basket="n", item="sku", holdout=0.5, value="price", rank_by="value")
    assert [(f["count"] + f["holdout_count"], f["value"], f["evidence"]) for f in found] == [
        (30, 450, "significant"),
        (30, 300, "significant"),
    ]


@pytest.mark.parametrize(
    ("baskets", "options", "advice"),
    [
        (shop(0), {}, "No item is that rare"),
        (shop(0, 5), {}, "`item_count="),
        (shop(), {"max_length": 1}, "`max_length`"),
        (shop(0), {"kind": "minimal"}, "Raise `min_support`"),
    ],
)
def test_an_empty_result_says_what_to_try(baskets, options, advice):
    found = find_rare(baskets, **options)
    assert not len(found)
    assert advice in found.notes[-1]


def test_bad_options():
    with pytest.raises(offbeat.OptionError, match="Did you mean 'minimal'"):
        find_rare(shop(), kind="minimum")
    with pytest.raises(offbeat.OptionError, match="`max_spread`"):
        find_rare(shop(), kind="minimal", max_spread=0.1)


def test_a_planted_pair_is_found_and_noise_is_not():
    assert rare_patterns.recovered("rare", 1) == 1
    assert rare_patterns.false_alarms("rare", 12) <= 1
