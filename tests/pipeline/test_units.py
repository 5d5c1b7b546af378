"""The rows of one customer are one case."""

import random

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat import OptionError, check, find_rare, find_rules
from offbeat.stats.clustering import design_effects, gram
from tests.pipeline.synthetic import visits


def n_significant(found):
    return sum(finding["evidence"] == "significant" for finding in found)


@pytest.mark.parametrize("key", ["patient_no", "who"])
def test_a_unit_is_recognised_and_said(key):
    found = find_rules(visits(0, key=key))
    assert found.parameters["unit"] == [key]
    assert f"Tests count each '{key}' as one case" in found.notes[0]
    assert not n_significant(found)
    assert n_significant(find_rules(visits(0, key=key), no_unit=True))


def test_a_real_link_between_traits_is_still_found():
    table = visits(0).with_columns(diet=pl.when(blood="y").then(pl.lit("y")).otherwise("diet"))
    first = find_rules(table)[0]
    assert {*first["antecedent"], *first["consequent"]} == {"blood=y", "diet=y"}
    assert first["unit_count"] == table.filter(blood="y")["patient_no"].n_unique()


def test_what_only_decides_something_coarser_is_no_unit():
    rng = np.random.default_rng(0)
    age, stop, grade = (rng.integers(0, n, 4000) for n in (70, 120, 100))
    table = pl.DataFrame({"age": age + 18, "stop": [f"stop {i}" for i in stop], "mark": grade})
    table = table.with_columns(
        decade=pl.Series(age // 10), line=pl.Series(stop % 7), band=pl.Series(grade // 25),
        middling=pl.Series((grade > 30) & (grade < 60)),
    )  # fmt: skip
    assert "unit" not in find_rules(table).parameters


def test_a_holdout_keeps_each_unit_whole():
    data = offbeat.read(visits(0))
    mined, held = (set(part.table["patient_no"]) for part in data.split(0.4, 0, ["patient_no"]))
    assert mined.isdisjoint(held)
    assert 100 <= len(held) <= 140
    assert sum(n_significant(find_rules(visits(seed), holdout=0.5)) for seed in range(6)) == 0
    assert n_significant(find_rules(visits(0), holdout=0.5, no_unit=True))


def test_check_counts_units_too():
    [rule, *_] = find_rules(visits(0), no_unit=True, max_antecedent=1)
    claim = f"{rule['antecedent'][0]} -> {rule['consequent'][0]}"
    by_row, by_unit = (check(visits(0), claim, no_unit=no)[0]["p_value"] for no in (True, False))
    assert by_row < 1e-6
    assert by_unit > 1e-3


def test_one_household_makes_no_rare_pattern():
    rng, lines = random.Random(0), []
    for basket in range(4000):
        home = basket % 200
        goods = [f"good {rng.randrange(30)}", "bag", *["tofu", "miso"] * (home == 7)]
        goods += ["watch", "strap"] * (basket % 201 == 0)
        lines += [(basket, f"H{home}", good) for good in goods]
    table = pl.DataFrame(lines, ["invoice", "household_id", "product"], orient="row")
    assert [one["items"] for one in find_rare(table)] == [["strap", "watch"]]
    assert n_significant(find_rare(table, no_unit=True)) == 2


def test_the_users_own_unit_and_account():
    table = visits(0).rename({"patient_no": "city"})
    assert n_significant(find_rules(table))
    assert not n_significant(find_rules(table, unit="city"))
    assert offbeat.scan(table, by="city").parameters["unit"] == ["city"]
    with pytest.raises(OptionError, match="not both"):
        find_rules(table, unit="city", no_unit=True)
    with pytest.raises(OptionError, match="'city'"):
        find_rules(table, unit="cty")


@pytest.mark.parametrize(("is_fixed", "expected"), [(True, 5), (False, 1)])
def test_five_copies_of_each_row_tell_a_fifth(is_fixed, expected):
    rng = np.random.default_rng(0)
    x, y = (rng.random((2, 4000, 1 if is_fixed else 5)) < 0.3) * np.ones(5)
    terms = np.array([np.ones_like(x), x, y, x * y])
    grams = gram(terms.reshape(1, 4, -1)), gram(terms.sum(axis=2)[None])
    assert design_effects(*grams)[0] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_units_behind_a_rule_are_counted_whether_lone_shared_or_unknown(seed):
    rng = random.Random(seed)
    rows = []
    for i in range(900):
        who, a = rng.choice([None, f"lone {i}", f"shared {i % 40}"]), rng.choice("pq")
        rows.append((who, a, a if rng.random() < 0.9 else "r"))
    table = pl.DataFrame(rows, ["who", "a", "b"], orient="row")
    found = find_rules(table, unit="who", columns="a,b")
    assert found
    for rule in found:
        sides = {*rule["antecedent"], *rule["consequent"]}
        own = [who for who, a, b in rows if sides == {f"a={a}", f"b={b}"}]
        assert rule["unit_count"] == own.count(None) + len(set(own) - {None})
