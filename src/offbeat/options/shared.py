"""The options that several commands share."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from offbeat.errors import OptionError
from offbeat.options import values
from offbeat.options.option import (
    COLUMN,
    COLUMNS,
    COUNT,
    SHARE,
    SHARE_FROM_ZERO,
    Form,
    Option,
    Options,
    pairs,
    switch,
)
from offbeat.text.messages import Message, Text

_LEAST_ALPHA = 1e-9  # a share is exact only down to about 2⁻³¹


def _alpha(option: Text, value: Any) -> Fraction:
    if float(alpha := values.share(option, value)) < _LEAST_ALPHA:
        raise OptionError(Message("{--alpha} must be at least {least:g}.", least=_LEAST_ALPHA))
    return alpha


_ITEMS = Form("ITEM", "Names", values.texts, repeatable=True)
SAVED = Form("SAVED.json", "FilePath | Findings")

# The reader checks these itself, since some of them can only be checked against the source.
READING = (
    Option(
        "schema",
        Form("FILE", "FilePath | Schema"),
        "Types and roles from this TOML file. What it does not list is recognised.",
    ),
    Option("personal", COLUMNS, "These columns name or identify people."),
    Option(
        "layout",
        Form("NAME"),
        "table, log, baskets, long, onehot, sequences or alignment. Default: recognised.",
    ),
    Option("basket", COLUMNS, "Long data: the columns that identify a basket."),
    Option("item", COLUMN, "Long data: the column of items."),
    Option("quantity", COLUMN, "Long data: a line with 0 or less here is no purchase."),
    Option("label", COLUMN, "Long data: descriptions to show for item codes."),
    Option("order", COLUMN, "Long data: each basket is a sequence, in this column's order."),
    Option("session", Form("REGEX"), "In a log, the lines with the same match are one sequence."),
    Option("weight", COLUMN, "Each row stands for this many, a whole number."),
    Option("multi", COLUMNS, "These columns' cells each list several values. Default: recognised."),
    Option("columns", COLUMNS, "Mine only these columns."),
    Option("ignore", COLUMNS, "Leave these columns out."),
    Option(
        "show", COLUMNS, "Also show these columns in the source rows of a report or a workbook."
    ),
    Option("categorical", COLUMNS, "Take these columns' values as they are, with no bins."),
    Option(
        "cuts", Form("COL=A,B", "Pairs", repeatable=True), "The upper edges of a column's bins."
    ),
    Option("bins", Form("N", "int", type=int), "How many bins a column of numbers gets."),
    Option(
        "missing",
        Form("[COL=]TEXT", "Names | Pairs", repeatable=True),
        "A placeholder that means unknown, in one column or in all.",
    ),
    Option("separator", Form("CHAR"), "What separates the cells. Default: recognised."),
    Option("encoding", Form("NAME"), "The text's encoding. Default: recognised."),
    switch("header", "The first line names the columns."),
    switch("no_header", "The first line is data."),
    Option("sheet", Form("NAME", "str | int"), "The sheet of a workbook."),
    Option("table", Form("NAME"), "The table or view of a database. Default: its only table."),
    Option("query", Form("SQL"), "A SELECT statement whose result to read from a database."),
    Option("decimal", Form("MARK"), "The decimal mark, . or , . Default: recognised."),
    Option("date_order", Form("ORDER"), "dmy, mdy or ymd. Default: recognised."),
    switch("keep_case", "Keep apart values that differ only in letter case."),
)

TIME = Option("time", Form("COL", "Names"), "When each row happened.")
# Every command takes these. One that does more with an option declares it again, with its own help.
ROLES = (
    Option("target", _ITEMS, "The outcome: a column, or the gap LATER-EARLIER between two dates."),
    TIME,
    Option("value", COLUMN, "The column of money."),
    Option("unit", COLUMN, "The person or thing that several rows belong to. Default: recognised."),
)

THRESHOLDS = (
    Option("min_support", SHARE, "The least share of rows, as 0.05 or 5%."),
    Option("min_count", COUNT, "The least number of rows, in place of a share."),
)
MIN_CONFIDENCE = Option("min_confidence", SHARE, "How often a rule must hold, as 0.8 or 80%.")
MAX_LENGTH = Option("max_length", COUNT, "The most items in an itemset.")


def rule_thresholds(confidence: str | None) -> tuple[Option, ...]:
    """The thresholds of X → Y, with a default confidence. With none, 0 is allowed too."""
    form = SHARE if confidence else SHARE_FROM_ZERO
    return (
        *THRESHOLDS,
        replace(MIN_CONFIDENCE, form=form, default=confidence),
        Option("max_antecedent", COUNT, "The most items on a rule's left side."),
    )


OWN_THRESHOLDS = (
    Option("item_count", pairs("GLOB=N"), "Their own least count for these items."),
    Option("item_support", pairs("GLOB=SHARE"), "Their own least share for these items."),
    Option("groups", Form("FILE", "FilePath"), "A table of item, group and minimum."),
    Option(
        "beta",
        SHARE_FROM_ZERO,
        "Each item's minimum is this share of its own count, and at least the usual minimum.",
    ),
    Option("max_spread", SHARE_FROM_ZERO, "How far the supports of an itemset's items may differ."),
)

VALUE = Option("value", COLUMN, "Total this column over the rows behind each finding.")
CLEARED = Option(
    "cleared",
    Form("FILE.xlsx", "FilePath | list[FilePath]", repeatable=True),
    "Leave out what has a mark in this workbook's `cleared` columns.",
)
SEEN = (Option("known", SAVED, "Hide what an earlier run found."), CLEARED)
AIM = (
    Option("target", _ITEMS, "Only findings about this item, glob, column or comparison."),
    Option("exclude", _ITEMS, "No findings with this item, glob or column."),
    VALUE,
    *SEEN,
)
FOCUS = (
    *AIM,
    Option("top", COUNT, "How many findings to list."),
    switch("all", "Everything that meets the definition and the thresholds, unfiltered."),
    Option(
        "rank_by", Form("MEASURE", check=values.measure_name), "Rank by this measure, or by value."
    ),
)
UNIT = (
    Option(
        "unit",
        COLUMN,
        "Tests count the rows of each of its values as one case. Default: recognised.",
    ),
    switch("no_unit", "Tests count every row as a case of its own."),
)
TESTED_FOCUS = (
    *FOCUS,
    *UNIT,
    Option("alpha", replace(SHARE, check=_alpha), "The chance of any false 'significant'.", "5%"),
    Option(
        "holdout", SHARE, "Set this share of the rows or units aside, and test the findings on it."
    ),
)

ACCOUNTS = (
    Option("by", Form("COL", "Names"), "Judge each row against the others of its account."),
    replace(TIME, help="When each row happened, for bursts, sprees and odd hours."),
    Option(
        "also_by", Form("COL", "Names"), "Judge each row again, with this column as its account."
    ),
)

RUNNING = (
    Option("threads", COUNT, "How many to use. Default: one for each core."),
    Option(
        "seed",
        replace(COUNT, check=partial(values.whole_number, least=0)),
        "For {--holdout} and for sampling.",
        0,
    ),
    Option(
        "max_results",
        replace(COUNT, check=values.whole_number),
        "Stop with a message past this many.",
        values.MAX_RESULTS,
    ),
)


def keywords(*groups: tuple[Option, ...]) -> set[str]:
    return {option.keyword for group in groups for option in group}


def reading_of(options: Options) -> dict[str, Any]:
    return {option.keyword: options[option.keyword] for option in READING}
