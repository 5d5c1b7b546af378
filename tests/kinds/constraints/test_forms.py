"""What each form finds, and what it must not."""

import json
import math
import random
from datetime import date, timedelta

import polars as pl
import pytest

import offbeat
from tests.kinds.constraints import synthetic


def find(make, n=1500, **options):
    """`make` gives row i, with the help of a random generator."""
    rng = random.Random(5)
    table = pl.DataFrame([make(rng, i) for i in range(n)], infer_schema_length=None)
    return offbeat.find_constraints(table, **options)


def claims(found):
    return [text.split(". ")[0].rstrip(".") for text in found.sentences()]


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("a + b", lambda a, b, c, d: a + b),
        ("a + b + c + d", lambda a, b, c, d: a + b + c + d),
        ("a + 60 × b", lambda a, b, c, d: a + 60 * b),
        ("1.8 × a + 32", lambda a, b, c, d: 1.8 * a + 32),
        ("a × b", lambda a, b, c, d: a * b),
        ("1.2 × a × b", lambda a, b, c, d: 1.2 * a * b),
        ("a × b / c", lambda a, b, c, d: a * b / c),
        ("100 × a / (b + c)", lambda a, b, c, d: 100 * a / (b + c)),
        ("5000 × a / b²", lambda a, b, c, d: 5000 * a / b**2),
    ],
)
def test_formulas(text, formula):
    def row(rng, i):
        cells = {name: round(rng.uniform(10, 90), 2) for name in "abcd"}
        return cells | {"y": round(formula(**cells) + 50 * (i % 300 == 7), 2)}

    assert claims(find(row)) == [f"y is {text}, except in 5 of 1,500 rows"]


@pytest.mark.parametrize("seed", range(5))
def test_the_total_is_the_result_though_its_main_part_varies_as_much(seed):
    nets = random.Random(seed).sample(range(100, 9000), 300)
    rows = [{"gross": net + net % 7, "net": net, "tax": net % 7} for net in nets]
    assert offbeat.find_constraints(rows)[0]["columns"] == ["gross", "net", "tax"]


def test_a_trend_is_no_formula():
    def row(rng, _):
        height = rng.gauss(170, 10)
        return {"height": round(height, 1), "reach": round(height + rng.gauss(0, 3), 1)}

    assert not len(find(row))


def test_a_copy_that_is_mostly_whole_is_not_taken_to_be_rounded():
    def row(rng, i):
        rate = rng.choice([0.0, 1.0]) if i % 25 else round(rng.uniform(0.1, 0.8), 2)
        return {"rate": rate, "again": round(rate + 0.01 * (i % 50 == 0), 2), "n": rng.random()}

    assert claims(find(row, form="formula")) == ["again equals rate, except in 30 of 1,500 rows"]


def test_a_rounded_copy_says_so():
    found = find(lambda rng, _: {"exact": (x := rng.uniform(0, 500)), "near": round(x, 1)})
    assert claims(found) == ["near is exact, rounded, with no exception in 1,500 rows"]


def test_an_operand_is_blamed_where_it_is_the_odd_one():
    rows = synthetic.parcels()
    for row in rows[::150]:
        row["rate"] *= 100
    found = offbeat.find_constraints(pl.DataFrame(rows), form="formula")
    assert (found[0]["columns"][0], found[0]["column"]) == ("charge", "rate")
    assert "the likeliest mistake is rate " in found[0]["text"]


def test_a_column_that_another_formula_confirms_is_not_blamed():
    def row(rng, i):
        hours, rate, fee = rng.randint(80, 180), rng.randint(12, 40), rng.randint(1, 300)
        net = hours * rate - fee + 350 * (i % 500 == 3)
        return {"hours": hours, "rate": rate, "gross": hours * rate, "net": net / 2, "fee": fee}

    broken = find(row, form="formula")[0]
    assert (broken["broken_count"], broken["column"]) == (3, "net")


def test_a_product_that_is_often_0():
    def row(rng, _):
        net, rate = round(rng.uniform(5, 900), 2), rng.choice([0, 5, 20])
        return {"net": net, "rate": rate, "vat": round(net * rate / 100, 2)}

    assert claims(find(row)) == ["vat is net × rate / 100, with no exception in 1,500 rows"]


def test_a_penny_breaks_a_sum_that_is_otherwise_exact():
    def row(rng, i):
        a, b = (round(rng.uniform(5, 900), 2) for _ in "ab")
        return {"a": a, "b": b, "sum": round(a + b + 0.01 * (i % 300 == 0), 2)}

    assert claims(find(row)) == ["sum is a + b, except in 5 of 1,500 rows"]


def test_the_worst_rows_come_first():
    found = offbeat.find_constraints(synthetic.spoilt(), ignore="place", form="formula")
    rows = found.rows(0)
    errors = (rows["charge"] - rows["boxes"] * rows["rate"]).abs()
    assert errors.is_sorted(descending=True)
    assert f"Row {rows['place'][0] + 1} has charge" in found[0]["text"]


