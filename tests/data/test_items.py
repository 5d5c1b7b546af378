"""Overlapping ranges and multivalued columns, against plain Python."""

import random
from dataclasses import replace
from itertools import combinations, permutations

import polars as pl
import pytest

import offbeat
from offbeat.data.arrays import Ragged
from offbeat.data.items import Item, Items
from offbeat.engine.running import Run

TAGS = [Item(f"tags={tag}", "tags", value=tag) for tag in "abc"]
AGES = [
    Item("age<=40", "age", high=40, closed="right"),
    Item("age>40", "age", low=40, closed="right"),
    Item("age>60", "age", low=60, closed="right"),
]
WARDS = [Item(f"ward={ward}", "ward", value=ward) for ward in "NS"]
ITEMS = TAGS + AGES + WARDS


def allows(item, cell):
    if cell is None:
        return False
    if item.closed is None:
        return (
            item.value in cell if isinstance(cell, list) else item.value == cell
        ) != item.negated
    on_low, on_high = item.closed in ("left", "both"), item.closed in ("right", "both")
    above = item.low is None or cell > item.low or (on_low and cell == item.low)
    below = item.high is None or cell < item.high or (on_high and cell == item.high)
    return (above and below) != item.negated


def with_cells(records, items):
    """Encode records whose `tags` are lists."""
    schema = {"tags": pl.List(pl.String), "age": pl.Float64, "ward": pl.String}
    table = pl.DataFrame(records, schema)
    data = offbeat.read(pl.DataFrame({"ward": ["N", "S"] * 5}), layout="table")
    return replace(data, source=table, table=table).recode(items)


def tagged(seed):
    rng, records = random.Random(seed), []
    for _ in range(120):
        ward, age = rng.choice(["N", "N", "S", None]), rng.choice([20, 40, 50, 60, 70, None])
        shares = {"a": 0.1 if age == 70 else 0.9, "b": 0.7 if ward == "S" else 0.1, "c": 0.4}
        tags = [tag for tag, share in shares.items() if rng.random() < share]
        records.append({"tags": tags if rng.random() < 0.85 else None, "age": age, "ward": ward})
    return with_cells(records, ITEMS), records


def count(records, holding=(), lacking=(), known=()):
    return sum(
        all(allows(item, record[item.column]) for item in holding)
        and not any(allows(item, record[item.column]) for item in lacking)
        and all(record[item.column] is not None for item in [*lacking, *known])
        for record in records
    )


def named(names):
    return [item for item in ITEMS if item.name in names]


def random_item(rng, name):
    negated = rng.random() < 0.2
    if rng.random() < 0.3:
        column, part = rng.choice([("ward", None), ("day", "month"), ("day", "hour")])
        return Item(name, column, part, rng.choice("uvw"), negated=negated)
    low, high = (rng.choice([None, -1, 0, 1, 2]) for _ in "lh")
    closed = rng.choice(["left", "right", "both", "none"])
    return Item(name, rng.choice(["x", "day"]), None, None, low, high, closed, negated=negated)


def can_hold_together(a, b):
    cells = "uvwz" if a.closed is None else [n / 2 for n in range(-3, 6)]
    same = (a.column, a.part) == (b.column, b.part)
    return same and any(allows(a, cell) and allows(b, cell) for cell in cells)


@pytest.mark.parametrize("seed", range(60))
def test_overlapping_lists_are_those_with_two_items_that_some_cell_meets(seed):
    rng = random.Random(seed)
    listed = [random_item(rng, str(i)) for i in range(rng.randint(1, 12))]
    items, ids = Items.of(listed), range(len(listed))
    lists = [rng.choices(ids, k=rng.randint(0, 5)) for _ in range(80)]

    def overlaps(some):
        return any(can_hold_together(listed[a], listed[b]) for a, b in combinations(set(some), 2))

    assert items.overlapping(Ragged.from_lists(lists)).tolist() == list(map(overlaps, lists))
    assert items.has_overlaps == overlaps(ids)
    assert items.overlapping(Ragged.from_lists([])).tolist() == []


def test_a_category_among_ranges_is_its_number():
    values = [Item(text, "age", value=text) for text in ("50", "30", "old")]
    items = Items.of([AGES[1], *values, replace(values[2], name="not old", negated=True)])
    pairs = Ragged.from_lists([[0, other] for other in range(1, 5)])
    assert items.overlapping(pairs).tolist() == [True, False, False, True]


