"""Findings as pandas frames: in their own shape, or in mlxtend's."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

import polars as pl

from offbeat.errors import OffbeatError, OptionError
from offbeat.findings import tables
from offbeat.findings.result import Result

if TYPE_CHECKING:
    import pandas as pd


def to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    if find_spec("pandas") is None:
        raise OffbeatError("This needs pandas: pip install pandas. Or use to_polars().")
    import pandas as pd

    result = frame.to_pandas()
    for name, dtype in frame.schema.items():
        if dtype == pl.List:  # arrays would make `==` and `in` surprising
            result[name] = pd.Series(frame[name].to_list(), dtype=object)
    return result


def to_mlxtend(found: Result) -> pd.DataFrame:
    for field in ("consequent", "items"):  # which rules have, and itemsets
        if sections := [one for one in found.sections if field in one.description.fields]:
            break
    else:
        raise OptionError(f"mlxtend has frames for itemsets and rules, not for {found.kind}.")
    parts = [tables.exported(found, section, 0, section.frame.height) for section in sections]
    frame = pl.concat(parts, how="diagonal_relaxed")
    if field == "consequent":
        frame = frame.select(**_rule_columns(frame, found.data["rows"]))
    else:
        frame = frame.select("support", itemsets="items")
    result = to_pandas(frame)
    for name in {"itemsets", "antecedents", "consequents"} & set(frame.columns):
        result[name] = result[name].map(frozenset)
    return result


def _rule_columns(frame: pl.DataFrame, rows: int) -> dict[str, pl.Expr | str]:
    consequent = pl.col("consequent")
    if "negated" in frame.columns:
        denied = pl.concat_list("not " + consequent.list.join(" and "))
        consequent = pl.when("negated").then(denied).otherwise(consequent)
    # Below the overall share, mlxtend scales its certainty otherwise than `certainty_factor`.
    overall = pl.col("consequent_count") / pl.col("known_count")
    return {
        "antecedents": "antecedent",
        "consequents": consequent,
        "antecedent support": pl.col("antecedent_count") / rows,
        "consequent support": pl.col("consequent_count") / rows,
        "support": "support",
        "confidence": "confidence",
        "lift": "lift",
        "representativity": pl.col("known_count") / rows,
        "leverage": "leverage",
        "conviction": "conviction",
        "zhangs_metric": "zhang",
        "jaccard": "jaccard",
        "certainty": ((pl.col("confidence") - overall) / (1 - overall)).fill_nan(0),
        "kulczynski": "kulczynski",
    }
