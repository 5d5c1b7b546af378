import math
import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import LimitError, OptionError, find_itemsets
from tests.naive.data import Rows
from tests.naive.itemsets import itemsets
from tests.strategies import datasets, min_counts

KINDS = st.sampled_from(["all", "closed", "maximal"])
LENGTHS = st.none() | st.integers(1, 4)


def counts(found):
    result = {frozenset(finding["items"]): finding["count"] for finding in found}
    assert len(result) == len(found)
    return result


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@given(datasets(), LENGTHS, st.data())
def test_equals_brute_force(kind, rows, max_length, data):
    least = data.draw(min_counts(rows))
    found = find_itemsets(rows.read(), min_count=least, kind=kind, max_length=max_length)
    assert counts(found) == itemsets(rows, least, kind, max_length)


@given(datasets(st.sampled_from([20, 65, 300])), KINDS, LENGTHS, st.data())
def test_own_thresholds_and_targets_equal_brute_force(rows, kind, max_length, data):
    some = st.sampled_from(rows.items)
    own = data.draw(st.dictionaries(some, st.integers(1, len(rows)), max_size=3))
    general, targets = data.draw(min_counts(rows)), data.draw(st.lists(some, max_size=2))
    beta = data.draw(st.sampled_from([0, 0.25, 0.5]))
    found = find_itemsets(
        rows.read(), min_count=general, item_count=own, beta=beta, kind=kind, target=targets,
        max_length=max_length,
    )  # fmt: skip
    minimum = {i: max(general, math.ceil(beta * rows.count([i]))) for i in rows.items} | own
    expected = itemsets(rows, minimum, kind, max_length)
    assert counts(found) == {s: n for s, n in expected.items() if not targets or s & {*targets}}


@given(datasets(st.just(100)), st.integers(0, 100))
def test_spread_caps_the_difference_between_items(rows, spread):
    found = find_itemsets(rows.read(), min_count=2, max_spread=f"{spread}%")
    single = {item: rows.count([item]) for item in rows.items}
    assert counts(found) == {
        s: n
        for s, n in itemsets(rows, 2).items()
        if max(map(single.get, s)) - min(map(single.get, s)) <= spread
    }


@given(datasets(), st.sampled_from(["all", "closed"]), st.integers(1, 30), LENGTHS)
def test_top_k_equals_brute_force(rows, kind, top, max_length):
    everything = itemsets(rows, 1, kind, max_length)
    best = sorted(everything, key=lambda s: (-everything[s], len(s), sorted(s)))[:top]
    found = find_itemsets(rows.read(), top=top, kind=kind, max_length=max_length)
    assert list(counts(found).items()) == [(s, everything[s]) for s in best]


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_many_sparse_items_beside_common_ones(kind):
    """Here most items of a projection have no bitset."""
    rng = random.Random(1)
    rows = Rows.baskets(
        [*(c for c in "ab" if rng.random() < 0.8), f"x{rng.randrange(1500)}", f"y{i % 700}"]
        for i in range(6000)
    )
    frequent = itemsets(rows, 3)
    hidden = {
        s - {item} for s, n in frequent.items() for item in s
        if kind == "maximal" or (kind == "closed" and frequent.get(s - {item}) == n)
    }  # fmt: skip
    found = find_itemsets(rows.read(), min_count=3, kind=kind)
    assert counts(found) == {s: n for s, n in frequent.items() if s not in hidden}


@pytest.mark.parametrize(
    ("count", "n", "support"),
    [(7, 25, 0.28), (7, 100, 0.07), (21, 303, 21 / 303), (7, 100, "7%"), (3, 10, 0.1 + 0.2)],
)
def test_a_count_exactly_at_the_threshold_is_frequent(count, n, support):
    baskets = [["a", "b"]] * (count - 1) + [["a"]] + [["z"]] * (n - count)
    found = counts(find_itemsets(baskets, min_support=support))
    assert found == {frozenset("a"): count, frozenset("z"): n - count}


def test_a_maximal_itemset_has_its_own_count():
    found = find_itemsets([["a", "b"], ["a", "c"], ["c"]], min_count=1, kind="maximal")
    assert counts(found) == {frozenset("ab"): 1, frozenset("ac"): 1}


