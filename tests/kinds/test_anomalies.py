import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import find_anomalies
from tests.bare import without_simpler_facts
from tests.naive import anomalies as naive
from tests.naive.data import Rows, fisher
from tests.strategies import CONFIDENCES, baskets, datasets, min_counts, tables

COUNTS = ("usual_count", "other_count", "anomaly_count", "overlap_count")
ILLUSTRATION = [
    line.split()
    for line in [
        *["X Y A1 Z1", "X Y A1 Z2", "X Y A2 Z3", "X Y A2 Z1", "X Y A3 Z2", "X Y A3 Z3"],
        *["X Y A Z", "X Y3 A Z3", "X Y3 A Z", "X Y4 A Z"],
    ]
]


def rule_of(finding):
    return frozenset(finding["antecedent"]), finding["usual"], finding["anomaly"]


def counts(found):
    result = {rule_of(finding): tuple(finding[name] for name in COUNTS) for finding in found}
    assert len(result) == len(found)
    return result


@pytest.mark.parametrize("layout", [baskets, tables])
@given(CONFIDENCES, st.none() | st.integers(1, 3), st.integers(1, 4), st.data())
def test_all_equals_brute_force(layout, confidence, length, least, data):
    rows = data.draw(layout())
    min_count = data.draw(min_counts(rows))
    found = find_anomalies(
        rows.read(), all=True, min_count=min_count, min_confidence=float(confidence),
        max_antecedent=length, min_anomaly_count=least,
    )  # fmt: skip
    assert counts(found) == naive.anomalies(rows, min_count, confidence, length, least)


@pytest.mark.parametrize("flood", [1, 10**6])
@given(datasets(st.sampled_from([20, 65, 300])), CONFIDENCES, st.integers(1, 3), st.integers(1, 9))
def test_the_default_list_equals_brute_force(flood, rows, confidence, least, top):
    with without_simpler_facts() as patch:
        patch.setattr("offbeat.kinds.anomalies.miner._TALLIED", flood)
        found = find_anomalies(
            rows.read(), min_count=3, min_confidence=confidence, min_anomaly_count=least, top=top
        )
    expected = naive.short_list(rows, 3, confidence, least, top)
    assert [(rule_of(f), pytest.approx(f["score"]), f["stands_for"]) for f in found] == expected
    for finding in found:
        x, y, a = rule_of(finding)
        if x:
            margins = rows.count(x, [y]), rows.count([a], [y]), rows.count((), [y])
            assert finding["p_value"] == pytest.approx(fisher(finding["anomaly_count"], *margins))


def test_a_rare_anomaly_among_thousands_of_rare_items():
    """The anomaly is too sparse to have a bitset."""
    rng = random.Random(2)
    common = [["x", "y", f"i{rng.randrange(2500)}", f"j{i % 900}"] for i in range(9000)]
    found = find_anomalies(common + [["x", "a"]] * 3 + [["x", "y", "a"]], all=True, min_count=500)
    assert counts(found) == {(frozenset("x"), "y", "a"): (9001, 3, 3, 1)}


def test_tautologies_of_lopsided_flags_do_not_use_up_the_limit():
    rng = random.Random(3)
    flags = pl.DataFrame({f"c{i}": rng.choices("ny", [9, 1], k=2000) for i in range(12)})
    found = find_anomalies(flags, max_results=100)
    assert len(found) == 0
    assert found.notes[0].startswith("Hidden: 100 or more that are tautologies")


def test_the_authors_illustration():
    found = counts(find_anomalies(ILLUSTRATION, all=True, min_confidence=0.7))
    assert found[frozenset("X"), "Y", "A"] == (7, 3, 3, 1)
    assert find_anomalies(ILLUSTRATION, min_confidence=0.7).sentences() == [
        "Usually Y (7 of 10 baskets). When not, A (3 of 3)."
    ]


def test_unknown_is_not_no():
    records = [("x", "y")] * 20 + [("x", "a")] * 3 + [("x", None)] * 30 + [("z", "b")] * 9
    found = find_anomalies(Rows.table("pq", records).read(), target="q")
    assert counts(found) == {(frozenset(["p=x"]), "q=y", "q=a"): (20, 3, 3, 0)}
    assert found.rows(0).rows() == [("x", "a")] * 3


def test_an_empty_result_says_why():
    found = find_anomalies(pl.DataFrame({"p": list("xxyy"), "q": list("uvuv")}))
    assert len(found) == 0
    assert "Try a lower `min_support`" in found.notes[0]


def test_nursery_leads_with_the_authors_rule(public):
    found = find_anomalies(public / "tables/nursery.csv")
    assert found[0]["text"] == (
        "If has_nurs is very_crit and health is priority, classification is usually spec_prior "
        "(855 of 864 rows). When it is not, it is priority (9 of 9)."
    )
    assert found[0]["evidence"] == "weak"
    assert found.rows(0)["classification"].to_list() == ["priority"] * 9


def test_census_has_the_authors_rule(public):
    cuts = ["capital-gain=20051,41310"]
    found = counts(find_anomalies(public / "tables/census.csv", cuts=cuts, top=100))
    rule = frozenset(["workclass=Local-gov"]), "capital-gain<=20051", "capital-gain>41310"
    assert found[rule] == (3129, 7, 7, 0)


@pytest.mark.parametrize(
    ("name", "support", "confidence", "length", "expected"),
    [
        ("nursery", 0.05, 0.75, None, 13),
        ("nursery", 0.05, 0.8, None, 4),
        ("nursery", 0.01, 0.9, None, 60),
        ("mushrooms", 0.05, 0.8, 2, 20_447),
        ("mushrooms", 0.05, 0.9, 3, 84_579),
        ("census", 0.01, 0.9, None, 2_278),
    ],
)
def test_public_counts(public, name, support, confidence, length, expected):
    numeric = "age,fnlwgt,education-num,capital-gain,capital-loss,hours-per-week"
    data = offbeat.read(public / f"tables/{name}.csv", ignore=numeric if name == "census" else None)
    found = find_anomalies(
        data, all=True, min_support=support, min_confidence=confidence, max_antecedent=length
    )
    assert len(found) == expected
