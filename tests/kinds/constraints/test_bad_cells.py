"""What `format`, `spelling` and `range` find, and the lawful cells that they must leave alone."""

import random
from datetime import timedelta

import polars as pl
import pytest

import offbeat
from tests.kinds.constraints import miswritten
from tests.kinds.constraints.miswritten import NAMES, PRICES, SORTS, between, day, one_of

FORMS = "format", "spelling", "range"


def find(table, folder, **options):
    table.write_csv(folder / "export.csv")
    return offbeat.find_constraints(folder / "export.csv", ignore="place", top=99, **options)


def told(found):
    """Give, by column, the form and relation of each finding, and its likely values by place."""
    columns = {}
    for i, one in enumerate(found):
        if one["form"] in FORMS:
            likely = dict(found.rows(i).select(pl.col("place").cast(int), "likely_value").rows())
            columns.setdefault(one["column"], []).append((one["form"], one["relation"], likely))
    return columns


@pytest.fixture(scope="module")
def export():
    return miswritten.export()


@pytest.fixture(scope="module")
def found(export, tmp_path_factory):
    return find(export[0], tmp_path_factory.mktemp("bad"), value="payment")


@pytest.fixture(scope="module")
def faults(found):
    return told(found)


@pytest.mark.parametrize("name", NAMES)
def test_each_fault_has_one_finding_with_its_rows_and_likely_values(export, faults, name):
    assert faults[name] == [(*SORTS[name], export[1][name])]


def test_a_column_with_no_bad_cell_gives_no_finding(tmp_path):
    assert told(find(miswritten.export(times=0)[0], tmp_path)) == {}


def test_the_order_of_rows_changes_nothing(export, found, faults, tmp_path):
    shuffled = find(export[0].sample(fraction=1, shuffle=True, seed=1), tmp_path)
    fields = "form", "columns", "relation", "count", "broken_count", "usual", "limits"
    assert shuffled.to_polars().select(fields).equals(found.to_polars().select(fields))
    assert told(shuffled) == faults


def test_value_totals_the_rows(export, found):
    payouts = export[0]["payment"].cast(float)
    totals = {one["column"]: one["value"] for one in found if one["form"] in FORMS}
    expected = {name: payouts[list(places)].sum() for name, places in export[1].items()}
    assert totals == pytest.approx(expected)


def test_rows_keep_their_cells_as_written_and_gain_a_column(export, found):
    rows = found.rows([one["column"] for one in found].index("town"))
    assert rows.columns == [*export[0].columns, "likely_value"]
    assert {"Pittsburgh ", "PITTSBURGH"} <= set(rows["town"])


def test_a_column_that_is_called_likely_value_is_kept():
    table = miswritten.export(names=["sex"])[0].with_columns(likely_value=pl.lit("mine"))
    rows = offbeat.find_constraints(table, form="spelling").rows(0)
    assert set(rows["likely_value"]) == {"mine"}
    assert set(rows[:, -1]) == {"male", "female"}


def test_without_peers_a_price_hides_in_a_wide_column(export, found):
    [finding] = (one for one in found if one["column"] == "price")
    assert finding["columns"] == ["product", "price"]
    assert max(PRICES.values()) > 1150
    assert not len(offbeat.find_constraints(export[0].select("price", "sex"), form="range"))


def columns(cases, n=1000):
    """Each case is a way to draw the usual cells, and the other cells, which come first."""
    cells = {}
    for name, (usual, others, *_) in cases.items():
        rng = random.Random(name)
        cells[name] = [*others, *(str(usual(rng)) for _ in range(n - len(others)))]
    return pl.DataFrame(cells).with_row_index("place")


def code(rng):
    return f"AB-{rng.randrange(1000, 10_000)}"


def names(rng):
    """Short, made-up names: a few common ones, and many rare ones that lie close together."""
    rng = random.Random(int(rng.paretovariate(0.25)))
    return "Mar" + "".join(rng.choice(one) for one in ("aeio", "lnrst", "aeio", "lnrst", "aeio"))


def whole(rng):
    return rng.randrange(50, 900)


