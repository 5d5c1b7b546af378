"""Small versions of benchmarks/trust.py."""

import pytest

from benchmarks import trust
from offbeat import find_anomalies, find_rules


@pytest.mark.parametrize("miner", [find_rules, find_anomalies])
def test_independent_data_seldom_alarms(miner):
    assert trust.false_alarms(miner, 24) <= 2


def test_planted_patterns_are_recovered():
    assert trust.recovered(4) == (4, 4)


def test_groceries_rules_hold_on_the_other_half(public):
    first, second = trust.halves(public / "baskets/groceries.csv", 0)
    found = find_rules(first)
    assert len(found) == 20
    assert trust.still_better(second, found) >= 0.95