def test_two_equal_baskets_of_forty():
    baskets = [[f"i{i}" for i in range(40)]] * 2
    assert counts(find_itemsets(baskets, min_count=2, kind="closed")) == {frozenset(baskets[0]): 2}
    assert [len(one["items"]) for one in find_itemsets(baskets, top=45)] == [1] * 40 + [2] * 5
    with pytest.raises(LimitError, match="Raise `min_support`"):
        find_itemsets(baskets, min_count=2)


def test_the_limit_is_exact():
    assert len(find_itemsets([list("abc")], min_count=1, max_results=7)) == 7
    with pytest.raises(LimitError, match="6 results"):
        find_itemsets([list("abc")], min_count=1, max_results=6)


def test_an_empty_result_says_why():
    found = find_itemsets([["a"], ["a"], ["b"]], min_count=10**30)
    assert len(found) == 0
    assert "the most frequent has 2" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 2}, "2%, or `min_count=2`"),
        ({"min_support": "nan"}, "takes a share"),
        ({"min_support": 0.1, "min_count": 2}, "not both"),
        ({"min_suport": 0.1}, "Did you mean 'min_support'"),
        ({"min_count": 0.5}, "whole number"),
        ({"kind": "closd"}, "Did you mean 'closed'"),
        ({"target": "tee"}, "Did you mean 'tea'"),
        ({"item_count": "tea"}, "NAME=VALUE"),
        ({"value": "price"}, "plain baskets have none"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(OptionError, match=message):
        find_itemsets([["tea", "milk"]], **options)


def test_a_groups_file_gives_each_group_its_minimum(tmp_path):
    groups = tmp_path / "groups.csv"
    groups.write_text("item,group,minimum\nwatch,luxury,2\nring*,luxury,\nyacht,boats,1%\n")
    baskets = [["milk"]] * 9 + [["watch", "ring gold", "tea"]] * 2 + [["tea"]]
    found = counts(find_itemsets(baskets, min_count=5, groups=groups, max_length=1))
    assert found == {frozenset([k]): n for k, n in [("milk", 9), ("watch", 2), ("ring gold", 2)]}


@pytest.mark.parametrize(
    ("name", "least", "expected"),
    [
        ("chess", (1598, 1598, 1598), (1_272_932, 369_450, 11_463)),
        ("mushroom", (813, 9, 9), (574_431, 147_905, 27_712)),
        ("connect", (54046, 33779, 33779), (533_975, 130_101, 3_758)),
        ("retail", (9, 9, 9), (240_852, 189_077, 75_200)),
        ("T10I4D100K", (10, 10, 10), (411_365, 283_397, 127_264)),
    ],
)
def test_public_counts(public, name, least, expected):
    data = offbeat.read(public / "fimi" / f"{name}.dat")
    kinds = zip(["all", "closed", "maximal"], least, strict=True)
    assert tuple(len(find_itemsets(data, kind=k, min_count=n)) for k, n in kinds) == expected


def test_groceries_with_own_thresholds(public):
    data = offbeat.read(public / "baskets/groceries.csv")
    spirits = dict.fromkeys(["whisky", "rum", "brandy", "liqueur", "prosecco"], 3)
    assert len(find_itemsets(data, min_count=99)) == 333
    assert len(find_itemsets(data, min_count=99, item_count=spirits)) == 501
    assert len(find_itemsets(data, min_count=5, beta=0.25)) == 627


def test_chess_at_one_percent_is_refused(public):
    with pytest.raises(LimitError, match="`min_support`"):
        find_itemsets(public / "fimi/chess.dat", min_support=0.01)


@pytest.mark.parametrize("refund", [-40, 40])
def test_values_are_net_of_returns(refund):
    lines = [(n, item, 1, price) for n in range(40) for item, price in [("kettle", 40), ("tea", 9)]]
    lines += [(n, "kettle", -1, refund) for n in (*range(35), 90, 91)]
    till = pl.DataFrame(lines, ["invoice", "product", "quantity", "amount"], orient="row")
    found = offbeat.find_itemsets(till, value="amount", max_length=1)
    assert [(one["items"], one["value"], one["item_value"]) for one in found] == [
        (["kettle"], 560, 200),
        (["tea"], 560, 360),
    ]
    assert found.rows(0).height == 80 + 35
    notes = " ".join(found.notes)
    assert "net of 35 lines of returns, whose amount comes to -1,400." in notes
    assert "2 lines in no basket" in notes
    assert "Their amount comes to -80." in notes
