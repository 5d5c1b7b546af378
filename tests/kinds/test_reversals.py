import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import find_reversals
from tests.naive import surprise as naive
from tests.strategies import SEEDS


def clinics(seed, n=600, unknown=0.0):
    """Each site has its own level of everything, and a dose has the same effect at all of them."""
    rng = random.Random(seed)
    levels = {site: [rng.uniform(-1, 1) for _ in range(3)] for site in "abc"}
    effects, records = [rng.uniform(-1, 1) for _ in range(2)], []
    for _ in range(n):
        site = rng.choice("abc")
        dose = round(2 + levels[site][0] + rng.uniform(-1, 1))
        pain = round(4 + 2 * levels[site][1] + effects[0] * dose + rng.uniform(-1, 1))
        is_cured = levels[site][2] + effects[1] * (dose - 2) + rng.uniform(-2, 2) > 0.2
        record = {"site": site, "dose": dose, "pain": pain, "cured": "yes" if is_cured else "no"}
        records.append({k: None if rng.random() < unknown else v for k, v in record.items()})
    return records


def sides_of(records):
    sides = {name: (name, lambda r, n=name: r[n]) for name in ("dose", "pain")}
    for column in ("site", "cured"):
        values = [record[column] for record in records if record[column]]
        kept = sorted(set(values))
        for value in kept[-1:] if len(kept) == 2 else kept:
            if 20 <= values.count(value) <= len(values) - 20:
                sides[f"{column}={value}"] = column, lambda r, c=column, v=value: r[c] and r[c] == v
    return sides


@given(SEEDS, st.sampled_from([0, 0.1]))
def test_all_equals_brute_force(seed, unknown):
    records = clinics(seed, unknown=unknown)
    found = find_reversals(pl.DataFrame(records), all=True)
    counted = {
        (frozenset((one["left"], one["right"])), one["within"]): pytest.approx(
            (one["correlation"], one["correlation_within"])
        )
        for one in found
    }
    assert counted == naive.reversals(records, sides_of(records), records[0])


def houses(seed=0, n=3000, effect=-20):
    """Old houses cost more, since they are larger. At equal size they cost `effect` more."""
    rng = np.random.default_rng(seed)
    area = rng.uniform(50, 250, n).round()
    is_old = rng.random(n) < area / 300
    price = 2 * area + effect * is_old + rng.normal(0, 50, n)
    kind = np.where(is_old, "old", "new")
    return pl.DataFrame({"area": area, "built": kind, "price": price.round(), "id": np.arange(n)})


def test_a_number_is_held_fixed_in_narrow_ranges():
    [found] = find_reversals(houses(effect=-30))
    assert (found["right"], found["within"], found["evidence"]) == ("price", "area", "significant")
    assert found["left"] == "built=old"
    assert found["slope"] > 40
    assert found["slope_within"] == pytest.approx(-30, abs=5)
    assert "But among rows with about the same area, it is" in found["text"]


def test_a_link_that_only_vanishes_is_no_reversal():
    assert sum(len(find_reversals(houses(seed, effect=0))) for seed in range(10)) == 0


def test_a_typo_neither_makes_nor_hides_one():
    table = houses(effect=-30)
    spoilt = table.with_columns(table["price"].scatter(5, 9e9))
    assert find_reversals(spoilt)[0]["slope_within"] == pytest.approx(
        find_reversals(table)[0]["slope_within"], rel=0.05
    )


def test_a_total_is_not_held_fixed():
    rng = np.random.default_rng(0)
    food = rng.gamma(9, 3, 2000).round(2)
    drink = (food / 3 + rng.gamma(9, 2, 2000)).round(2)
    bills = pl.DataFrame({"food": food, "drink": drink, "paid": (food + drink).round(2)})
    assert len(find_reversals(bills, all=True))
    assert not len(find_reversals(bills))


def test_it_is_saved_checked_known_and_drawn(tmp_path):
    found = find_reversals(houses(effect=-30), holdout=0.5)
    assert found[0]["evidence"] == "significant"
    found.save(tmp_path / "found.json")
    assert list(offbeat.load(tmp_path / "found.json")) == list(found)
    verdicts = [
        offbeat.check(houses(1, effect=effect), tmp_path / "found.json")[0]["verdict"]
        for effect in (-30, 10)
    ]
    assert verdicts == ["holds", "fails"]
    assert not len(find_reversals(houses(effect=-30), known=found))
    overall, within = (bars.x[0] for bars in found.plot(0).data)
    assert overall / within == pytest.approx(found[0]["slope"] / found[0]["slope_within"])


def test_baskets_have_none_and_it_says_why():
    found = find_reversals([["a", "b"], ["c"]] * 20)
    assert not len(found)
    assert "read as baskets" in found.notes[0]


def test_penguins(public):
    first = find_reversals(public / "tables/penguins.csv")[0]
    assert first["text"] == (
        "Overall, body_mass_g falls as bill_depth_mm rises (correlation -0.47). "
        "But among rows with the same species, it rises (+0.62)."
    )


def test_a_list_with_room_does_not_offer_more(public):
    assert not any("top" in note for note in find_reversals(public / "tables/penguins.csv").notes)


def test_diamonds(public):
    found = find_reversals(public / "tables/diamonds.csv.gz")
    told = {(one["left"], one["right"]) for one in found if one["within"] in ("carat", *"xyz")}
    assert {("cut=Ideal", "price"), ("clarity=SI2", "price")} <= told


def test_the_rows_that_an_average_leaves_out_are_named():
    table = houses(effect=-30)
    spoilt = table.with_columns(table["price"].scatter([5, 6], [9e9, 8e6]))
    [found] = find_reversals(spoilt)
    limit = found["right_max"]
    assert found["text"].endswith(f"This leaves out the 2 rows where price is over {limit:,g}.")
    means = dict(
        spoilt.filter(pl.col("price") <= limit).group_by("built").mean()["built", "price"].rows()
    )
    assert found["slope"] == pytest.approx(means["old"] - means["new"])


def test_a_few_wide_ranges_are_not_called_the_same_value():
    found = find_reversals(houses(n=330, effect=-60), all=True)
    assert any(one["within"] == "area" for one in found)
    assert all("about the same" in one["text"] for one in found if one["within"] == "area")
