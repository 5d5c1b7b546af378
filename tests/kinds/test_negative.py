import math
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from benchmarks import rare_patterns
from offbeat import check, find_negative
from tests.naive import negative as naive
from tests.naive.data import Rows
from tests.strategies import SEEDS, baskets, datasets, min_counts, tables

BOUNDS = st.sampled_from([Fraction(n, d) for n, d in [(0, 1), (1, 10), (1, 3), (1, 2), (1, 1)]])
MEASURES = st.sampled_from(["kulczynski", "lift"])
NEEDLES = [["needle A"]] * 99 + [["needle B"]] * 99 + [["needle A", "needle B"]]


def pair_of(finding):
    return frozenset([frozenset(finding["left"]), frozenset(finding["right"])])


def counts(found):
    result = {pair_of(finding): finding["count"] for finding in found}
    assert len(result) == len(found)
    return result


def measured(rows, method, bound, **options):
    bounds = {"epsilon" if method == "kulczynski" else "max_lift": bound}
    return find_negative(rows.read(), method=method, **bounds, **options)


def rivals(seed):
    """Baskets in which `a` mostly drives `b` out."""
    rng = random.Random(seed)
    drawn = [{item for item in "abcdefg" if rng.random() < 0.45} for _ in range(300)]
    driven = rng.choice([0.3, 0.7, 1])
    return Rows.baskets(b - {"b"} if "a" in b and rng.random() < driven else b for b in drawn)


def drinks(together=2):
    cells = [("tea", "small")] * 60 + [("cola", "large")] * 60
    cells += [("tea", "large"), ("cola", "small")] * together
    return pl.DataFrame(cells, ["drink", "cup"], orient="row")


@pytest.mark.parametrize("layout", [baskets, tables])
@given(MEASURES, BOUNDS, st.integers(1, 3), st.data())
def test_measures_equal_brute_force(layout, method, bound, length, data):
    rows = data.draw(layout())
    least = data.draw(min_counts(rows))
    found = measured(rows, method, bound, all=True, min_count=least, max_length=length)
    assert counts(found) == naive.by_measure(rows, method, bound, least, length)
    for finding in found[:10]:
        a, b = rows.count(finding["left"]), rows.count(finding["right"])
        assert (finding["left_count"], finding["right_count"]) == (a, b)
        assert finding["expected"] == pytest.approx(a * b / len(rows))


@given(baskets(), MEASURES, BOUNDS, st.integers(1, 3), st.integers(1, 12))
def test_the_short_list_has_the_commonest_minimal_pairs(rows, method, bound, length, top):
    minimal = naive.minimal(naive.by_measure(rows, method, bound, 2, length))
    found = measured(rows, method, bound, min_count=2, max_length=length, top=top)

    def rank(pair):
        rarer, commoner = sorted(map(rows.count, pair))
        return -rarer, commoner

    assert counts(found).keys() <= minimal
    # Of pairs that split the same items in different ways, the best is listed.
    best = {frozenset.union(*pair): rank(pair) for pair in sorted(minimal, key=rank, reverse=True)}
    assert [rank(pair) for pair in counts(found)] == sorted(best.values())[:top]


@given(tables(st.sampled_from([65, 300])), st.integers(1, 20))
def test_avoidance_in_tables_equals_brute_force(rows, least):
    n_pairs = math.comb(sum(rows.count([item]) >= least for item in rows.items), 2)
    p_values = {pair: naive.p_avoidance(rows, *pair) for pair in naive.pairs(rows, least, 1)}
    found = find_negative(rows.read(), method="avoidance", all=True, min_count=least)
    expected = {pair: p for pair, p in p_values.items() if p <= 0.05 / n_pairs}
    assert {pair_of(f): f["p_value"] for f in found} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_avoidance_in_baskets_equals_brute_force(seed):
    rows = rivals(seed)
    u = naive.propensities(rows)
    p_values = {pair: naive.p_avoidance(rows, *pair, u) for pair in naive.pairs(rows, 20, 1)}
    found = find_negative(rows.read(), method="avoidance", all=True)
    best = [math.exp(-math.prod(u[item] for [item] in pair)) for pair in p_values]
    n_tests = next(k for k in range(1, 99) if sum(p <= 0.05 / k for p in best) <= k)
    expected = {pair: p for pair, p in p_values.items() if p <= 0.05 / n_tests}
    assert {pair_of(f): f["p_value"] for f in found} == pytest.approx(expected)
    for finding in find_negative(rows.read(), max_lift=1, all=True):
        fitted = u[finding["left"][0]] * u[finding["right"][0]]
        assert finding["expected_given_sizes"] == pytest.approx(fitted)


