import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import OptionError, measures
from offbeat.stats.basket_sizes import log_poisson_tail
from offbeat.stats.significance import holm, log_itemsets, log_p_values
from offbeat.text.wording import three_digits
from tests.naive.data import fisher, subsets, wilson_low

NAMES = "chi_squared lift all_confidence max_confidence kulczynski cosine imbalance_ratio"
NULL_INVARIANT = {*NAMES.split()[2:], "confidence", "confidence_low", "confidence_high", "jaccard"}


@pytest.mark.parametrize(
    ("counts", "printed"),
    [
        ((10000, 1000, 1000, 100000), "90557 9.26 0.91 0.91 0.91 0.91 0"),
        ((10000, 1000, 1000, 100), "0 1 0.91 0.91 0.91 0.91 0"),
        ((100, 1000, 1000, 100000), "670 8.44 0.09 0.09 0.09 0.09 0"),
        ((1000, 1000, 1000, 100000), "24740 25.75 0.5 0.5 0.5 0.5 0"),
        ((1000, 100, 10000, 100000), "8173 9.18 0.09 0.91 0.5 0.29 0.89"),
        ((1000, 10, 100000, 100000), "965.5 1.97 0.01 0.99 0.5 0.10 0.99"),
    ],
)
def test_table_6_9_of_han_kamber_and_pei(counts, printed):
    found = measures(*counts)
    for name, text in zip(NAMES.split(), printed.split(), strict=True):
        assert round(found[name], len(text.partition(".")[2])) == float(text), name


@given(*[st.integers(1, 200)] * 4)
def test_each_measure_equals_its_textbook_formula(a, b, c, d):
    n = a + b + c + d
    x, y, both, confidence = (a + b) / n, (a + c) / n, a / n, a / (a + b)
    phi = (both - x * y) / math.sqrt(x * y * (1 - x) * (1 - y))
    without = c / (c + d)
    assert measures(a, b, c, d) == pytest.approx(
        {
            "support": both,
            "confidence": confidence,
            "lift": confidence / y,
            "leverage": both - x * y,
            "conviction": (1 - y) / (1 - confidence),
            "certainty_factor": (confidence - y) / (1 - y if confidence > y else y),
            "odds_ratio": a * d / (b * c),
            "phi": phi,
            "chi_squared": n * phi**2,
            "fisher_p": float(fisher(a, a + b, a + c, n)),
            "jaccard": a / (a + b + c),
            "cosine": both / math.sqrt(x * y),
            "all_confidence": both / max(x, y),
            "max_confidence": max(both / x, both / y),
            "kulczynski": (both / x + both / y) / 2,
            "imbalance_ratio": abs(x - y) / (x + y - both),
            "zhang": (confidence - without) / max(confidence, without),
            "confidence_low": wilson_low(a, a + b),
            "confidence_high": 1 - wilson_low(b, a + b),
        }
    )


def test_which_measures_are_null_invariant():
    few, many = measures(30, 10, 20, 5), measures(30, 10, 20, 5000)
    assert {name for name in few if few[name] == many[name]} == NULL_INVARIANT


def test_edges():
    assert measures(5, 0, 3, 9)["conviction"] == math.inf
    assert measures(0, 0, 3, 9)["confidence"] is None
    with pytest.raises(OptionError, match="only_b"):
        measures(1, 1, -1, 1)


def test_a_p_value_too_small_for_a_float():
    [log_p] = log_p_values(*(np.array([n]) for n in (4000, 5000, 5000, 20000)))
    exact = fisher(4000, 5000, 5000, 20000)
    assert log_p == pytest.approx(math.log(exact.numerator) - math.log(exact.denominator))


@given(st.lists(st.integers(0, 4), max_size=9))
def test_the_size_of_the_search_space(variables):
    sets = [s for s in subsets(range(len(variables))) if len({variables[i] for i in s}) == len(s)]
    expected = np.bincount([len(s) for s in sets])[:4]
    assert np.exp(log_itemsets(np.array(variables, int), 3)) == pytest.approx(expected)


def test_holm_stops_at_the_first_failure():
    accepted = holm(np.log([0.04, 0.0124, 0.03, 0.016]), 0.05)
    assert accepted.tolist() == [False, True, False, True]


def test_conviction_is_null_where_the_outcome_is_in_every_row():
    assert measures(1, 0, 1, 0)["conviction"] is None
    rules = offbeat.find_rules([["a", "b"], ["b"]], all=True, min_count=1, target="b")
    assert [rule["conviction"] for rule in rules] == [None]


@pytest.mark.parametrize("mean", [0.001, 0.9, 5, 37.5, 400])
def test_poisson_tails_are_sums_of_their_terms(mean):
    terms = [math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(2000)]
    counts = [k for k in (0, 1, 4, 5, 6, 37, 38, 50, 380, 400, 450) if terms[k] > 1e-200]
    for upper in (False, True):
        sums = [math.fsum(terms[k:] if upper else terms[: k + 1]) for k in counts]
        found = log_poisson_tail(np.array(counts), np.full(len(counts), mean), upper=upper)
        assert np.exp(found) == pytest.approx(sums, rel=1e-9, abs=0)


def test_an_estimate_is_not_padded_with_zeros():
    assert list(map(three_digits, [13.176, 0.5134, 5, 12345])) == ["13.2", "0.513", "5", "12,300"]
