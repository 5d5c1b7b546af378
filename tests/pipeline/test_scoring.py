"""Each term of the score moves it the way that its reason says, and the kinds supply each."""

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.data.schema import Schema
from offbeat.kinds.base.features import Features, Topic
from offbeat.pipeline import choosing, scan
from offbeat.pipeline.scoring import scores, terms_of
from offbeat.pipeline.weights import WEIGHTS


def score(topic=Topic.LINK, evidence="significant", **features):
    return scores(Features(topic, **features), pl.DataFrame({"evidence": [evidence]}))[0]


def gain(topic, **features):
    """Give what these features add to the log of the odds."""
    after, before = score(topic, **features), score(topic)
    return round(np.log(after / (1 - after) * (1 - before) / before), 4)


def beats_structure(topic):
    return lambda: score(topic) > score(Topic.STRUCTURE)


REASONS = {
    "constant": lambda: score(Topic.STRUCTURE) < choosing._FILLER,
    **{one.name.lower(): beats_structure(one) for one in Topic if one != Topic.STRUCTURE},
    "effect": lambda: gain(Topic.LINK, effect=0.8) > 0,
    "sharpness": lambda: gain(Topic.DEVIATION, effect=0.2) < gain(Topic.LINK, effect=0.2),
    "outcome": lambda: gain(Topic.CHANGE, outcome=1) > gain(Topic.CHANGE, outcome=0.5) > 0,
    "foretells": lambda: gain(Topic.DRIVER, outcome=1) > gain(Topic.OUTLIER, outcome=1),
    "share": lambda: gain(Topic.DRIVER, share=0.01) < 0,
    "weak": lambda: gain(Topic.DRIVER, evidence="weak") < 0,
    "conditions": lambda: gain(Topic.LINK, conditions=2) < 0,
    "edges": lambda: gain(Topic.LINK, edges=1) < 0,
    "closeness": lambda: gain(Topic.LINK, closeness=0.5) < 0,
    "tangle": lambda: gain(Topic.DEVIATION, tangle=1) < 0,
}


@pytest.mark.parametrize("term", WEIGHTS)
def test_each_term_has_a_reason_that_fails_without_it(term, monkeypatch):
    assert REASONS[term]()
    monkeypatch.setitem(WEIGHTS, term, 0)
    assert not REASONS[term]()


def test_a_score_stays_between_0_and_1_whatever_the_effect():
    assert all(0 < score(effect=one, share=one) < 1 for one in (0, 1, np.nan))


def claims():
    """Each column holds one story, so that each term has a finding to describe."""
    rng, n = np.random.default_rng(0), 3000
    size, age = rng.normal(50, 10, n).round(1), rng.integers(20, 70, n)
    kind = rng.choice(["fire", "flood", "theft"], n, p=[0.1, 0.3, 0.6])
    is_odd = (kind == "flood") & (rng.random(n) < 0.04)
    is_big = rng.random(n) < np.where(kind == "fire", 0.9, 0.1)
    is_new, is_far = rng.random((2, n)) < 0.3
    cost = 2 * size + 30 * (kind == "fire") + 25 * (abs(age - 45) < 8) + 40 * (is_new & is_far)
    desk = np.where(kind == "flood", np.where(is_odd, "e", "a"), rng.choice(list("abcde"), n))
    columns = {"kind": kind, "size": size, "age": age, "desk": desk, "big": is_big}
    columns |= {"new": is_new, "far": is_far, "cost": (cost + rng.normal(0, 10, n)).round(1)}
    return pl.DataFrame(columns)


@pytest.fixture(scope="module")
def described():
    """Give the terms of the best candidate of a kind whose sentence has these words."""
    terms = []

    def every(offers, top):
        frames = []
        for one in offers:
            first = len(terms) + 1
            terms.extend(pl.DataFrame(terms_of(one.features, one.frame)).to_dicts())
            frames.append(
                one.frame.with_columns(rank=pl.int_range(first, len(terms) + 1), plain=False)
            )
        return frames

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "chosen", every)
        found = offbeat.scan(claims(), schema=Schema(roles={"outcome": ("cost", "big")}))

    def first(kind, *words):
        own = (f for f in found if f["kind"] == kind and all(w in f["text"] for w in words))
        return terms[next(own)["rank"] - 1]

    return first


def test_a_group_is_described_by_its_outcome_its_rows_and_its_conditions(described):
    fire, second = described("subgroups", "cost", "kind is fire"), described("subgroups", "big is")
    assert (fire["driver"], fire["outcome"], fire["foretells"]) == (1, 1, 1)
    assert (second["outcome"], second["foretells"]) == (0.5, 0)
    assert np.exp(fire["share"]) == pytest.approx((claims()["kind"] == "fire").mean())
    assert (fire["conditions"], described("subgroups", "new is", "far is")["conditions"]) == (0, 1)


def test_a_steady_rise_has_no_edges_but_a_turn_does_and_two_measures_are_close(described):
    rise, turn = described("subgroups", "as size rises"), described("subgroups", "range of age")
    assert rise["edges"] == 0 < turn["edges"]
    assert rise["closeness"] > turn["closeness"]
    assert rise["effect"] > turn["effect"]


def test_what_a_third_column_accounts_for_is_weak(described):
    assert described("subgroups", "cost", "big is", "held fixed")["weak"] == 1
    assert described("subgroups", "cost", "kind is fire")["weak"] == 0


def test_a_deviation_is_described_by_its_sharpness_and_by_its_columns_links(described):
    anomaly = described("anomalies", "If kind is flood, desk is usually a")
    assert anomaly["deviation"] == 1
    assert anomaly["sharpness"] == anomaly["effect"] > 0
    assert anomaly["tangle"] == pytest.approx(np.log1p(anomaly["closeness"]))  # it has one link
    assert anomaly["closeness"] > 0
