"""An id is the same for the same fact, and differs for another."""

import random
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.findings.ids import row_ids, with_ids
from tests.findings.books import lines, payments

EXAMPLES = Path(__file__).parents[2] / "examples"
LOG = {"basket": "order", "item": "event", "order": "step"}
RUNS = [
    (offbeat.scan, "bookings.csv", {}),
    (offbeat.find_constraints, "orders.csv", {}),
    (offbeat.find_itemsets, "shop.csv", {}),
    (offbeat.find_rules, "clinic.csv", {}),
    (offbeat.find_anomalies, "clinic.csv", {}),
    (offbeat.find_anomalies, "checkout.csv", LOG),
    (offbeat.find_exceptions, "clinic.csv", {}),
    (offbeat.find_rare, "shop.csv", {}),
    (offbeat.find_negative, "shop.csv", {}),
    (offbeat.find_subgroups, "bookings.csv", {}),
    (offbeat.find_trends, "sales.csv", {}),
    (offbeat.find_outliers, "clinic.csv", {}),
    (offbeat.find_outliers, "cards.csv", {"by": "card", "time": "time"}),
    (offbeat.find_outliers, "checkout.csv", LOG),
]


def ids(found):
    return [one["id"] for one in found]


def ids_of_rows(source, **reading):
    data = offbeat.read(source, **reading)
    return row_ids(data, np.arange(len(data))).to_list()


@pytest.mark.parametrize(("find", "name", "options"), RUNS)
def test_ids_are_distinct_and_last_when_rows_are_reordered(find, name, options, tmp_path):
    header, *rows = (EXAMPLES / name).read_text().splitlines()
    random.Random(0).shuffle(rows)
    (tmp_path / "later.csv").write_text("\n".join([header, *rows]))
    before, after = (
        ids(find(path, **options)) for path in (EXAMPLES / name, tmp_path / "later.csv")
    )
    assert before
    assert len(set(before)) == len(before)
    assert set(before) == set(after)
    assert all(re.fullmatch("[a-z][a-z0-9]{11}", one) for one in before)


def test_an_id_lasts_when_added_rows_move_a_cut():
    def rule(top):
        ages = np.random.default_rng(top).integers(18, top, 3000)
        table = pl.DataFrame({"age": ages, "fare": np.where(ages > top - 15, "free", "full")})
        table = table.with_columns(
            pl.when(pl.int_range(pl.len()) % 9 > 0).then("fare").otherwise(pl.lit("full"))
        )
        found = offbeat.find_rules(table, target="fare=free")
        return found[0]["antecedent"], found[0]["id"]

    (cut, name), (later_cut, later_name) = rule(80), rule(84)
    assert cut != later_cut
    assert name == later_name


def test_a_fact_has_one_id_in_every_list_and_file(tmp_path):
    table = payments()
    [own] = ids(offbeat.find_constraints(table, form="formula"))
    later = pl.concat([payments(700, seed=1, wrong=[3], first=2000), table])[:, ::-1]
    offbeat.scan(table).save(tmp_path / "saved.json")
    assert own in ids(offbeat.scan(later))
    assert own in ids(offbeat.load(tmp_path / "saved.json"))
    assert own in ids(offbeat.check(later, tmp_path / "saved.json"))


def test_a_long_list_has_distinct_ids_that_a_short_one_shares():
    rng = random.Random(0)
    baskets = [rng.sample("abcdefghijklmnopq", 14) for _ in range(30)]
    every = offbeat.find_itemsets(baskets, min_count=1, all=True).to_polars()
    assert every["id"].n_unique() == every.height > 100_000
    few = offbeat.find_itemsets(baskets, top=50).to_polars()
    assert few.join(every, ["items", "id"]).height == 50


def test_an_id_does_not_give_an_aliased_name_away():
    def found(name):
        table = pl.DataFrame({"patient": [name, "Bo Lund"] * 50, "ward": ["east", "west"] * 50})
        return offbeat.check(table, f"patient={name} -> ward=east")

    ann, abe = found("Ann Smith"), found("Abe Jones")
    assert ids(ann) != ids(abe)
    assert ids(ann.without_rows()) == ids(abe.without_rows())