@given(baskets(), BOUNDS, st.integers(1, 2), st.booleans(), st.integers(1, 3000), SEEDS)
def test_rows_with_neither_side_change_no_kulczynski_finding(rows, bound, length, every, n, seed):
    rng = random.Random(seed)
    nulls = (frozenset(f"new {i} {j}" for j in range(rng.randrange(3))) for i in range(n))
    fields = ["left", "right", "left_count", "right_count", "count", "kulczynski"]
    before, after = (
        measured(data, "kulczynski", bound, min_count=2, max_length=length, all=every).to_polars()
        for data in (rows, Rows((*rows.rows, *nulls)))
    )
    assert before.select(fields).rows() == after.select(fields).rows()


@given(datasets(st.sampled_from([20, 129])), st.integers(1, 2), st.data())
def test_target_and_exclude_narrow_the_search(rows, length, data):
    if len(rows.items) > 1:
        target, excluded = data.draw(st.permutations(rows.items))[:2]
        options = {"all": True, "min_count": 2, "max_length": length}
        every = counts(measured(rows, "lift", 1, **options))
        found = measured(rows, "lift", 1, target=target, exclude=excluded, threads=1, **options)
        held = {pair: frozenset.union(*pair) for pair in every}
        wanted = {p: n for p, n in every.items() if target in held[p] and excluded not in held[p]}
        assert counts(found) == wanted


def test_a_bound_with_a_large_denominator_is_exact():
    rows = Rows.baskets([["a"]] * 40_002 + [["b"]] * 30_010 + [["a", "b"]])
    exact = (Fraction(1, 40_003) + Fraction(1, 30_011)) / 2
    assert len(measured(rows, "kulczynski", exact, all=True)) == 1
    assert len(measured(rows, "kulczynski", exact - Fraction(1, 10**9), all=True)) == 0


@pytest.mark.parametrize(("n_baskets", "lift"), [(200, 0.02), (100_000, 10)])
def test_needles(n_baskets, lift):
    data = offbeat.read(NEEDLES + [[f"odd {i // 10}"] for i in range(n_baskets - len(NEEDLES))])
    [finding] = find_negative(data)
    assert (finding["left"], finding["right"]) == (["needle A"], ["needle B"])
    assert (finding["kulczynski"], finding["lift"]) == (0.01, pytest.approx(lift))
    assert len(find_negative(data, method="lift")) == (lift < 1)


@pytest.mark.parametrize("target", ["needle A", "needle*"])
def test_needles_among_ordinary_baskets(target):
    ordinary = rare_patterns.shopping(np.random.default_rng(0), 30_000, 100)
    finding = find_negative(NEEDLES + ordinary, target=target)[0]
    assert (finding["left"], finding["right"]) == (["needle A"], ["needle B"])


@pytest.mark.parametrize(("epsilon", "expected"), [(0.01, 173), (0.02, 405)])
def test_groceries_by_kulczynski(public, epsilon, expected):
    options = {"method": "kulczynski", "epsilon": epsilon, "min_count": 99}
    assert len(find_negative(public / "baskets/groceries.csv", all=True, **options)) == expected
    found = find_negative(public / "baskets/groceries.csv", **options)
    assert f"Not listed: {expected - 20} more" in " ".join(found.notes)


def test_groceries_lead_with_the_two_milks(public):
    first, second = find_negative(public / "baskets/groceries.csv")[:2]
    assert first["text"] == (
        "UHT-milk and whole milk avoid each other: of the 329 baskets with UHT-milk, 39 have "
        "whole milk, against 84 expected, or 109 given basket sizes."
    )
    assert (first["method"], first["evidence"]) == ("avoidance", "significant")
    assert first["kulczynski"] == pytest.approx(0.067, abs=0.0005)
    assert (second["method"], second["evidence"]) == ("kulczynski", "weak")


def test_small_baskets_are_no_avoidance(public):
    data = offbeat.read(
        public / "baskets/members.csv", basket="Member_number,Date", item="itemDescription"
    )
    assert {finding["evidence"] for finding in find_negative(data)} == {"weak"}
    others = data.items.names[np.argsort(-data.item_counts, kind="stable")[20:]]
    assert len(find_negative(data, max_lift=1, exclude=others.to_list(), all=True)) == 177


@pytest.mark.parametrize("length", [1, 2])
@pytest.mark.parametrize(
    "shapes",
    [
        [["bag", item] for item in "abcdef"],
        list(combinations("abcdef", 2)),
        list(combinations("abcdef", 3)),
        list(combinations("abcdefg", 4)),
    ],
)
def test_baskets_of_one_size_are_no_avoidance(shapes, length):
    assert not len(find_negative(shapes * 500, method="avoidance", max_length=length))


