"""Ranges of one column that overlap go together by construction, and are never a finding."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.data.items import Item

MINERS = ["itemsets", "rules", "anomalies", "exceptions", "rare", "negative"]
AGES = [Item(f"age>{low}", "age", low=low, closed="right") for low in (20, 40, 60, 87)]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    age, ward = rng.integers(0, 90, 3000), rng.choice(["a", "b", "c"], 3000)
    pension = np.where((age > 60) ^ (rng.random(3000) < 0.02), "yes", "no")
    table = pl.DataFrame({"age": age, "ward": ward, "pension": pension})
    data = offbeat.read(table)
    others = [data.items[i] for i in range(len(data.items)) if data.items[i].column != "age"]
    return data.recode([*AGES, *others])


@pytest.mark.parametrize("everything", [False, True])
@pytest.mark.parametrize("name", MINERS)
def test_no_finding_has_two_nested_ranges(people, name, everything):
    found = getattr(offbeat, f"find_{name}")(people, all=everything, min_count=150)
    kind = found.sections[0].description
    for finding in found:
        parts = [finding[field] for field in kind.item_fields]
        names = [one for part in parts for one in (part if isinstance(part, list) else [part])]
        assert sum(str(one).startswith("age") for one in names) <= 1, finding["text"]


def test_each_range_is_still_mined(people):
    rules = offbeat.find_rules(
        people, target="pension=yes", all=True, min_count=20, max_antecedent=1
    )
    counts = {rule["antecedent"][0]: rule["count"] for rule in rules}
    table = people.table.filter(pension="yes")
    for item in AGES:
        assert counts[item.name] == (table["age"] > item.low).sum()


def test_the_values_that_a_cell_lists_do_make_a_rule():
    tags = [["sale", "new"]] * 40 + [["sale"]] * 10 + [["old"]] * 50 + [None] * 20
    data = offbeat.read(pl.DataFrame({"shop": ["a", "b"] * 60}))
    data = replace(data, table=data.table.with_columns(tags=pl.Series(tags)))
    data = data.recode([Item(f"tags={tag}", "tags", value=tag) for tag in ("new", "old", "sale")])
    assert offbeat.find_rules(data).sentences() == [
        "If tags includes new, then tags includes sale: 100% of the time "
        "(40 of 40 rows with a known tags), against 50% overall."
    ]