HEAPED = [str(491 + n % 9) for n in range(70)]
TRADES = one_of("carpenter", "electrician", "plasterer", "Zambia")
LAWFUL = {
    "grades": (one_of("Grade A", "Grade C"), ["Grade B"] * 2),
    "short_words": (one_of("Iran", "Peru"), ["Iraq"]),
    "two_edits": (one_of("Australia", "Canada"), ["Austria"]),
    "first_letter": (TRADES, ["Gambia"]),
    "last_letter": (one_of("Mario", "Philippa"), ["Marion"]),
    "repeated_neighbour": (TRADES, ["carpeenter"] * 60),
    "digits": (one_of("terminal 11", "concourse"), ["terminal 12", "terminal 111"]),
    "languages": (one_of("C", "Rust"), ["C++", "C#"]),
    "signs": (one_of("A", "B"), ["A-", "A+", "B-"]),
    "points": (one_of("size 15", "other size"), ["size 1.5"]),
    "alleles": (one_of("AA", "AA", "Aa", "aa"), []),
    "near_or_far": (one_of("N"), ["F"] * 30),
    "letters": (one_of("Y", "N", "Q", "Z"), ["T", "F"]),
    "crowded": (names, []),
    "accents": (one_of("São João", "Ærø", "Ñuñoa", "naïve"), ["«Île»", "Łódź"]),
    "written_empty": (between(10, 30), ["NA", "NULL", "NaN", "#N/A"]),
    "lone_dash": (between(10, 30), ["-"] * 4),
    "not_applicable": (between(10, 30), ["n/a"] * 4),
    "open_scale": (one_of(1, 2, 3, 4), ["5 or more"] * 8),
    "other_on_a_scale": (one_of(1, 2, 3, 4), ["other"] * 8),
    "leap_day": (day, ["2024-02-29", "NA"]),
    "some_times": (day, ["2023-03-04 10:30:00"] * 3),
    "counter": (lambda rng: f"INV-{int(10 ** rng.uniform(2.5, 5))}", ["INV-7", "INV-1234567"]),
    "two_shapes": (code, [f"{n}/X" for n in range(100, 300)]),
    "few_codes": (one_of("AB-12", "AB-13", "AB-14"), ["spare"]),
    "long_tail": (lambda rng: f"{rng.lognormvariate(3, 2):.2f}", []),
    "power_law": (lambda rng: f"{10 * rng.paretovariate(1):.2f}", []),
    "crossing_zero": (lambda rng: f"{abs(rng.gauss(25, 9)):.1f}", ["-0.4", "-1.2", "-2.5"]),
    "refunds": (between(20, 90), [f"-{n}.5" for n in range(30, 70)]),
    "two_populations": (between(8, 30), [str(n) for n in range(1500, 2500, 20)]),
    "price_change": (lambda rng: rng.randint(1, 80), ["-2"]),
    "log_weight": (between(0, 8), ["-0.1"]),
    "old_dates": (lambda rng: day(rng) - timedelta(int(rng.expovariate(1 / 2000))), []),
    "a_late_date": (day, ["2025-06-01"]),
    "list_price": (lambda rng: f"{rng.randrange(2, 120)}.99", ["49.99"] * 50 + ["99.99"] * 50),
    "round_total": (between(50, 900), ["500.00"] * 70),
    "heap_of_few_values": (whole, ["499"] * 50 + ["495"] * 20),
}


@pytest.fixture(scope="module")
def lawful(tmp_path_factory):
    return told(find(columns(LAWFUL), tmp_path_factory.mktemp("lawful"), all=True))


@pytest.mark.parametrize("name", LAWFUL)
def test_a_lawful_look_alike_is_left_alone(lawful, name):
    assert lawful.get(name) is None


def postcode(rng):
    return rng.randrange(10_000, 10_040)