def test_a_lopsided_column_is_decided_by_nothing():
    def row(rng, _):
        return {"shop": f"s{rng.randrange(25)}", "paid": "no" if rng.random() < 0.01 else "yes"}

    assert not len(find(row, all=True))


def test_implied_ones_are_left_out():
    def row(rng, _):
        street = rng.randrange(60)
        places = {"street": f"s{street}", "town": f"t{street // 4}", "shire": f"h{street // 20}"}
        return places | {"rent": rng.random()}

    short, every = (find(row, all=everything) for everything in (False, True))
    assert claims(short) == ["street decides town and shire, with no exception in 1,500 rows"]
    assert (short[0]["columns"], short[0]["also"]) == (["street", "town"], ["shire"])
    assert {(*one["columns"], *one["also"]) for one in every} == {
        ("street", "town"), ("town", "shire"), ("street", "shire"),
    }  # fmt: skip
    assert short.notes == ("Hidden: 1 that others imply; 1 among the same columns as one listed.",)


def test_text_that_is_too_varied_to_mine_takes_part():
    def row(_, i):
        book = i // 3
        return {"title": f"The book that is number {book}", "shelf": f"s{book % 7 + (i == 40)}"}

    assert claims(find(row)) == ["title decides shelf, except in 3 of 1,500 rows"]


def test_ranges_that_do_not_overlap_give_no_order():
    def row(rng, _):
        born, hired = (date(year, 1, 1) + timedelta(rng.randrange(3000)) for year in (1970, 2010))
        return {"born": born, "hired": hired, "age": rng.random(), "pay": rng.uniform(900, 4000)}

    assert not len(find(row, all=True))


def test_unknown_where_a_number_is_below_an_edge():
    def row(rng, _):
        age = rng.randrange(5, 80)
        job = {"job": rng.choice("abc"), "pay": rng.random()} if age >= 18 else {}
        return {"age": age, **job}

    found = find(row)
    n = len(found.rows(0))
    assert claims(found) == [f"job and pay are unknown in exactly the {n} rows with age at most 17"]


def test_unknown_together():
    def row(rng, i):
        return {"n": rng.random(), **({"x": rng.random(), "y": rng.random()} if i % 100 else {})}

    assert claims(find(row)) == ["x and y are unknown together, in all 15 rows with no x"]


def test_unknown_where_another_is_known():
    def row(rng, i):
        return {"debit" if i % 3 else "credit": round(rng.uniform(1, 900), 2), "n": rng.random()}

    [claim] = claims(find(row))
    assert claim == "credit is unknown in exactly the 1,000 rows with a known debit"


def test_a_code_in_a_tenth_of_the_rows_is_named_and_stays_an_item():
    def row(rng, i):
        return {"score": round(rng.gauss(50, 9), 1) if i % 10 else -999, "x": rng.choice("ab")}

    assert find(row).sentences()[0].startswith("score is -999 in 150 rows")
    table = pl.DataFrame([row(random.Random(i), i) for i in range(1500)])
    assert offbeat.check(table, "score=-999 -> x=a")[0]["antecedent_count"] == 150


@pytest.mark.parametrize("zeros", [0.02, 0.3, 0.9])
def test_a_count_that_is_often_0_is_no_placeholder(zeros):
    def row(rng, _):
        visits = 0 if rng.random() < zeros else 1 + int(rng.expovariate(0.2))
        return {"visits": visits, "x": rng.random()}

    assert not len(find(row, all=True))


def test_a_cap():
    found = find(lambda rng, _: {"age": min(round(rng.gauss(55, 18)), 85), "x": rng.random()}, 5000)
    assert [(one["given"], one["relation"]) for one in found] == [(None, "bounds"), ("85", "cap")]
    assert found.rows(0)["age"].max() < 0  # the bell's lower tail, which no age can have


def test_repeated_rows_count_only_beyond_chance():
    rows = synthetic.parcels()
    found = offbeat.find_constraints(pl.DataFrame(rows + rows[:4]).drop("label"), form="duplicate")
    assert claims(found) == [
        "8 of 1,204 rows (0.66%) are the same as another row, which makes 4 extra copies (0.33%)"
    ]
    assert not len(find(lambda rng, _: {name: rng.choice("xyz") for name in "abcde"}))


def test_a_derived_column_makes_no_repeat_less_likely():
    def row(rng, _):
        n, price = rng.randint(1, 20), 1.25 * rng.randint(1, 200)
        return {"n": n, "price": price, "total": n * price}

    assert [one["form"] for one in find(row)] == ["formula"]


def test_a_repeat_among_sparse_identifiers():
    def row(rng, i):
        return {"ssn": rng.randrange(10**8, 10**9) if i % 150 else 999_999_999, "n": rng.random()}

    assert claims(find(row, 600)) == ["ssn is unique, except in 4 of 600 rows (0.67%)"]


ODD = [0, -0.0, 1e308, -1e308, 5e-324, float("inf"), float("nan"), None, 2.0**63]


