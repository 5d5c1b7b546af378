"""Divided searches, run without Spark, against whole ones."""

from dataclasses import dataclass, field, fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offbeat
from offbeat.engine import goals
from offbeat.engine.local import LocalDataset, run_search, tid_lists
from offbeat.spark.prefixes import stand_ins
from offbeat.spark.splitting import Found, divide, joined, rows_for
from offbeat.text.messages import Interface, worded
from tests.data.test_items import tagged
from tests.kinds.test_exceptions import interacting
from tests.kinds.test_rare import KITS
from tests.strategies import datasets, random_baskets


@dataclass(frozen=True, eq=False, repr=False)
class Divided(LocalDataset):
    """Runs each task on the rows that an executor would be sent."""

    size: int = 0
    seen: list = field(default_factory=list)  # each task, with its rows

    def search(self, search, run):
        division = divide(self, search, run, size=self.size, slots=3)
        ranks = np.full(len(self.items), -1)
        ranks[search.plan.order] = np.arange(len(search.plan.order))
        tids, found = tid_lists(self.rows, len(self.items)), division.found
        for task in division.tasks:
            rows = rows_for(task, search, self.rows, tids, ranks)
            self.seen.append((task, rows))
            records, lengths = run_search(task.search(division.search), rows, run)
            found.append(Found(records, task.roots(), lengths))
        return joined(search, found)


def divided(data, size):
    return Divided(**{f.name: getattr(data, f.name) for f in fields(data) if f.init}, size=size)


SEARCHES = [
    ("itemsets", {"min_count": 2}),
    ("itemsets", {"min_count": 3, "kind": "closed"}),
    ("itemsets", {"min_count": 3, "kind": "closed", "max_length": 3}),
    ("itemsets", {"min_count": 3, "kind": "maximal"}),
    ("itemsets", {"min_count": 2, "kind": "maximal", "beta": 0.5}),
    ("itemsets", {"min_count": 2, "kind": "closed", "beta": 0.5}),
    ("itemsets", {"min_count": 2, "beta": 0.4, "max_spread": 0.2}),
    ("itemsets", {"min_count": 2, "target": "*[bu]"}),
    ("itemsets", {"top": 7}),
    ("rules", {}),
    ("rules", {"all": True, "top": 4}),
    ("rules", {"all": True, "min_count": 2, "min_confidence": 0.5}),
    ("rules", {"all": True, "min_count": 2, "negated": True, "max_antecedent": 3}),
    ("anomalies", {"min_count": 3, "min_confidence": 0.6, "min_anomaly_count": 1, "all": True}),
    ("anomalies", {"min_count": 3, "min_confidence": 0.5, "min_anomaly_count": 2}),
    ("exceptions", {"min_count": 3, "min_confidence": 0.6, "min_exception_count": 1, "all": True}),
    ("exceptions", {"min_count": 3, "min_confidence": 0.5, "min_exception_count": 2}),
    ("rare", {"min_support": 0.95, "all": True}),
    ("rare", {"min_count": 8, "kind": "minimal", "all": True}),
    ("rare", {"min_count": 3, "kind": "minimal", "beta": 0.4, "max_length": 3, "all": True}),
    ("rare", {"min_count": 2, "beta": 0.3}),
    ("negative", {"min_count": 2, "method": "lift", "max_lift": 0.9, "all": True}),
    ("negative", {"min_count": 2, "epsilon": 0.3}),
]


@pytest.mark.parametrize(("kind", "options"), SEARCHES)
@settings(max_examples=12)
@given(datasets(st.sampled_from([20, 65, 300])), st.sampled_from([0.02, 0.2, 0.6, 2]))
def test_a_divided_search_finds_what_a_whole_one_does(kind, options, rows, share):
    find, data = getattr(offbeat, f"find_{kind}"), rows.read()
    if "target" in options and not data.items.names.str.contains("[bu]$").any():
        return
    parts = divided(data, max(10, int(share * len(data.rows.values))))
    assert list(find(parts, threads=1, **options)) == list(find(data, threads=1, **options))
    assert all(len(rows.values) <= task.size <= parts.size for task, rows in parts.seen)


