"""Saved findings are judged against what was saved."""

import json
from pathlib import Path

import polars as pl
import pytest

import offbeat
from offbeat import check


def table(hits, covered=1000, others=(200, 4000), yes="true", no="false"):
    cells = [
        ("a", yes, hits),
        ("a", no, covered - hits),
        ("b", yes, others[0]),
        ("b", no, others[1] - others[0]),
    ]
    return pl.DataFrame([{"x": x, "y": y} for x, y, n in cells for _ in range(n)])


@pytest.fixture(scope="module")
def rule():
    found = offbeat.find_rules(table(950), target="y=true")
    assert [one["antecedent"] for one in found] == [["x=a"]]
    return found


@pytest.mark.parametrize(
    ("data", "verdict"),
    [
        (table(950), "holds"),
        (table(1000), "holds"),
        (table(910), "holds"),  # significantly weaker, but not materially
        (table(47, 50, (10, 200)), "holds"),  # a smaller file
        (table(200, others=(20, 4000)), "fails"),  # though x still makes y likelier
        (table(590), "fails"),
        (table(950, others=(3800, 4000)), "fails"),  # now all rows have it
        (table(3, 4, (1, 20)), "unclear"),
        (table(4, 4, (1, 20)), "unclear"),
        (table(0, 0), "unclear"),
    ],
)
def test_verdicts(rule, data, verdict):
    assert check(data, rule)[0]["verdict"] == verdict


def test_then_and_now(rule, tmp_path):
    found = check(table(200, others=(20, 4000)), rule)
    [one] = found
    assert one["reason"] == (
        "the share that obeys it was 95% (950 of 1,000) and is now 20% (200 of 1,000), "
        "a change that chance does not explain"
    )
    assert one["text"] == f"“If x is a, then y is true” fails: {one['reason']}."
    assert (one["saved_count"], one["saved_antecedent_count"], one["saved_confidence"]) == (
        950,
        1000,
        pytest.approx(0.95),
    )
    found.save(tmp_path / "checked.json")
    assert list(offbeat.load(tmp_path / "checked.json")) == list(found)
    assert check(table(200, others=(20, 4000)), found)[0]["saved_count"] == 200


def test_a_recoded_column_is_named(rule):
    recoded = table(950, yes="1", no="0")
    found = check(recoded, rule)
    assert found[0]["verdict"] == "unclear"
    assert found[0]["reason"].startswith("none of the saved values of 'y' occurs")
    assert "'y'" in found.notes[-1]
    assert "none of the saved values of 'y'" in " ".join(
        offbeat.find_rules(recoded, known=rule).notes
    )
    assert "'y'" not in " ".join(offbeat.find_rules(table(900), known=rule).notes)


@pytest.mark.parametrize(
    "changed",
    [pl.format("about {}", pl.col("age") // 10), pl.date(2000, 1, 1) + pl.duration(days="age")],
)
def test_a_column_of_another_type_is_named_and_the_rest_is_checked(changed):
    row = pl.int_range(pl.len())
    data = (
        table(950)
        .with_columns(age=row * 7 % 60 + 20)
        .with_columns(old=(pl.col("age") > 60) ^ (row % 11 == 0))
    )
    found = offbeat.find_rules(data)
    checked = check(data.with_columns(age=changed), found)
    about_age = [one for one in checked if "age" in one["text"].split("”")[0]]
    assert {one["verdict"] for one in about_age} == {"unclear"}
    assert all("'age' held numbers" in one["reason"] for one in about_age)
    assert {one["verdict"] for one in checked if one not in about_age} == {"holds"}
    assert "'age' held numbers" in " ".join(
        offbeat.scan(data.with_columns(age=changed), known=found).notes
    )


def test_a_constraint_is_quoted_as_it_was_saved():
    orders = pl.read_csv(Path(__file__).parents[2] / "examples/orders.csv")
    checked = check(orders.with_columns(shipped=5), offbeat.find_constraints(orders, form="order"))
    assert checked[0]["verdict"] == "unclear"
    assert checked[0]["text"].startswith("“shipped is never before ordered, except in 5 of 1,943")
    assert checked[0]["text"].endswith("is now untested. 'shipped' no longer holds dates.")


def test_items_under_other_codes():
    found = offbeat.find_itemsets([["a", "b"]] * 99)
    assert {one["verdict"] for one in check([["1", "2"]] * 99, found)} == {"unclear"}
    assert [one["verdict"] for one in check([["a", "2"]] * 99, found)] == [
        "holds",
        "fails",
        "fails",
    ]


def shop(butter, jam, other=0):
    return (
        [["bread", "butter"]] * butter
        + [["bread", "jam"]] * jam
        + [["bread"]] * other
        + [["tea"]] * 500
    )


@pytest.mark.parametrize(
    ("baskets", "verdict", "figure"),
    [
        (shop(470, 14), "holds", "the anomaly's share of the rest was 100% (30 of 30)"),
        (shop(500, 500), "fails", "the usual outcome's share was 97%"),
        (shop(970, 3, 27), "fails", "is now 10% (3 of 30)"),
        ([*shop(1000, 0), ["jam"]], "fails", "the anomaly's share was 3% (30 of 1,000)"),
        (shop(30, 1), "unclear", "too few"),
    ],
)
def test_an_anomaly(baskets, verdict, figure):
    [one] = check(baskets, offbeat.find_anomalies(shop(970, 30), target="butter"))
    assert (one["verdict"], figure in one["reason"]) == (verdict, True)
    assert one["text"].startswith("“If bread, usually butter; when not, jam” ")


def test_format_1_is_checked_with_its_saved_counts():
    path = Path(__file__).parents[1] / "findings/format_1.json"
    saved = [one for one in json.loads(path.read_text("utf-8"))["findings"] if "row" not in one]
    checked = check(Path(__file__).parents[2] / "examples/clinic.csv", path)
    assert len(checked) == len(saved) > 0
    for then, now in zip(saved, checked, strict=True):
        counts = {
            name: n for name, n in then.items() if name.endswith("count") and "holdout" not in name
        }
        assert {name: now[f"saved_{name}"] for name in counts} == counts
