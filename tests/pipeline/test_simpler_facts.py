"""A default list says only what simpler facts don't explain."""

import random
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import check, find_anomalies, find_exceptions, find_negative, find_rules, scan
from tests.naive.surprise import expected_within
from tests.pipeline import synthetic
from tests.pipeline.views import is_as_saved
from tests.strategies import SEEDS

PATTERNS = ("rules", "anomalies", "exceptions", "reversals", "rare", "negative")


def columns_of(found, finding):
    kind = next(one.description for one in found.sections if one.kind == finding["kind"])
    parts = (finding[field] for field in kind.item_fields if finding[field])
    names = [name for part in parts for name in (part if isinstance(part, list) else [part])]
    return set(found.items.frame.filter(pl.col("name").is_in(names))["column"])


def are_neighbours(kind, columns):
    return kind in ("rules", "negative") and "".join(sorted(columns)) in "abcd"


@pytest.mark.parametrize(
    ("make", "is_structure"),
    [
        (
            synthetic.heights,
            lambda kind, columns: kind in ("rules", "negative") and len(columns) == 2,
        ),
        (synthetic.relay, are_neighbours),
        (synthetic.visits, lambda *_: False),
        (synthetic.trips, lambda *_: False),
        (synthetic.survey, lambda *_: False),
    ],
    ids=["smooth numbers", "a chain", "customers", "basket sizes", "optional questions"],
)
def test_plain_structure_raises_no_alarm(make, is_structure):
    alarms = 0
    for seed in range(4):
        data = offbeat.read(make(seed))
        for kind in PATTERNS:
            found = getattr(offbeat, f"find_{kind}")(data)
            sure = (one for one in found if one["evidence"] == "significant")
            alarms += any(not is_structure(kind, columns_of(found, one)) for one in sure)
    assert alarms <= 1


@given(SEEDS, st.sampled_from([0, 0.2]))
def test_the_count_expected_within_a_column_equals_brute_force(seed, unknown):
    table = synthetic.admissions(seed, 3000)
    is_known = pl.Series(np.random.default_rng(seed).random(3000) >= unknown)
    table = table.with_columns(pl.when(is_known).then("sex"))
    [found] = check(table, "sex=woman -> taken=no")
    records = table.drop_nulls().to_dicts()
    sides = (lambda r: r["sex"] == "woman"), (lambda r: r["taken"] == "no")
    expected = expected_within(records, *sides, lambda r: r.get(found["explained_by"]))
    assert found["expected_within"] == pytest.approx(expected)


def test_a_link_is_never_stated_without_its_explanation():
    table = synthetic.admissions(0)
    for found in (find_rules(table), find_negative(table), find_rules(table, target="taken")):
        is_explained = [one["explained_by"] is not None for one in found]
        assert is_explained == sorted(is_explained)
        fallacies = [one for one in found if columns_of(found, one) == {"sex", "taken"}]
        assert fallacies
        for one in fallacies:
            assert (one["explained_by"], one["evidence"]) == ("faculty", "weak")
            assert f"at equal faculty, {one['expected_within']:,.0f} such rows" in one["text"]
    assert "explained_by" not in find_rules(table, all=True, min_count=100)[0]
    assert check(table, "sex=woman -> taken=no")[0]["explained_by"] == "faculty"
    assert check(table, "faculty=i -> taken=no")[0]["explained_by"] is None
    assert not any(one["explained_by"] for one in find_rules(table, exclude="faculty"))


def test_a_matrix_of_flags_has_third_columns_too():
    found = find_rules(synthetic.relay(0).select(pl.all() == "ant"), max_antecedent=1)
    by_pair = {"".join(sorted(one["antecedent"] + one["consequent"])): one for one in found}
    assert found.data["layout"] == "onehot"
    assert {pair for pair, one in by_pair.items() if not one["explained_by"]} == {"ab", "bc", "cd"}
    assert by_pair["bd"]["explained_by"] == "c"


def test_a_link_of_its_own_stands_beside_a_confounder():
    [found] = check(synthetic.admissions(0, effect=-0.15), "sex=woman -> taken=no")
    assert found["explained_by"] is None


def test_a_column_that_restates_a_side_explains_nothing():
    table = synthetic.admissions(0).with_columns(letter=pl.col("taken").replace({"yes": "offer"}))
    assert check(table, "faculty=i -> taken=no")[0]["explained_by"] is None


def test_basket_size_explains_a_link_but_not_a_real_pair():
    rng = random.Random(0)
    baskets = [{*one, "gin", "tonic"} if rng.random() < 0.02 else one for one in synthetic.trips(0)]
    first, *rest = find_rules(baskets)
    assert {*first["antecedent"], *first["consequent"]} == {"gin", "tonic"}
    assert {one["explained_by"] for one in rest} == {"basket size"}
    [found] = check(baskets, "good 20 -> good 0")
    sides = (lambda basket: "good 20" in basket), (lambda basket: "good 0" in basket)
    assert found["expected_within"] == pytest.approx(expected_within(baskets, *sides, len), 0.01)