def test_a_row_is_known_by_its_cells_however_they_were_saved(tmp_path):
    (tmp_path / "a.csv").write_text("ref,amount,town\nA1,1.50,Ely\nA2,20,Diss\nA3,100,\n")
    (tmp_path / "b.csv").write_text(
        ",town,new,ref,amount\n0,,,A3,100.0\n1,Ely ,,A1,1.5\n2,Diss,,A2,2\n"
    )
    first, second = (ids_of_rows(tmp_path / name, layout="table") for name in ("a.csv", "b.csv"))
    assert second[:2] == [first[2], first[0]]
    assert second[2] not in first


def test_any_cell_tells_rows_apart_unless_it_is_ignored():
    table = payments(50, wrong=())
    other = table.with_columns(pl.col("invoice") + "x")
    assert not set(ids_of_rows(table)) & set(ids_of_rows(other))
    assert ids_of_rows(table, ignore="invoice") == ids_of_rows(other, ignore="invoice")


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_a_row_differ_and_an_id_does_not_depend_on_which_rows_are_asked_for(seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame({name: rng.choice(["a", "b", None], 200).tolist() for name in "xyz"})
    every, some = ids_of_rows(table, layout="table"), rng.choice(200, 9)
    assert len(set(every)) == 200
    assert row_ids(offbeat.read(table, layout="table"), some).to_list() == [every[i] for i in some]


def test_ids_never_change_since_saved_workbooks_hold_them():
    table = pl.DataFrame({"a": ["x", "y"], "b": [1.5, 2]})
    assert ids_of_rows(table, layout="table") == ["e515wds9rwft", "pr20cp4s1ngk"]
    assert ids(offbeat.find_itemsets([["bread", "butter"]], top=3)) == [
        "nn75avgj5xbf",
        "bbd5wvbm9vhr",
        "a4g2t00wxqf9",
    ]
    assert ids(offbeat.find_constraints(payments())) == ["jyssj090ymh2", "rxs5yhtvg851"]


def test_the_order_of_a_sequence_counts_and_that_of_a_basket_does_not():
    one, other = [["a", "b", "c"]], [["c", "a", "b"]]
    assert ids_of_rows(one, layout="sequences") != ids_of_rows(other, layout="sequences")
    assert ids_of_rows(one, layout="baskets") == ids_of_rows(other, layout="baskets")


def test_a_first_column_named_row_counts_unless_it_numbers_the_rows():
    def of(rows):
        return ids_of_rows(pl.DataFrame({"row": rows, "seat": ["a", "b", "c"]}), layout="table")

    assert of([1, 2, 3]) == of([7, 8, 9])
    assert of([1, 1, 2])[0] != of([2, 2, 2])[0]
    assert of(["A", "B", "C"])[0] != of(["D", "B", "C"])[0]


def test_midnight_is_its_date():
    days = pl.DataFrame({"day": ["2025-07-12", "2025-07-13"], "n": [1, 2]})
    timed = days.with_columns(pl.col("day") + " 00:00:00")
    assert ids_of_rows(days, layout="table") == ids_of_rows(timed, layout="table")


def test_the_opposite_of_a_fact_has_another_id():
    rng = np.random.default_rng(0)
    group, own = rng.integers(0, 3, 600), rng.normal(size=600)
    table = pl.DataFrame({"kind": np.array(list("abc"))[group], "x": own + 4 * group})
    table = table.with_columns(y=own + rng.normal(size=600) - 4 * group)
    [one], [other] = (
        ids(offbeat.find_reversals(table.with_columns(pl.col("y") * n))) for n in (1, -1)
    )
    assert one != other
    found = offbeat.find_motifs(EXAMPLES / "plasmid.fa")
    [section] = found.sections
    swapped = section.frame.drop("id").with_columns(count="expected", expected="count")
    assert not set(ids(found)) & set(with_ids(section.description, swapped, found.items)["id"])


@pytest.mark.parametrize("name", ["^a$", "*"])
def test_a_column_may_be_named_like_a_pattern(name, tmp_path):
    (tmp_path / "odd.csv").write_text(
        (EXAMPLES / "orders.csv").read_text().replace("total", name, 1)
    )
    for find in (offbeat.find_outliers, offbeat.find_constraints):
        found = find(tmp_path / "odd.csv")
        found.save(tmp_path / "work.xlsx")
        assert name in lines(tmp_path / "work.xlsx", "Rows")[0]


def test_numbers_and_dates_count_by_their_values(tmp_path):
    table = payments(200)
    table.write_csv(
        tmp_path / "german.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y"
    )
    assert ids_of_rows(tmp_path / "german.csv") == ids_of_rows(table)
