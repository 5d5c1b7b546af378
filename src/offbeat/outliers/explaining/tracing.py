"""What the flagged rows of a table are flagged for."""

from collections.abc import Sequence

import polars as pl

from offbeat.data.arrays import Floats
from offbeat.outliers.detectors.blame import Blame
from offbeat.outliers.features import Feature, money_among
from offbeat.outliers.traces import Trace, frame_of


def traces_of(
    features: Sequence[Feature], table: pl.DataFrame, values: Floats, blame: Blame
) -> pl.DataFrame:
    """Rows have one cause if they share the odd value, and are alike if they err the same way."""

    def trace(row: int) -> Trace:
        j = blame.columns[row]
        feature, is_plain = features[j], bool(blame.is_plain[row])
        name = feature.subject
        family = f"{_way(feature, blame.sides[row])} values of {name}"
        family += "" if is_plain else " among their peers"
        beside = blame.beside[row] if feature.is_category and not is_plain else -1
        # Every category that a baseline lacks has one code.
        is_new = feature.is_category and values[row, j] == len(feature.categories)
        cause = f"{'a new' if is_new else 'that'} value of {name}"
        cause += " among such peers" if beside >= 0 else ""  # it may be odd among others too
        return Trace(f"{values[row, j]} {beside}", cause, family, feature.column, is_plain, family)

    dates = [one for one in features if one.scale == "date" and "time" in one.roles]
    money = money_among(features)
    return frame_of(
        [trace(row) for row in range(len(values))],
        dates[0].encode(table) if dates else None,  # `values` lacks those after a baseline
        None if money is None else (features[money].column, values[:, money]),
    )


def _way(feature: Feature, side: float) -> str:
    if feature.is_category or not side:
        return "unusual"
    if feature.is_temporal:
        return "late" if side > 0 else "early"
    return "high" if side > 0 else "low"