def test_a_slight_link_in_a_large_table_is_not_listed():
    rng = np.random.default_rng(0)
    x = rng.random(200_000) < 0.5
    table = pl.DataFrame({"x": x, "y": rng.random(200_000) < 0.22 + 0.02 * x})
    table = offbeat.read(table, layout="table")
    assert check(table, "x=true -> y=true")[0]["p_value"] < 1e-12
    found = find_rules(table)
    assert not len(found)
    assert "too slight to matter" in found.notes[0]


def waits(odd):
    """Express orders take under 10 minutes, but for 30 that take `odd`."""
    rng = np.random.default_rng(0)
    express = np.arange(4000) < 1000
    wait = np.where(express, rng.uniform(1, 10, 4000), rng.uniform(10, 100, 4000))
    wait[:30] = rng.uniform(*odd, 30)
    return pl.DataFrame({"service": np.where(express, "express", "plain"), "wait": wait.round(1)})


def test_the_next_range_is_no_anomaly_and_a_far_one_is():
    cuts = {"wait": [10, 40, 70]}
    assert len(find_anomalies(waits((11, 15)), cuts=cuts, all=True))
    assert not len(find_anomalies(waits((11, 15)), cuts=cuts))
    assert find_anomalies(waits((80, 90)), cuts=cuts)[0]["anomaly"] == "wait>70"


def test_two_effects_that_add_up_are_no_exception():
    def table(both):
        shares = {(0, 0): 0.06, (1, 0): 0.25, (0, 1): 0.3, (1, 1): both}
        sizes = {(0, 0): 20_000, (1, 0): 4000, (0, 1): 4000, (1, 1): 400}
        rows = [(*k, i < shares[k] * n) for k, n in sizes.items() for i in range(n)]
        frame = pl.DataFrame(rows, ["smokes", "drinks", "ill"], orient="row")
        return offbeat.read(frame, layout="table")

    assert [find_exceptions(table(p))[0]["evidence"] for p in (0.7, 0.98)] == [
        "weak",
        "significant",
    ]


def test_a_formula_is_told_once_as_a_constraint():
    rng = np.random.default_rng(0)
    lines = pl.DataFrame(
        {"qty": rng.integers(1, 6, 3000), "price": rng.uniform(1, 90, 3000).round(2)}
    )
    lines = lines.with_columns(due=(pl.col("qty") * pl.col("price")).round(2))
    assert [(one["kind"], one["plain"]) for one in scan(lines) if one["kind"] != "outliers"] == [
        ("constraints", True)
    ]
    assert not len(find_rules(lines))


def test_of_two_close_dates_one_is_mined_and_the_gap(tmp_path):
    rng, records = random.Random(0), []
    for _ in range(3000):
        left, van = (
            datetime(2025, 1, 1) + timedelta(minutes=rng.randrange(500_000)),
            rng.choice("abc"),
        )
        minutes = rng.randint(45, 90) if van == "c" else rng.randint(5, 45)
        records.append({"left": left, "back": left + timedelta(minutes=minutes), "van": van})
    table = pl.DataFrame(records)
    found = find_rules(table, target="van")
    assert found[0]["text"].startswith(
        "If the time from left to back is over 45 min, then van is c"
    )
    assert not any("of back" in text for text in find_rules(table).sentences())
    found.save(tmp_path / "found.json")
    assert is_as_saved(check(table, tmp_path / "found.json"))


def test_items_on_the_same_rows_are_one_and_no_alternative():
    rng, records = random.Random(0), []
    for _ in range(3000):
        line = rng.choice(["none", "copper", "fibre"])
        extras = {name: rng.choices(["yes", "no"], [9, 1])[0] for name in ("tv", "mail", "backup")}
        records.append(
            {"line": line, **(dict.fromkeys(extras, "no line") if line == "none" else extras)}
        )
    found = scan(pl.DataFrame(records))
    assert not [one for one in found if one["kind"] in PATTERNS and one["evidence"] != "weak"]
    assert sum("in the same" in note for note in found.notes) == 1
    assert not len(find_anomalies(pl.DataFrame(records)))


def test_a_few_rows_that_break_a_tight_tie_are_an_anomaly():
    pairs = [("boss", "salary")] * 900 + [("boss", "shares")] * 9
    pairs += [("temp", "hourly")] * 700 + [("intern", "unpaid")] * 500
    for options in ({}, {"target": "pay"}):
        [found] = find_anomalies(pl.DataFrame(pairs, ["role", "pay"], orient="row"), **options)
        assert (found["anomaly"], found["anomaly_count"]) == ("pay=shares", 9)


def test_sentences_can_be_read_aloud():
    rows = [("clerk", "<=50K")] * 80 + [("clerk", ">50K")] * 20 + [("judge", ">50K")] * 50
    table = pl.DataFrame(rows, ["job", "Income"], orient="row")
    assert find_rules(table, target="job").sentences()[0] == (
        "If Income is <=50K, then job is clerk: 100% of the time (80 of 80 rows), "
        "against 67% overall."
    )