# Each is one step from a lawful column. The likely values are those of its first rows.
UNLAWFUL = {
    "among_other_slips": (
        TRADES,
        ["Gambia", "carpeenter", "electrcian"],
        ["Zambia", "carpenter", "electrician"],
    ),
    "several_slips": (
        TRADES,
        ["carpeenter", "electrcian", "plastrer", "elxctrxcian"],
        ["carpenter", "electrician", "plasterer", "electrician"],
    ),
    "three_letters_in_a_longer_value": (
        one_of("New Haven", "Pittsburgh"),
        ["Nxw Haven", "Pitsburgh"],
        ["New Haven", "Pittsburgh"],
    ),
    "rare_case_of_a_code": (one_of("AA", "BB"), ["Aa"], ["AA"]),
    "commonest_way": (one_of("LEEDS", "York"), ["Leeds"] * 100, ["LEEDS"] * 100),
    "dash_among_strays": (between(10, 30), ["-", "n/a", "lost", "torn", "NA"], [None] * 4),
    "common_dash_beside_strays": (between(10, 30), ["lost", "torn", *"-" * 15], [None] * 2),
    "mostly_a_remark": (between(10, 30), ["not weighed"] * 600, [None] * 600),
    "other_currency": (lambda rng: f"${rng.randint(5, 900)}", ["€40", "£7"], [None] * 2),
    "postcode": (postcode, ["2134"], ["02134"]),
    "lost_dash": (code, ["AB1234", "AB 5678"], ["AB-1234", "AB-5678"]),
    "price": (lambda rng: rng.randint(1, 80), ["-2"], [None]),
    "heap_amount": (whole, HEAPED, None),
}


@pytest.fixture(scope="module")
def unlawful(tmp_path_factory):
    return told(find(columns(UNLAWFUL), tmp_path_factory.mktemp("unlawful"), all=True))


@pytest.mark.parametrize("name", [name for name in UNLAWFUL if name != "heap_amount"])
def test_the_fault_beside_a_look_alike_is_found(unlawful, name):
    [(_, _, likely)] = unlawful[name]
    assert likely == dict(enumerate(UNLAWFUL[name][2]))


def test_a_heap_of_money_needs_few_values_and_takes_in_the_honest_rows(unlawful):
    [(_, relation, likely)] = unlawful["heap_amount"]
    amounts = columns(UNLAWFUL)["heap_amount"].cast(float)
    assert relation == "heap"
    assert set(likely) == set(amounts.is_between(490, 500, closed="none").arg_true())
    assert len(likely) > len(HEAPED)


@pytest.mark.parametrize(("n", "relations"), [(29, {"infinite"}), (40, {"infinite", "bounds"})])
def test_a_range_needs_30_values_unless_it_is_infinite(n, relations, tmp_path):
    cases = {"age": (lambda rng: rng.randint(9, 80), ["-2"]), "ratio": (between(1, 3), ["inf"])}
    assert {one["relation"] for one in find(columns(cases, n), tmp_path, form="range")} == relations


def test_cells_that_are_declared_unknown_are_never_bad(tmp_path):
    table, planted = miswritten.export(names=["kg", "ticket", "town", "fare", "ratio"])
    missing = {
        "kg": "ring Orla Venwick",
        "ticket": "see Ivo Tarnwick",
        "town": "Pitsburgh",
        "fare": "1299",
        "ratio": "inf",
    }
    faults = told(find(table, tmp_path, missing=[f"{k}={v}" for k, v in missing.items()]))
    for name, cell in missing.items():
        [(_, _, likely)] = faults[name]
        assert set(likely) == {place for place in planted[name] if table[name][place] != cell}


def test_with_keep_case_no_letter_case_is_bad(tmp_path):
    cases = {
        "town": (one_of("Pittsburgh", "Leeds"), ["Leeds ", "LEEDS", "pittsburgh"]),
        "allele": (one_of("AA", "BB"), ["Aa"]),
    }
    assert told(find(columns(cases), tmp_path, keep_case=True)) == {
        "town": [("spelling", None, {0: "Leeds"})],
    }


def test_with_keep_case_other_words_for_an_answer_are_still_bad(tmp_path):
    table = columns({"insured": (one_of("Y", "N"), ["yes", "TRUE", "1"])})
    assert told(find(table, tmp_path, keep_case=True)) == {
        "insured": [("spelling", None, dict.fromkeys(range(3), "Y"))]
    }


def tickets(*more):
    ids = [*(f"TK-{n:05}" for n in range(300)), *more]
    return pl.DataFrame({"ticket": ids, "ref": [f"R{n}" for n in range(len(ids))]})


