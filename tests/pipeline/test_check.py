import random
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import InputError, OptionError, check, find_anomalies, find_itemsets, find_rules
from tests.pipeline.views import is_as_saved
from tests.strategies import datasets


def people(seed, n=2000, shift=0, linked=True):
    rng = random.Random(seed)
    ages = [rng.randint(18, 90) + shift for _ in range(n)]
    return pl.DataFrame(
        {
            "age": ages,
            "status": [
                "retired" if (age > 65 if linked else rng.random() < 0.3) and rng.random() < 0.9
                else "working"
                for age in ages
            ],
            "city": [rng.choice(["York", "Bath, Avon", None]) for _ in ages],
            "income": [rng.choice([">50K", "<=50K"]) for _ in ages],
        }
    )  # fmt: skip


@pytest.mark.parametrize(
    ("claim", "antecedent", "consequent"),
    [
        ("age>60 -> status=retired", pl.col("age") > 60, pl.col("status") == "retired"),
        ("age >= 60 → status != working", pl.col("age") >= 60, pl.col("status") == "retired"),
        ("30<age<=40 => city=york", pl.col("age").is_between(31, 40), pl.col("city") == "York"),
        ("not age<30 -> not city=York", pl.col("age") >= 30, pl.col("city") != "York"),
        ("age=44 -> income=>50K", pl.col("age") == 44, pl.col("income") == ">50K"),
        (
            "city=Bath, Avon, income=<=50K -> age<50, status=working",
            (pl.col("city") == "Bath, Avon") & (pl.col("income") == "<=50K"),
            (pl.col("age") < 50) & (pl.col("status") == "working"),
        ),
    ],
)
def test_counts_and_breaking_rows(claim, antecedent, consequent):
    table = people(1)
    found = check(table, claim)
    holding, breaking = table.filter(antecedent, consequent), table.filter(antecedent, ~consequent)
    assert found[0]["count"] == len(holding)
    assert found[0]["antecedent_count"] == len(holding) + len(breaking)
    assert found.rows(0).equals(breaking)


@pytest.mark.parametrize(
    ("claim", "confidence", "verdict"),
    [
        ("age>65 -> status=retired", None, "holds"),
        ("age<30 -> status=retired", None, "fails"),
        ("age=44 -> income=>50K", None, "unclear"),
        ("age>200 -> status=retired", None, "unclear"),
        ("age>65 -> status=retired", 0.8, "holds"),
        ("age>65 -> status=retired", 0.9, "unclear"),
        ("age>65 -> status=retired", 0.97, "fails"),
        ("status=retired -> age>65", 1, "holds"),
        ("status=retired -> age>66", 1, "fails"),
    ],
)
def test_verdicts(claim, confidence, verdict):
    assert check(people(1), claim, min_confidence=confidence)[0]["verdict"] == verdict


def test_a_date_alone_means_its_whole_day():
    times = [datetime(2024, 5, day, 12) for day in (1, 2, 2, 3, 3, 3, 3)]
    table = pl.DataFrame({"at": times, "paid": ["yes"] * 7})
    signs = ["<", "<=", "=", ">=", ">"]
    counts = [check(table, f"at{sign}2024-05-02 -> paid=yes")[0]["count"] for sign in signs]
    assert counts == [1, 3, 2, 6, 4]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("age", "has no arrow"),
        (" -> status=retired", "A condition is missing"),
        ("age>old -> status=retired", "with a number"),
        ("age>60 -> status=retird", "Did you mean 'status=retired'"),
        ("height>2 -> status=retired", "not an item or a comparison"),
        ("status=retired -> status=retired", "both sides"),
    ],
)
def test_mistakes_are_named(claim, message):
    with pytest.raises(OptionError, match=message):
        check(people(1), claim)


@pytest.mark.parametrize("miner", [find_itemsets, find_rules, find_anomalies])
@given(datasets(st.sampled_from([20, 65, 300])), st.booleans())
def test_findings_hold_on_their_own_data(miner, rows, everything):
    data = rows.read()
    found = miner(data, min_count=5, all=everything)
    again = check(data, found).to_polars()
    counts = [name for name in found.to_polars().columns if name.endswith("count")]
    assert again.select(counts).equals(found.to_polars().select(counts))
    assert again.select(f"saved_{name}" for name in counts).rows() == again.select(counts).rows()
    assert set(again["verdict"]) <= {"holds"}


def test_saved_bins_are_used_on_new_data(tmp_path):
    found = find_rules(people(1), target="status=retired", top=1)
    found.save(tmp_path / "found.json")
    edge = float(found[0]["antecedent"][0].removeprefix("age>"))
    later = people(2, shift=9)
    [again] = check(later, findings=tmp_path / "found.json")
    assert again["antecedent_count"] == (later["age"] > edge).sum()
    assert again["verdict"] == "holds"
    assert check(people(3, linked=False), found)[0]["verdict"] == "fails"
    assert check(people(2, n=3), found)[0]["verdict"] == "unclear"
    with pytest.raises(InputError, match="no column 'age'"):
        check(later.drop("age"), found)


def test_a_saved_claim_is_checked_again(tmp_path):
    shop = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
    check(shop, "not bread -> tea").save(tmp_path / "claim.json")
    [again] = check([["tea"], ["gin"], ["bread"]], offbeat.load(tmp_path / "claim.json"))
    assert (again["count"], again["antecedent_count"]) == (1, 2)


def test_a_recheck_shows_no_column_that_the_saved_run_left_out(tmp_path):
    table = pl.DataFrame({"a": [*"xy" * 40], "b": [*"pq" * 39, "q", "q"], "note": "private"})
    offbeat.find_rules(table, ignore="note").save(tmp_path / "saved.json")
    check(table, findings=tmp_path / "saved.json").save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert '"x"' in page
    assert "private" not in page


@pytest.mark.parametrize(
    ("text", "saved", "repeated"),
    [
        ("a b,c\n" * 40 + "d,e\n" * 40, {"separator": ",", "layout": "baskets"}, {}),
        ("a,b,v\n" + "1,1,2.5\n0,0,7\n" * 40, {"ignore": "v"}, {}),
        ("a,b\n" + "x,p\ny,q\ny,q\nx,unk\n" * 40, {"missing": "unk"}, {"layout": "table"}),
        (
            "inv,sku,net\n" + "".join(f"{n},a,1\n{n},b,{n % 3}\n-{n},c,1\n" for n in range(1, 90)),
            {"basket": "inv", "item": "sku", "quantity": "net"},
            {"basket": "inv", "item": "sku"},
        ),
    ],
    ids=["separator", "ignore", "missing", "quantity"],
)
def test_saved_findings_are_recounted_as_they_were_read(tmp_path, text, saved, repeated):
    path = tmp_path / "data.csv"
    path.write_text(text)
    found = offbeat.find_rules(path, **saved)
    assert is_as_saved(check(path, found, **repeated))