def test_a_pair_can_avoid_what_neither_item_does():
    even = [[*s, "x", "y"] for n in (0, 2) for s in combinations("abc", n)]
    found = find_negative(even * 200, method="avoidance", max_length=2)
    assert {frozenset.union(*pair) for pair in counts(found)} == {frozenset("abc")}


def test_tables_give_one_finding_for_two_columns():
    found = find_negative(drinks())
    assert [(f["count"], f["stands_for"], f["expected_given_sizes"]) for f in found] == [
        (2, 2, None)
    ]
    assert len(found.rows(0)) == 2
    assert not len(find_negative(drinks(), known=found))
    assert len(find_negative(drinks(), known=found, all=True)) == 1


def test_a_column_that_restates_another_is_hidden():
    table = pl.DataFrame({"code": ["p", "q", "r"] * 50, "name": ["x", "y", "z"] * 50})
    found = find_negative(table)
    assert not len(found)
    assert "6 between columns of which one restates the other" in " ".join(found.notes)


def test_columns_that_are_never_known_together_do_not_avoid_each_other():
    table = pl.DataFrame({"a": ["p", "q", None, None] * 90, "b": [None, None, "u", "v"] * 90})
    assert not len(find_negative(table, layout="table", method="avoidance"))


@pytest.mark.parametrize(
    "options", [{}, {"max_lift": 0.2}, {"method": "kulczynski", "epsilon": 0.1}]
)
@pytest.mark.parametrize(("together", "verdict"), [(1, "holds"), (60, "fails")])
def test_saved_pairs_are_rechecked_by_their_method(tmp_path, options, together, verdict):
    find_negative(drinks(), **options).save(tmp_path / "saved.json")
    [finding] = check(drinks(together), findings=tmp_path / "saved.json")
    assert (finding["verdict"], finding["count"]) == (verdict, together)


def test_a_pair_that_the_new_data_lacks_is_unclear():
    [finding] = check([["tea"]] * 30, find_negative(NEEDLES))
    assert (finding["verdict"], finding["kulczynski"]) == ("unclear", None)
    assert finding["reason"].startswith("none of the saved items occurs")


def test_a_recheck_sees_the_whole_of_each_basket():
    data = offbeat.read(rare_patterns.planted_negative(0)[0])
    saved = find_negative(data, top=1)
    [finding] = check(data, saved)
    assert finding["expected_given_sizes"] == pytest.approx(saved[0]["expected_given_sizes"])
    assert finding["verdict"] == "holds"


def test_holdout_and_value():
    table = pl.concat([drinks()] * 3).with_columns(price=2.0)
    [finding] = find_negative(table, holdout=0.5, value="price", ignore="price", rank_by="value")
    assert finding["count"] + finding["holdout_count"] == 6
    assert (finding["value"], finding["evidence"]) == (12, "significant")


def test_rank_by_looks_at_every_pair():
    data = offbeat.read(rare_patterns.shopping(np.random.default_rng(1), 3000, 60))
    every = find_negative(data, all=True, max_lift=1).to_polars()["lift"].sort()
    found = find_negative(data, max_lift=1, rank_by="lift", top=5)
    assert [finding["lift"] for finding in found] == every.head(5).to_list()


def test_millions_of_pairs_are_counted_and_not_built():
    data = offbeat.read([[f"item {i}"] for i in range(3000) for _ in range(20 + i % 7)])
    found = find_negative(data, max_results=20_000)
    assert f"Not listed: {math.comb(3000, 2) - 20:,} more" in " ".join(found.notes)
    with pytest.raises(offbeat.LimitError, match="negative patterns"):
        find_negative(data, all=True, max_results=20_000)


@pytest.mark.parametrize(
    ("source", "advice"),
    [([["a", "b"]] * 5, "Lower `min_support`"), ([["a", "b"]] * 50, "`epsilon`")],
)
def test_an_empty_result_says_what_to_try(source, advice):
    found = find_negative(source)
    assert not len(found)
    assert advice in found.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kulczinski"}, "Did you mean 'kulczynski'"),
        ({"method": "lift", "epsilon": 0.1}, "`epsilon` belongs"),
        ({"method": "avoidance", "max_lift": 0.1}, "`max_lift` belongs"),
        ({"epsilon": -1}, "`epsilon` is a share"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(offbeat.OptionError, match=message):
        find_negative(NEEDLES, **options)


def test_a_planted_pair_is_found_and_noise_is_not():
    assert rare_patterns.recovered("negative", 3) == 3
    assert rare_patterns.false_alarms("negative", 12) <= 1
