"""Conditions without an arrow, and rules that are required of every row."""

import random
import re

import polars as pl
import pytest

import offbeat
from offbeat import OptionError
from offbeat.kinds.base.conditions import UntestableError
from offbeat.kinds.base.scope import Scope
from offbeat.pipeline.commands import CHECK
from offbeat.pipeline.verdicts import required
from tests.naive.conditions import SIGNS, STRAY, sorted_out

VALUES = {
    "size": [-2.5, 0, 1, 3, 7.25, *range(10, 40, 2)],
    "day": [f"2025-{month:02}-{day}" for month in (1, 2, 3) for day in range(13, 28, 2)],
    "state": ["open", "shut", "lost", "deleted"],
}
ORDERS = {
    "order_id": [1, 2, 3, 4],
    "status": ["sent", "sent", "shipped", "lost"],
    "currency": ["EUR"] * 4,
    "amount": ["5", "-1.0000001", None, "NA"],
    "weight": ["2", "3", "heavy", "4"],
    "shipped": ["2025-03-14", "2025-03-15", "2025-04-01", None],
    "billing": ["York", "Bath", "York", "York"],
    "shipping": ["York", "York", "Bath", "Bath"],
    "refund": [None] * 4,
}


@pytest.fixture(scope="module")
def orders():
    return offbeat.read(ORDERS, layout="table")


def judged(data, rule):
    return required(Scope.of(data, CHECK.checked({})), rule).sections[0].frame.row(0, named=True)


def random_rows(rng):
    def cell(name, place):
        if place and rng.random() < 0.15:  # the first row gives each column its type
            return rng.choice([None] if name == "state" else [None, None, STRAY])
        return rng.choice(VALUES[name][:-1])

    return [{name: cell(name, n) for name in VALUES} for n in range(rng.choice([1, 2, 9, 150]))]


def random_condition(rng, column):
    values, negated = VALUES[column], rng.random() < 0.3
    sign = rng.choice(["=", "!="] if column == "state" else list(SIGNS))
    value = "?" if column == "state" and rng.random() < 0.3 else rng.choice(values)
    text, tests, negated = f"{column}{sign}{value}", [(sign, value)], negated and sign != "!="
    if sign[0] == "<" and rng.random() < 0.6:
        low, first = rng.choice(values[:5]), rng.choice(["<", "<="])
        text, tests = f"{low}{first}{text}", [*tests, (first.replace("<", ">"), low)]
    return "not " * negated + text, (column, tests, negated)


@pytest.mark.parametrize("seed", range(12))
def test_counts_rows_and_figures_are_those_of_brute_force(seed):
    rng = random.Random(seed)
    rows = random_rows(rng)
    cells = {name: [None if r[name] is None else str(r[name]) for r in rows] for name in VALUES}
    data = offbeat.read({**cells, "place": range(len(rows))}, layout="table")
    for width in (1, 1, 2, 3):
        drawn = [random_condition(rng, name) for name in rng.sample(list(VALUES), width)]
        texts, conditions = zip(*drawn, strict=True)
        obeying, breaking = sorted_out(rows, conditions)
        found = offbeat.check(data, ", ".join(texts))
        [one], n_tested = found, len(obeying) + len(breaking)
        places = sorted(map(int, found.rows(0)["place"]))
        assert (one["count"], places) == (len(obeying), breaking), texts
        assert one["verdict"] == ("fails" if breaking else "holds")
        said = f"except in {len(breaking)} of" if breaking else "no exception in"
        assert f"{said} {n_tested} row" in one["text"]
        named = [int(n) - 1 for n in re.findall(r"Row (\d+)", one["text"])]
        assert len(named) == bool(breaking)
        assert set(named) <= set(breaking)
    obeying, breaking = sorted_out(rows, conditions[1:], conditions[:1])
    one = judged(data, f"{texts[0]} -> {texts[1]}, {texts[2]}")
    assert (one["count"], one["broken_count"]) == (len(obeying), len(breaking))


