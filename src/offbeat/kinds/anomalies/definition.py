"""What makes a rule anomalous, and how much, in terms of its four counts."""

from fractions import Fraction
from functools import partial

import polars as pl

from offbeat.kinds.base.changes import HALF, Change
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.base.thresholds import reaches
from offbeat.stats.significance import wilson

COUNTS = ("usual_count", "other_count", "anomaly_count", "overlap_count")
HOLDOUT_WORDING = "{usual_count} of {antecedent_count}, then {anomaly_count} of {other_count}"
_usual, _other, _anomaly, _overlap = map(pl.col, COUNTS)
TELLING_SCORE = 1.5  # bits: the score of a middling effect


def _three_rules() -> list[tuple[pl.Expr, pl.Expr]]:
    """Give the count and the total of the dominant rule, the anomaly and the reference rule."""
    return [(_usual, _usual + _other), (_anomaly, _other), (_usual - _overlap, _usual)]


def is_anomalous(confidence: Fraction, min_anomaly_count: int) -> pl.Expr:
    confident = (reaches(*rule, confidence) for rule in _three_rules())
    return pl.all_horizontal(*confident, _anomaly >= min_anomaly_count)


def changes(frames: Frames) -> list[Change]:
    dominant, anomaly, _ = _three_rules()
    aside = partial(Change.of_share, loss=HALF, is_main=False)
    return [
        Change.of_share("the usual outcome's share", frames, *dominant),
        Change.of_share("the anomaly's share of the rest", frames, *anomaly),
        aside("the anomaly's share", frames, _anomaly, _usual + _other),
        aside("the anomaly's share beside the usual outcome", frames, _overlap, _usual, 1.0),
    ]


def scored(frame: pl.DataFrame, weight: pl.Expr | int = 1) -> pl.DataFrame:
    """Score how uniform the deviation surely is, times how rare it is, in bits."""
    rarity = ((_usual + _other) / _other).log(2)
    sure = wilson(_anomaly * weight, _other * weight)[0]
    score = pl.when(_other > 0).then(sure * rarity).otherwise(0.0)
    return frame.with_columns(antecedent_count=_usual + _other, score=score)
