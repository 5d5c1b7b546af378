"""Each term of the score moves it the way that its reason says."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.data.arrays import Ragged
from offbeat.data.schema import Schema
from offbeat.kinds.base.features import Features
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.ties import Ties
from offbeat.pipeline.scoring import among_rivals, scores

FLAGS = ["a", "b", "c", "twin", "near", "sum", "y", "second"]
TABLE = pl.DataFrame({**{name: ["p", "q"] * 100 for name in FLAGS}, "x": np.arange(200) * 1.5})
SCHEMA = Schema(roles={"outcome": ("y", "second")}, groups={"alike": (("b", "twin"),)})
TIES = Ties(closeness={frozenset([("b", None), ("near", None)]): 0.6}, derived={"sum"})


def score(*columns, fields=None, **features):
    """Score "if these, then the last"."""
    data = offbeat.read(TABLE, layout="table", schema=SCHEMA)
    ids = [data.items.frame["column"].index_of(name) for name in columns]
    own = Features(items=Ragged.from_lists([ids]), outcome=np.array(ids[-1:]))._replace(**features)
    frame = pl.DataFrame({"p_value": [1e-30], **(fields or {})})
    return scores(own, frame, replace(Scope.of(data, {}), ties=TIES))[0]


@pytest.mark.parametrize(
    ("columns", "changes"),
    [
        (("a", "b"), {"effect": 0.5}),
        (("a", "b"), {"fields": {"p_value": [1e-3]}}),
        (("a", "b"), {"fields": {"unexplained": [0.5]}}),
        (("a", "b"), {"conditions": 2}),
        (("a", "b"), {"is_process": True}),
        (("x", "b"), {}),
        (("y", "b"), {}),
        (("near", "b"), {}),
        (("twin", "b"), {}),
        (("sum", "b"), {}),
    ],
)
def test_what_readers_expect_counts_for_less(columns, changes):
    assert score(*columns, **changes) < score("a", "b")


def test_an_outcome_counts_for_more_and_the_likeliest_most():
    assert score("a", "y") > score("a", "second") > score("a", "b")


def test_a_fault_or_a_deviation_beats_a_link_unless_it_is_common():
    for own in ({"is_fault": True}, {"deviation": 1.0}):
        assert score("a", "b", **own) > score("a", "y")
        assert score("a", "b", share=0.3, **own) < score("a", "b")


def test_a_deviation_loses_nothing_by_breaking_a_close_link():
    assert score("near", "b", deviation=1.0) == score("a", "b", deviation=1.0)


def test_an_explained_link_is_worth_telling_only_if_it_is_to_the_outcome():
    fields = {"explained_by": ["c"], "unexplained": [0.0], "p_value": [0.9], "log_p": [-60.0]}
    assert score("a", "b", fields=fields) < 0.001 < 0.2 < score("a", "y", fields=fields)


def test_a_deviation_stands_out_by_being_the_only_one_about_its_column():
    alone = among_rivals(np.ones(4), np.array([0, 0, 0, 1]), np.ones(4, bool))
    crowded, single = (score("a", "b", fields={"alone": [one]}) for one in alone[2:])
    assert crowded < single == score("a", "b")
