"""One score for findings of every kind: how much each is worth telling.

It is a logistic regression on a few features, fitted to labelled findings, so it runs from 0 to 1.
It is a judgement of what readers find obvious, and no statistic. docs/scan.md explains the terms.
"""

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.kinds.base.features import Features, Topic
from offbeat.kinds.base.listing import WEAK
from offbeat.pipeline.weights import WEIGHTS

_LEAST, _MOST = 0.003, 0.95  # of an effect or a share, so that its logarithm is finite
_BEYOND_STRUCTURE = [one for one in Topic if one != Topic.STRUCTURE]
_FAILING = Topic.DEVIATION, Topic.BREACH
_FORETELLING = Topic.DRIVER, Topic.DEVIATION


def scores(features: Features, frame: pl.DataFrame) -> Floats:
    terms = terms_of(features, frame)
    total = sum((WEIGHTS[name] * term for name, term in terms.items()), np.zeros(frame.height))
    return np.asarray(1 / (1 + np.exp(-total))).round(9)


def terms_of(features: Features, frame: pl.DataFrame) -> dict[str, Floats]:
    effect, outcome = np.nan_to_num(features.effect).clip(_LEAST, _MOST), np.array(features.outcome)
    log_odds = np.log(effect / (1 - effect))
    is_weak = frame["evidence"].eq_missing(WEAK).to_numpy() if "evidence" in frame else False
    terms = {
        "constant": 1,
        **{one.name.lower(): np.equal(features.topic, one) for one in _BEYOND_STRUCTURE},
        "effect": log_odds,
        "sharpness": log_odds * np.isin(features.topic, _FAILING),  # a faint failure is noise
        "outcome": outcome,
        "foretells": (outcome == 1) & np.isin(features.topic, _FORETELLING),
        "share": np.log(np.nan_to_num(features.share).clip(_LEAST, 1)),
        "weak": is_weak,  # which it also is where a third column accounts for it
        "conditions": np.maximum(features.conditions, 1) - 1,
        "edges": features.edges,
        "closeness": features.closeness,
        "tangle": np.log1p(features.tangle),
    }
    return {name: np.broadcast_to(one, frame.height).astype(float) for name, one in terms.items()}
