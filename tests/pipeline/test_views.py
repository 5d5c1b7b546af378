"""`scan` takes lines as a table first, and also as baskets or sequences."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest

import offbeat
from offbeat.cli import main

NAMES = {"P1": "green tea", "P2": "lemon", **{f"P{i}": f"thing {i}" for i in range(3, 30)}}


def order_lines(seed=0):
    """Tea goes with lemon, and in the north every line is late."""
    rng, lines = random.Random(seed), []
    for order in range(700):
        codes = rng.sample(list(NAMES)[2:], rng.randint(1, 3)) + ["P1", "P2"] * (
            rng.random() < 0.15
        )
        for code in codes:
            depot = rng.choice(["north", "south", "east"])
            late = "yes" if depot == "north" or rng.random() < 0.1 else "no"
            lines.append((f"A{order}", code, NAMES[code], depot, late))
    return pl.DataFrame(
        lines, ["order_id", "product_id", "product_name", "depot", "late"], orient="row"
    )


def place_of(found, *words):
    return next(i for i, text in enumerate(found.sentences()) if all(w in text for w in words))


@pytest.fixture(scope="module")
def found():
    return offbeat.scan(order_lines())


def test_both_views_are_told_and_counted_in_their_own_rows(found):
    lines = order_lines()
    of_table, of_baskets = (
        place_of(found, "depot is north"),
        place_of(found, "green tea", "lemon", "baskets"),
    )
    assert found.rows(of_table).equals(lines.filter(depot="north"))
    with_tea = lines.filter(pl.col("product_id").eq("P1").any().over("order_id"))
    assert found.rows(of_baskets).equals(with_tea)
    assert found[of_baskets]["count"] == with_tea["order_id"].n_unique()
    assert found.sort("rank").filter(pl.col("count") > 0).rows(0).height


def test_data_that_is_already_read_gives_the_same(found):
    assert offbeat.read(order_lines()).layout == "long"
    assert offbeat.scan(offbeat.read(order_lines())).sentences() == found.sentences()


@pytest.mark.parametrize(
    ("options", "nouns"),
    [
        ({"layout": "table"}, {"rows"}),
        ({"layout": "long"}, {"baskets"}),
        ({"basket": "order_id"}, {"baskets"}),
        ({"target": "late"}, {"rows"}),
        ({"target": "P1"}, {"baskets"}),
        ({"exclude": "P1"}, {"rows"}),
        ({"exclude": "product_id"}, {"rows"}),
    ],
)
def test_an_option_can_choose_a_view(options, nouns):
    found = offbeat.scan(order_lines(), **options)
    links = [one["text"] for one in found if one["kind"] in ("rules", "subgroups")]
    assert {noun for noun in ("rows", "baskets") if any(noun in text for text in links)} == nouns


def test_lines_with_nothing_else_are_baskets_under_their_descriptions():
    found = offbeat.scan(order_lines().drop("depot", "late"))
    assert found.dataset.layout == "long"
    assert place_of(found, "green tea", "lemon") == 0


def test_it_never_asks_for_a_layout():
    lines = order_lines().rename({"order_id": "customer"})
    with pytest.raises(offbeat.InputError, match="not plain"):
        offbeat.read(lines)
    assert place_of(offbeat.scan(lines), "depot is north") >= 0


def test_both_are_saved_checked_known_and_matched(found, tmp_path):
    found.save(tmp_path / "found.json")
    saved, new = offbeat.load(tmp_path / "found.json"), order_lines(1)
    assert list(saved) == list(found)
    for source in (new, offbeat.read(new)):
        checked = offbeat.check(source, saved)
        for words in (["depot is north"], ["green tea", "lemon"]):
            assert checked[place_of(checked, *words)]["verdict"] == "holds"
    apart = offbeat.check(
        new.filter((pl.col("product_id") != "P2") | (pl.col("depot") == "east")), saved
    )
    assert apart[place_of(apart, "green tea", "lemon")]["verdict"] == "fails"
    assert not [
        one
        for one in offbeat.scan(order_lines(), known=saved)
        if one["kind"] == "rules" and one["text"] in saved.sentences()
    ]
    matched = saved.match(new).filter(finding=place_of(saved, "green tea", "lemon"))
    assert matched.height == new.filter(product_id="P1").height


def test_the_report_and_the_terminal_say_which_view(tmp_path, capsys):
    order_lines().write_csv(path := tmp_path / "lines.csv")
    assert main(["scan", str(path), "--top", "2", "-o", str(tmp_path / "page.html")]) == 0
    said = " ".join(capsys.readouterr().out.replace("\\\n", "").split())
    assert f"offbeat subgroups {path} --layout table" in said
    assert "--basket order_id --item product_id --label product_name" in said
    assert "Rules in baskets" in said
    assert "Baskets behind it" in (tmp_path / "page.html").read_text("utf-8")


def test_a_file_without_rows_names_nobody_in_either_view(tmp_path):
    found = offbeat.scan(order_lines(), personal="product_id,product_name")
    assert place_of(found, "green tea", "lemon") >= 0
    found.save(tmp_path / "found.json")
    for one in (found, offbeat.load(tmp_path / "found.json")):
        for suffix in ("json", "html"):
            one.save(tmp_path / f"bare.{suffix}", rows=False)
            text = (tmp_path / f"bare.{suffix}").read_text("utf-8")
            assert [word for word in ("lemon", '"P1"', "=P1", "=A1") if word in text] == []


def test_a_log_of_events_is_also_its_sequences():
    lines = []
    for case in range(400):
        steps = ["open", "assign", "reopen" if case % 40 == 0 else "solve", "close"]
        start = datetime(2024, 1, 1) + timedelta(hours=7 * case)
        lines += [
            (f"c{case}", step, start + timedelta(minutes=i), f"u{case % 30}", "p")
            for i, step in enumerate(steps)
        ]
    log = pl.DataFrame(
        lines[::-1], ["case_id", "activity", "at", "customer", "product"], orient="row"
    )
    assert offbeat.read(log).layout == "table"
    assert place_of(offbeat.scan(log), "After assign usually comes solve") >= 0


@pytest.mark.parametrize("name", ["superstore", "helpdesk"])
def test_practice_tables_of_lines(public, name):
    found = offbeat.scan(public / f"practice/{name}.csv.gz")
    assert found.dataset.layout == "table"
    assert len(found) > 5
    assert any("The lines were also taken as" in note for note in found.notes)


def test_that_a_product_has_its_price_is_no_finding():
    lines = order_lines().with_columns(quantity=pl.int_range(pl.len()) % 3 + 1)
    prices = pl.col("product_id").str.slice(1).cast(pl.Int64) % 4 * 10 + 1.25
    lines = lines.with_columns(amount=prices * pl.col("quantity"))
    assert offbeat.find_rules(lines, layout="table", target="amount")
    patterns = (
        one for one in offbeat.scan(lines) if one["kind"] not in ("constraints", "outliers")
    )
    assert [
        one["text"] for one in patterns if "amount" in one["text"] and "depot" not in one["text"]
    ] == []


def test_a_schema_can_say_how_lines_group_under_any_headings(found):
    names = {"order_id": "a", "product_id": "b", "product_name": "c"}
    lines = order_lines().rename(names)
    schema = offbeat.Schema(roles={"basket": ("a",), "item": ("b",), "label": ("c",)})
    assert place_of(offbeat.find_rules(lines, schema=schema), "green tea", "lemon") == 0
    patterns = (
        one.filter(pl.col("kind") != "constraints")
        for one in (found, offbeat.scan(lines, schema=schema))
    )
    assert next(patterns).sentences() == next(patterns).sentences()
    assert offbeat.read(lines, schema=schema, label="depot").schema["label"] == ("depot",)


def test_the_findings_of_one_view_are_checked_on_data_that_was_read_as_the_other(found):
    for words, layout in ((["depot is north"], "long"), (["green tea", "lemon"], "table")):
        one = found[(place := place_of(found, *words)) : place + 1]
        [checked] = offbeat.check(offbeat.read(order_lines(1), layout=layout), one)
        assert checked["verdict"] == "holds"


@pytest.mark.parametrize("others", [[], ["depot", "late"]])
def test_descriptions_may_be_absent_ignored_or_personal(others):
    lines = order_lines().drop(others)
    checked = offbeat.check(order_lines(1).drop("product_name"), offbeat.scan(lines))
    assert checked[place_of(checked, "green tea", "lemon")]["verdict"] == "holds"
    assert place_of(offbeat.scan(lines, ignore="product_name"), "P1", "P2") >= 0
    found = offbeat.scan(lines, personal="product_name")
    for one in (found, offbeat.check(order_lines(1).drop("product_name"), found)):
        assert "lemon" not in one.without_rows().to_json()


def test_the_command_for_more_knows_the_descriptions(tmp_path, capsys):
    order_lines().write_csv(path := tmp_path / "lines.csv")
    assert main(["scan", str(path), "--target", "lemon"]) == 0
    more = capsys.readouterr().out.partition("More: offbeat")[2].replace("\\\n", "")
    assert main(more.split()) == 0