@pytest.mark.parametrize("as_table", [True, False])
@pytest.mark.parametrize("every", [True, False])
def test_exceptions_at_split_prefixes_name_what_happens_instead(as_table, every):
    options = {"min_count": 4, "min_exception_count": 2, "min_confidence": 0.6, "all": every}
    named = 0
    for seed in range(3):
        data = interacting(seed, 129, as_table).read()
        expected = list(offbeat.find_exceptions(data, max_antecedent=2, **options))
        found = offbeat.find_exceptions(divided(data, 20), max_antecedent=2, **options)
        assert list(found) == expected
        named += sum(finding["instead"] is not None for finding in expected)
    assert named


@pytest.mark.parametrize(
    ("kind", "option"), [("exceptions", "max_unless"), ("negative", "max_length")]
)
def test_longer_patterns_are_exact_in_whole_projections_and_refused_in_split_ones(kind, option):
    find, data = getattr(offbeat, f"find_{kind}"), interacting(1, 300, True).read()
    options = {option: 2, "min_count": 9, "all": True}
    parts = divided(data, len(data.rows.values) - 1)
    assert list(find(parts, **options)) == list(find(data, **options)) != []
    with pytest.raises(offbeat.LimitError, match=f"Drop `{option}`, or raise") as refusal:
        find(divided(data, 100), **options)
    said = worded(refusal.value.message, Interface.COMMAND)
    assert f"Drop --{option.replace('_', '-')}, or raise" in said


@pytest.mark.parametrize("size", [10, 10**6])
def test_a_kernel_that_declares_no_split_runs_only_whole(size, monkeypatch):
    monkeypatch.setattr(goals, "ITEMSETS", replace(goals.ITEMSETS, split=None))
    data = random_baskets(5, 300).read()
    assert len(offbeat.find_itemsets(data, min_count=1))
    with pytest.raises(offbeat.OptionError, match="itemsets: that search declares no way"):
        offbeat.find_itemsets(divided(data, size), min_count=1)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("rules", {"negated": True, "min_confidence": 0.5}),
        ("anomalies", {"min_confidence": 0.5, "min_anomaly_count": 1}),
        ("exceptions", {"min_confidence": 0.5, "min_exception_count": 1}),
    ],
)
def test_multivalued_columns_and_overlapping_ranges_at_split_prefixes(kind, options):
    find, (data, _) = getattr(offbeat, f"find_{kind}"), tagged(0)
    options = {"min_count": 3, "max_antecedent": 2, "all": True, **options}
    assert list(find(divided(data, 30), **options)) == list(find(data, **options)) != []


@settings(max_examples=5)
@given(KITS)
def test_associated_rare_items_at_split_prefixes(rows):
    data = rows.read()
    expected = list(offbeat.find_rare(data, min_count=30, all=True))
    assert list(offbeat.find_rare(divided(data, 12), min_count=30, all=True)) == expected


def test_dense_rows_are_divided_by_longer_prefixes():
    marks = np.random.default_rng(0).random((300, 8)) < 0.6
    data = offbeat.read([[f"i{i}" for i in np.flatnonzero(row)] for row in marks])
    parts, options = divided(data, 300), {"min_count": 2, "kind": "closed"}
    expected = list(offbeat.find_itemsets(data, **options))
    assert list(offbeat.find_itemsets(parts, **options)) == expected
    assert max(len(task.base) for task, _ in parts.seen) >= 2


def test_records_keep_the_order_of_a_whole_search(monkeypatch):
    monkeypatch.setattr("offbeat.pipeline.listing.SORTED_UP_TO", 0)
    data = random_baskets(5, 300).read()
    whole = list(offbeat.find_itemsets(data, min_count=1))
    assert len(whole) > 30
    assert list(offbeat.find_itemsets(divided(data, 10**6), min_count=1)) == whole


def test_findings_at_split_prefixes_count_towards_the_limit():
    parts = divided(offbeat.read([list("abcdefghijkl")] * 30), 20)
    with pytest.raises(offbeat.LimitError, match="limit of 50 results"):
        offbeat.find_itemsets(parts, min_count=1, max_results=50)


@given(st.integers(0, 2**31 - 1) | st.integers(0, 9), st.lists(st.floats(0, 1)))
def test_stand_ins_have_the_given_counts(size, shares):
    counts = np.array([round(size * share) for share in shares], np.int64)
    rows, weights = stand_ins(size, counts)
    assert len(rows) <= 32
    assert weights.sum() == size
    assert (weights > 0).all()
    assert np.bincount(rows.values, weights[rows.owners], len(counts)).tolist() == counts.tolist()