@pytest.mark.parametrize(
    ("more", "forms"),
    [
        (["TK00400"], ["format"]),
        (["TK-00005"], ["duplicate"]),
        (["TK00400", "TK-00005"], ["format", "duplicate"]),
    ],
)
def test_a_table_of_identifiers_alone_is_searched(more, forms):
    assert [one["form"] for one in offbeat.find_constraints(tickets(*more))] == forms


def test_a_few_dates_that_could_be_two_are_unknown_and_told(tmp_path):
    few = columns({"paid": (day, ["04/05/2023", "01/02/2024"]), "kg": (between(1, 9), [])}, 300)
    assert told(find(few, tmp_path)) == {"paid": [("format", "date style", {0: None, 1: None})]}
    notes = offbeat.read(tmp_path / "export.csv").notes
    assert any("Unknown: 2 cells in 'paid'" in note for note in notes)
    many = columns({"paid": (day, ["04/05/2023", "01/02/2024"] * 50)}, 300)
    with pytest.raises(offbeat.InputError, match="the day or the month first"):
        find(many, tmp_path)


def test_0_is_a_placeholder_only_where_the_column_keeps_clear_of_it(tmp_path):
    cases = {
        "rain": (lambda rng: f"{rng.gammavariate(0.9, 12) + 0.01:.2f}", ["0"] * 45),
        "hour": (one_of(0, 6, 12, 18), ["3", "9", "15", "21", *map(str, range(7, 23))]),
        "age": (lambda rng: round(rng.triangular(18, 80)), ["0"] * 30),
        "last_login": (day, ["1970-01-01"] * 700),
    }
    found = find(columns(cases), tmp_path, form="placeholder")
    assert {(one["column"], one["given"], one["count"]) for one in found} == {
        ("age", "0", 30),
        ("last_login", "1970-01-01", 700),
    }


def test_a_sign_is_no_punctuation_to_put_back():
    zones = [f"UTC{'-' if i % 30 == 0 else '+'}{i % 12:02}:00" for i in range(600)]
    assert not len(offbeat.find_constraints(pl.DataFrame({"zone": zones}), form="format"))


@pytest.mark.parametrize(("name", "n_found"), [("charge", 1), ("elevation", 0)])
def test_a_heading_can_say_that_either_sign_is_lawful(name, n_found):
    values = [(-1 if i % 200 == 0 else 1) * (300.5 + i * 37 % 900) for i in range(1, 1001)]
    assert len(offbeat.find_constraints(pl.DataFrame({name: values}), form="range")) == n_found


def test_a_few_month_first_dates_are_found_among_very_many_others():
    days = [f"{1900 + i // 336}-{1 + i // 28 % 12:02}-{1 + i % 28:02}" for i in range(30_000)]
    table = pl.DataFrame({"day": ["10/19/1963", *days, *days]})
    [one] = offbeat.find_constraints(table, form="format")
    assert (one["relation"], one["broken_count"]) == ("date style", 1)


def test_slips_all_over_a_value_count_even_in_short_words_and_grades_do_not():
    slips, grades = (
        ["N TCD", "Ni TCD", "Bo TCD", "No TDC", "No TCX"],
        [f"Grade {c}" for c in "BCDEF"],
    )
    table = pl.DataFrame({"tcd": ["No TCD"] * 400 + slips, "grade": ["Grade A"] * 400 + grades})
    [one] = offbeat.find_constraints(table, form="spelling")
    assert (one["column"], one["broken_count"]) == ("tcd", len(slips))


def test_one_row_that_is_bad_in_every_column_is_one_finding():
    table = pl.DataFrame(
        {
            name: [f"{i * k % 97}.5" if i != 50 else "closed" for i in range(99)]
            for k, name in enumerate(["lat", "lon", "alt"], 2)
        }
    )
    lengths = [
        len(offbeat.find_constraints(table, form="format", all=every)) for every in (False, True)
    ]
    assert lengths == [1, 3]


def test_a_unit_needs_no_space_and_an_ordinal_has_none():
    waits = ["2.5h", "3h", *(f"{10 + i % 40}min" for i in range(298))]
    floors = ["1st", "2nd", *(f"{4 + i % 16}th" for i in range(298))]
    [one] = offbeat.find_constraints(pl.DataFrame({"wait": waits, "floor": floors}), form="format")
    assert (one["column"], one["relation"], one["broken_count"]) == ("wait", "unit", 2)