@pytest.mark.parametrize("n", [2, 3, 19, 21, 200])
@pytest.mark.filterwarnings("error")
def test_odd_cells_and_names_are_no_trouble(n, tmp_path):
    def row(rng, i):
        x = float(rng.choice([one for one in ODD if one is not None]))
        cells = {"^a.*$": x, "{b}": x * 2, "place": i % 2, "0": None, "*": "same", "<i>": i * 1.5}
        return cells | {"=d": i * 3.0, "e": f"{{{i % 5}}}\x1b", "f": f"<b>{i % 5}"}

    found = find(row, n, all=True, layout="table")
    found.save(tmp_path / "found.html")
    found.save(tmp_path / "found.json")
    assert offbeat.load(tmp_path / "found.json").sentences() == found.sentences()
    assert (["e", "f"] in [one["columns"] for one in found]) == (n >= 20)


def test_two_against_one_blames_no_row():
    def row(rng, i):
        return {"code": f"c{i // 3}", "town": "Wem" if i == 31 else f"t{i // 3 % 9}"}

    found = find(row, n=240)
    assert found.sentences() == [
        "code decides town, except in 3 of 240 rows. "
        "Rows 31, 32 and 33 with code 'c10' disagree: two have town 't1', and one has 'Wem'."
    ]
    assert found.rows(0)["code"].to_list() == ["c10"] * 3


def test_a_dependency_that_was_saved_with_one_row_a_dispute_still_holds(tmp_path):
    towns = ["Wem" if i % 45 == 0 else f"t{i // 3 % 9}" for i in range(3000)]
    table = pl.DataFrame({"code": [f"c{i // 3}" for i in range(3000)], "town": towns})
    saved = json.loads(offbeat.find_constraints(table).to_json())
    [finding], [section] = saved["findings"], saved["sections"]
    del section["fields"]["disputed_count"]
    disputed = finding.pop("disputed_count")
    finding["count"] += disputed
    finding["broken_count"] -= disputed
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    assert disputed == 2 * towns.count("Wem")
    assert offbeat.check(table, tmp_path / "saved.json")[0]["verdict"] == "holds"


@pytest.mark.parametrize("power", [1, -1])
@pytest.mark.parametrize(("noise", "is_formula"), [(0.005, True), (0.05, False), (0.12, False)])
def test_a_loose_link_is_no_formula_however_long_its_tail(power, noise, is_formula):
    def row(rng, i):
        a, b = (rng.lognormvariate(0, 2) for _ in "ab")
        cells = {"a": a, "b": b, "c": a * b**power * rng.gauss(1, noise)}
        return {name: float(f"{cell:.5g}") for name, cell in cells.items()}

    assert bool(len(find(row, n=400, form="formula"))) == is_formula


@pytest.mark.parametrize(("digits", "decimals"), [(9, 8), (7, 6), (7, 12), (6, 12), (12, 9)])
def test_a_difference_in_digits_that_are_not_shown_is_no_breach(digits, decimals):
    def row(rng, i):
        whole = round(rng.lognormvariate(11, 1))
        part = 1 + round(whole * rng.lognormvariate(-5, 1.4))
        share = 100 * part / whole
        places = min(decimals, digits - 1 - math.floor(math.log10(share)))
        return {"part": part, "whole": whole, "share": round(share, places)}

    [found] = find(row, n=500, form="formula")
    assert (found["columns"][0], found["broken_count"]) == ("share", 0)


def test_a_cent_is_a_breach_in_a_large_sum():
    def row(rng, i):
        a, b = (round(rng.uniform(1e5, 9e6), 2) for _ in "ab")
        return {"a": a, "b": b, "total": round(a + b + 0.01 * (i == 7), 2)}

    assert find(row, form="formula")[0]["row"] == 8


@pytest.mark.parametrize("settled", [0, 0.04])
def test_a_balance_that_was_written_off_breaks_its_formula(settled):
    def row(rng, i):
        amount = round(rng.uniform(500, 900), 2)
        paid = amount if i % 200 and rng.random() < settled else round(rng.uniform(9, 300), 2)
        return {"amount": amount, "paid": paid, "balance": round(amount - paid, 2) * bool(i % 200)}

    found = find(row, n=4000)
    assert "except in 20 of 4,000 rows." in found[0]["text"]
    assert found.rows(0)["balance"].to_list() == [0] * 20


def test_rows_with_a_placeholder_are_named_where_a_formula_passes_over_them():
    def row(rng, i):
        a, b = (round(rng.uniform(10, 90), 2) for _ in "ab")
        return {"a": a if i % 30 else -999, "b": b, "total": round(a + b, 2)}

    assert find(row, form="formula").sentences() == [
        "total is a + b, with no exception in 1,450 rows. "
        "This leaves out 50 rows where a is -999, of which 50 would break it."
    ]


def test_a_formula_has_no_term_that_weighs_nothing():
    """The change is known in two of three years, and only in those does the flag give the year."""

    def row(rng, i):
        year = 87 + 3 * (i % 3)
        change = round(rng.gauss(year / 2 - 45, 1), 1) if year > 87 else None
        return {"year": year, "is_90": int(year == 90), "change": change, "other": rng.random()}

    assert not any("change" in one["columns"] for one in find(row, n=150, form="formula", all=True))
