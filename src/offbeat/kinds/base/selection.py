"""Pick items by name, by column or by glob."""

import fnmatch
import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.data.items import Items
from offbeat.errors import OptionError, suggest
from offbeat.text.messages import Message, Text

MOST_SUGGESTED = 50_000  # names searched for a near miss, so that the error comes quickly


def select(option: Text, patterns: Iterable[str], items: Items) -> Bools:
    """Mark the items that any pattern names. A pattern that names none is a mistake."""
    chosen = np.zeros(len(items), bool)
    for pattern in patterns:
        matched = matching(pattern, items)
        if not matched.any():
            columns = items.frame["column"].drop_nulls().unique(maintain_order=True)
            hint = suggest(
                pattern, [*columns, *items.labels.filter(~items.is_unknown)[:MOST_SUGGESTED]]
            )
            template = "{option}: no item or mined column matches {pattern!r}. {hint}"
            raise OptionError(Message(template, option=option, pattern=pattern, hint=hint))
        chosen |= matched
    return chosen


def matching(pattern: str, items: Items) -> Bools:
    """A name, a label or a column is taken as it is; anything else is a glob."""
    pattern = pattern.strip()
    part = pl.concat_str("column", pl.lit("."), "part")
    stem = pl.when(pl.col("part").is_not_null()).then(pl.col("name").str.extract(r"^(.*\])="))
    for words in (pl.col("name"), pl.col("label"), pl.col("column"), part, stem):
        exact = items.frame.select(words.eq_missing(pattern) & ~pl.col("unknown")).to_series()
        if exact.any():
            return exact.to_numpy()
    match = re.compile(fnmatch.translate(pattern)).match
    globbed = [
        any(match(word) for word in words if word is not None)
        for words in items.frame.select("name", "label").iter_rows()
    ]
    return np.asarray(np.array(globbed, bool) & ~items.is_unknown)