@pytest.mark.parametrize(
    ("rule", "verdict", "text"),
    [
        ("order_id>0", "holds", "order_id is over 0, with no exception in 4 rows."),
        ("currency=EUR", "holds", "currency is EUR, with no exception in 4 rows."),
        ("status!=deleted", "holds", "status is not deleted, with no exception"),
        ("status!=shipped", "fails", "in 1 of 4 rows. Row 3 has status 'shipped'."),
        ("billing!='shiping'", "holds", "billing is not shiping, with"),
        ("billing!=shipping", "fails", "never equal to"),
        ("amount>=-1", "fails", "1 of 2 rows with a known amount. Row 2 has amount -1.0000001."),
        ("weight>2", "fails", "2 of 4 rows. Row 3 has weight 'heavy', which is not a number."),
        ("weight!=9", "fails", "weight is not 9, except in 1 of 4 rows. Row 3 has weight 'heavy'"),
        ("weight!='9'", "holds", "weight is not 9, with no exception in 4 rows."),
        ("not 0<order_id<2", "fails", "order_id is not both over 0 and under 2, except in 1 of"),
        ("shipped<=2025-03", "fails", "shipped is before 2025-04-01, except in 1 of 3 rows"),
        ("shipped.weekday!=Sunday", "holds", "the weekday of shipped is not Sunday, with"),
        ("shipped!=?", "fails", "shipped is known, except in 1 of 4 rows. Row 4 has no shipped."),
        ("refund>=2025-01-01", "unclear", "no row can test this"),
        ("status>0", "unclear", "'status' holds no numbers"),
    ],
)
def test_sentences(orders, rule, verdict, text):
    [one] = offbeat.check(orders, rule)
    assert one["verdict"] == verdict
    assert text in one["text"]


@pytest.mark.parametrize(
    ("rule", "error", "message"),
    [
        ("staus!=deleted", UntestableError, "Did you mean 'status'"),
        ("0<amont<9", UntestableError, "Did you mean 'amount'"),
        ("billing!=shiping", UntestableError, "Did you mean the column 'shipping'"),
        ("shipped>5", UntestableError, "with a date"),
        ("status>0", UntestableError, "holds no numbers"),
        ("refund>0", UntestableError, "refund is unknown"),
        ("status=sent -> refund>0", UntestableError, "refund is unknown"),
        ("refund=yes -> amount>0", UntestableError, "No row has a known refund"),
        ("amount<weight", UntestableError, "Cannot compare"),
        ("status!=deleted and amount>0", OptionError, "quote the value"),
        ("amount>>0", OptionError, "with a number"),
        ("shipped>2025-13-01", OptionError, "with a date"),
        ("amount>0,", OptionError, "A condition is missing"),
        ("amount", OptionError, "has no arrow"),
    ],
)
def test_what_cannot_be_tested_is_told_from_what_cannot_be_parsed(orders, rule, error, message):
    with pytest.raises(OptionError, match=message) as caught:
        judged(orders, rule)
    assert caught.type is error


def test_a_required_rule_may_name_what_no_row_has(orders):
    rules = ["status=refunded -> refund<0", "billing=York -> currency=GBP"]
    assert [judged(orders, rule)["verdict"] for rule in rules] == ["holds", "fails"]
    baskets = offbeat.read([["tea", "milk"], ["tea"], ["jam"]])
    rules = ["gin -> tea", "tea -> gin"]
    assert [judged(baskets, rule)["verdict"] for rule in rules] == ["holds", "fails"]


def test_a_required_comparison_does_not_pass_over_strays():
    data = offbeat.read({"low": [1.0, 2.0, float("inf")], "high": [2.0, 3.0, 4.0]}, layout="table")
    with pytest.raises(UntestableError, match="'low' has text that is not a number"):
        judged(data, "low<high")


def test_it_is_saved_with_its_confidence_and_checked_again(tmp_path):
    table, path = pl.DataFrame({"km": [-1, *range(1, 200)], "mode": "bus"}), tmp_path / "a.json"
    found = offbeat.check(table, "km>0, mode!=air", min_confidence=0.9)
    found.save(path)
    assert (found[0]["verdict"], offbeat.load(path).sentences()) == ("holds", found.sentences())
    [again] = offbeat.check(table.with_columns(mode=pl.lit("air")), findings=path)
    assert (again["verdict"], again["broken_count"]) == ("fails", 200)
    path.write_text(re.sub(r'"column": ?"km"', '"column": "miles"', path.read_text()))
    with pytest.raises(offbeat.InputError, match="damaged"):
        offbeat.load(path)


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("email!=zed7@example.com", False),
        ("email=?", False),
        ("code!=zed7", True),
        ("km>0", True),
    ],
)
def test_files_hold_no_hidden_value(tmp_path, rule, rows):
    table = {
        "email": [f"zed{n}@example.com" for n in range(40)],
        "code": ["zed7", "b"] * 20,
        "km": ["ask zed about it", *(f"{n}.5" for n in range(39))],
    }
    found = offbeat.check(table, rule, ignore="code")
    assert "zed" in found[0]["text"]
    for name in ("a.json", "a.html"):
        found.save(tmp_path / name, rows=rows)
        assert not re.search(r"\bzed", (tmp_path / name).read_text("utf-8"))
    if rule.startswith("code"):
        assert offbeat.check(table, tmp_path / "a.json")[0]["verdict"] == "unclear"