def test_bins_markers_baskets_and_listed_values_do_not_overlap():
    table = pl.DataFrame({"x": [*range(99), None], "c": ["u", "v", "w", None] * 25})
    for items in (
        offbeat.read(table, cuts={"x": [10, 50]}).items,
        offbeat.read([["a", "b"], ["a"]]).items,
        with_cells([], [*TAGS, replace(TAGS[0], name="not a", negated=True)]).items,
        Items.of([]),
    ):
        assert not items.has_overlaps
        assert items.overlapping(Ragged.from_lists([range(len(items))])).tolist() == [False]


def test_listed_values_are_variables_of_their_own_with_one_marker():
    items = tagged(0)[0].items
    assert items.frame["multivalued"].to_list() == (items.frame["column"] == "tags").to_list()
    assert items.variable.tolist() == [0, 1, 2, 3, 3, 3, 6, 6, 8, 3, 6]
    assert items.unknown_item.tolist() == [8, 8, 8, 9, 9, 9, 10, 10, 8, 9, 10]


@pytest.mark.parametrize("seed", range(3))
def test_holding_lacking_and_known_are_counted(seed):
    data, records = tagged(seed)
    pairs = list(permutations(range(len(ITEMS)), 2))
    x, y = (Ragged.from_lists([pair[side]] for pair in pairs) for side in (0, 1))
    for query, role in [
        (y, "holding"),
        (data.items.lacking(y), "lacking"),
        (data.items.known(y), "known"),
    ]:
        expected = [
            count([r for r in records if count([r], [ITEMS[a]])], **{role: [ITEMS[b]]})
            for a, b in pairs
        ]
        assert data.count(x & query, Run(1)).tolist() == expected


def test_an_empty_list_is_known_and_a_spelling_may_differ():
    cells = [["a", "a"], [], None, ["A", "B"], [None, "c"]]
    items = [*TAGS[:2], replace(TAGS[0], name="not a", negated=True)]
    rows = with_cells([{"tags": tags} for tags in cells], items).rows
    assert rows.to_series().to_list() == [[0], [2], [3], [1, 2], [2]]
    assert with_cells([{"tags": None}] * 2, items).rows.to_series().to_list() == [[3], [3]]


def test_lists_are_not_numbers():
    with pytest.raises(offbeat.InputError, match="needs numbers"):
        with_cells([{"tags": ["1"]}], [replace(AGES[0], column="tags")])
    with pytest.raises(offbeat.OptionError, match="'tags' is not one"):
        tagged(0)[0].total(Ragged.from_lists([[0]]), "tags", Run(1))


@pytest.mark.parametrize("negated", [False, True])
def test_rules_pair_the_values_of_one_list(negated):
    data, records = tagged(1)
    options = {"min_count": 1, "min_confidence": 0.01, "max_antecedent": 1, "negated": negated}
    found = {
        (*rule["antecedent"], *rule["consequent"]): (rule["count"], rule["antecedent_count"])
        for rule in offbeat.find_rules(data, all=True, **options)
    }
    for x, y in [*permutations(TAGS, 2), (AGES[2], TAGS[0]), (TAGS[1], AGES[1])]:
        both = count(records, [x], [y]) if negated else count(records, [x, y])
        assert found[x.name, y.name] == (both, count(records, [x], known=[y]))
    assert not negated or ("age>40", "age>60") not in found


def test_negative_pairs_may_be_values_of_one_list():
    records = [{"tags": [tag], "ward": ward} for tag in "ab" for ward in "NS"] * 10
    found = offbeat.find_negative(with_cells(records, ITEMS), min_count=5, epsilon=0.1, all=True)
    assert [{*pair["left"], *pair["right"]} for pair in found] == [{"tags=a", "tags=b"}]


def test_exceptions_to_a_listed_value_name_nothing_instead():
    data, records = tagged(2)
    options = {"min_count": 5, "min_confidence": 0.5, "min_exception_count": 2, "all": True}
    found = list(offbeat.find_exceptions(data, target="tags=a", **options))
    assert found
    for one in found:
        holding = named([*one["antecedent"], *one["unless"]])
        assert one["exception_count"] == count(records, holding, TAGS[:1])
        assert one["unless_count"] == count(records, holding, known=TAGS[:1])
        assert one["instead"] is None


def test_saved_items_say_that_they_are_multivalued(tmp_path):
    found = offbeat.find_itemsets(tagged(0)[0], min_count=5, max_length=1, all=True)
    found.save(tmp_path / "found.json")
    items = offbeat.load(tmp_path / "found.json").items.frame
    assert items.filter("multivalued")["name"].to_list() == [item.name for item in TAGS]
