import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import LimitError, OptionError, find_rules
from offbeat.kinds.rules import miner
from tests.bare import without_simpler_facts
from tests.naive import rules as naive
from tests.naive.data import Rows
from tests.strategies import CONFIDENCES, datasets, min_counts, random_table

LENGTHS = st.none() | st.integers(1, 3)
LARGER = st.sampled_from([65, 129, 300])
COUNTS = ("count", "antecedent_count", "consequent_count", "known_count")


def rule_of(finding):
    return frozenset(finding["antecedent"]), frozenset(finding["consequent"])


def tables_of(found):
    result = {rule_of(finding): tuple(finding[name] for name in COUNTS) for finding in found}
    assert len(result) == len(found)
    return result


@pytest.mark.parametrize("max_consequent", [1, 3])
@given(datasets(), CONFIDENCES, LENGTHS, st.data())
def test_all_equals_brute_force(max_consequent, rows, confidence, max_antecedent, data):
    least = data.draw(min_counts(rows))
    found = find_rules(
        rows.read(), all=True, min_count=least, min_confidence=float(confidence),
        max_antecedent=max_antecedent, max_consequent=max_consequent,
    )  # fmt: skip
    assert tables_of(found) == naive.rules(rows, least, confidence, max_antecedent, max_consequent)


@given(datasets(), CONFIDENCES, LENGTHS, st.data())
def test_negated_equals_brute_force(rows, confidence, length, data):
    least = data.draw(min_counts(rows))
    found = find_rules(
        rows.read(), all=True, negated=True, min_count=least, min_confidence=confidence,
        max_antecedent=length,
    )  # fmt: skip
    assert tables_of(found) == naive.negated_rules(rows, least, confidence, length)


@given(datasets(st.sampled_from([20, 65])), st.integers(1, 3), LENGTHS, st.booleans(), st.data())
def test_own_thresholds_and_targets_equal_brute_force(rows, width, length, has_own, data):
    some = st.sampled_from(rows.items)
    own = data.draw(st.dictionaries(some, st.integers(1, 9), max_size=2 * has_own))
    general, targets = data.draw(min_counts(rows)), data.draw(st.lists(some, max_size=2))
    found = find_rules(
        rows.read(), all=True, min_count=general, item_count=own, min_confidence=0.5,
        max_consequent=width, max_antecedent=length, target=targets,
    )  # fmt: skip
    expected = naive.rules(rows, dict.fromkeys(rows.items, general) | own, 0.5, length, width)
    assert tables_of(found) == {
        r: n for r, n in expected.items() if not targets or r[1] & {*targets}
    }


@given(datasets(), st.integers(1, 25), st.integers(1, 2))
def test_top_k_by_leverage_equals_brute_force(rows, top, width):
    found = find_rules(rows.read(), all=True, top=top, max_consequent=width)
    assert list(tables_of(found)) == naive.by_leverage(naive.rules(rows, 1, 0, 3, width))[:top]


@pytest.mark.parametrize("negated", [False, True])
@given(datasets(LARGER), st.integers(1, 8))
def test_the_default_list_equals_brute_force(negated, rows, top):
    with without_simpler_facts() as patch:
        patch.setattr(miner, "_POOL", 1)  # so that the bound rises, and must be lowered again
        found = find_rules(rows.read(), top=top, negated=negated)
    listed = [(rule_of(finding), finding["stands_for"]) for finding in found]
    assert listed == naive.short_list(rows, top, negated=negated)


def test_exclude_is_as_if_the_column_were_not_there():
    rows = random_table(3, 300)
    rest = [row - {i for i in row if i.startswith("p=")} for row in rows.rows]
    options = {"all": True, "min_count": 2}
    expected = tables_of(find_rules(Rows(tuple(rest), rows.columns).read(), **options))
    assert expected
    assert tables_of(find_rules(rows.read(), exclude="p", **options)) == expected


SHOP = (
    [["bread", "butter", "bag"]] * 60
    + [["bread", "bag"]] * 40
    + [["gin", "tonic", "bag"]] * 20
    + [["tea", "bag"]] * 180
)


def test_says_what_it_hid():
    found = find_rules(SHOP)
    assert [f["antecedent"] + f["consequent"] for f in found] == [
        ["butter", "bread"],
        ["gin", "tonic"],
    ]
    assert found.notes == (
        "Hidden: 4 as strong, but not significantly better than a simpler rule; "
        "2 about nearly the same rows as one listed.",
    )


def test_any_measure_ranks_and_filters():
    assert find_rules(SHOP, rank_by="lift")[0]["lift"] == 15
    assert [f["lift"] for f in find_rules(SHOP, min=["lift=15"])] == [15]
    assert {f["lift"] for f in find_rules(SHOP, all=True, min_count=1, min={"lift": 3})} == {3, 15}
    assert find_rules(SHOP, rank_by="fisher_p")[0]["count"] == 60
    with pytest.raises(OptionError, match="Did you mean 'lift'"):
        find_rules(SHOP, rank_by="lifts")


def test_confidence_at_the_threshold_and_infinite_conviction():
    baskets = [["a", "b"]] * 3 + [["a"], ["c"]]
    found = find_rules(baskets, all=True, min_count=1, min_confidence=0.75)
    assert {f["confidence"]: f["conviction"] for f in found} == {0.75: 1.6, 1: math.inf}


def test_rows_are_those_where_the_rule_holds():
    table = pl.DataFrame({"a": list("xxxy"), "b": ["u", "v", None, "v"]})
    found = find_rules(table, all=True, min_count=1, target="b=u", negated=True)
    assert [found.rows(i).rows() for i in range(len(found))] == [[("y", "v")], [("x", "v")]]


def test_too_many_rules_are_refused():
    for width in (1, 2):
        with pytest.raises(LimitError, match="`min_confidence`"):
            find_rules(
                [list("abcdef")],
                all=True,
                min_count=1,
                max_consequent=width,
                max_results=200 * width - 100,
            )


def test_an_empty_result_says_why():
    assert "`all=True`" in find_rules([["a", "b"], ["a"]]).notes[0]


@pytest.mark.parametrize(
    ("name", "least", "confidence", "single", "any_size"),
    [
        ("chess", 2557, 0.9, 42_885, 349_298),
        ("mushroom", 813, 0.9, 3_859_788, None),
        ("retail", 45, 0.5, 15_321, 16_960),
        ("T10I4D100K", 100, 0.5, 72_054, 333_757),
    ],
)
def test_public_counts(public, name, least, confidence, single, any_size):
    data = offbeat.read(public / "fimi" / f"{name}.dat")
    options = {"all": True, "min_count": least, "min_confidence": confidence}
    assert len(find_rules(data, **options)) == single
    if any_size:
        assert len(find_rules(data, max_consequent=99, **options)) == any_size


@pytest.mark.parametrize("options", [{}, {"all": True, "min_count": 5}])
def test_a_sentence_owns_up_to_the_rows_with_no_outcome(options):
    rows = [("phone", "poor")] * 14 + [("phone", None)] * 37 + [("web", "good")] * 90
    table = pl.DataFrame(rows, ["channel", "rating"], orient="row")
    said = (
        "If channel is phone, then rating is poor: 100% of the time "
        "(14 of 14 rows with a known rating; 37 more have none), against 13% overall."
    )
    assert said in offbeat.find_rules(table, target="rating=poor", **options).sentences()
    assert offbeat.check(table, "channel=phone -> rating=poor").sentences() == [said]
