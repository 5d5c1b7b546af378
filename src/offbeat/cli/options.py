"""Every option, declared once, in the groups that commands share.

An option's keyword is the library's. The library parses and checks the values, and holds the
defaults; the help only repeats them.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    flag: str
    placeholder: str | None  # None for a switch
    help: str
    type: Any = str
    repeatable: bool = False
    short: str | None = None

    @property
    def keyword(self) -> str:
        return self.flag.removeprefix("--").replace("-", "_")

    def for_library(self, given: Any) -> Any:
        if self.repeatable and self.placeholder == _COLUMNS:
            return ",".join(given)
        return list(given) if self.repeatable else given


def switch(flag: str, help: str) -> Option:
    return Option(flag, None, help, bool)


def count(flag: str, help: str) -> Option:
    return Option(flag, "N", help, int)


def several(flag: str, placeholder: str, help: str) -> Option:
    return Option(flag, placeholder, help, repeatable=True)


_COLUMNS = "COL,..."

READING = (
    Option("--layout", "NAME", "table, baskets, long or onehot. Default: recognised."),
    several("--basket", _COLUMNS, "Long data: the columns that identify a basket."),
    Option("--item", "COL", "Long data: the column of items."),
    Option("--quantity", "COL", "Long data: a line with 0 or less here is no purchase."),
    Option("--label", "COL", "Long data: descriptions to show for item codes."),
    several("--columns", _COLUMNS, "Mine only these columns."),
    several("--ignore", _COLUMNS, "Leave these columns out."),
    several("--show", _COLUMNS, "Also show these columns in a report's source rows."),
    several("--categorical", _COLUMNS, "Take these columns' values as they are, with no bins."),
    several("--cuts", "COL=A,B", "The upper edges of a column's bins. Repeatable."),
    count("--bins", "How many bins a column of numbers gets."),
    several("--missing", "TEXT", "A placeholder that means unknown. Repeatable."),
    Option("--separator", "CHAR", "What separates the cells. Default: recognised."),
    Option("--encoding", "NAME", "The text's encoding. Default: recognised."),
    switch("--header", "The first line names the columns."),
    switch("--no-header", "The first line is data."),
    Option("--sheet", "NAME", "The sheet of a workbook."),
    Option("--decimal", "MARK", "The decimal mark, . or , . Default: recognised."),
    Option("--date-order", "ORDER", "dmy, mdy or ymd. Default: recognised."),
    switch("--keep-case", "Keep apart values that differ only in letter case."),
)

THRESHOLDS = (
    Option("--min-support", "SHARE", "The least share of rows, as 0.05 or 5%."),
    count("--min-count", "The least number of rows, in place of a share."),
)
MIN_CONFIDENCE = Option("--min-confidence", "SHARE", "How often a rule must hold, as 0.8 or 80%.")
RULE_THRESHOLDS = (
    *THRESHOLDS,
    MIN_CONFIDENCE,
    count("--max-antecedent", "The most items on a rule's left side."),
)
MAX_LENGTH = count("--max-length", "The most items in an itemset.")

OWN_THRESHOLDS = (
    several("--item-count", "GLOB=N", "Their own least count for these items. Repeatable."),
    several("--item-support", "GLOB=SHARE", "The same, as a share. Repeatable."),
    Option("--groups", "FILE", "A table of item, group and minimum."),
    Option(
        "--beta",
        "SHARE",
        "Each item's minimum is this share of its own count, and at least the usual minimum.",
    ),
    Option("--max-spread", "SHARE", "How far the supports of an itemset's items may differ."),
)

VALUE = Option("--value", "COL", "Total this column over the rows behind each finding.")
AIM = (
    several("--target", "ITEM", "Only findings about this item, glob or column. Repeatable."),
    several("--exclude", "ITEM", "No findings with this item, glob or column. Repeatable."),
    VALUE,
    Option("--known", "SAVED.json", "Hide what an earlier run found."),
)
LENGTH = (
    count("--top", "How many findings to list."),
    switch("--all", "Everything that meets the definition and the thresholds, unfiltered."),
)
FOCUS = (*AIM, *LENGTH, Option("--rank-by", "MEASURE", "Rank by this measure, or by value."))
TESTED_FOCUS = (
    *FOCUS,
    Option("--alpha", "SHARE", "The chance of any false 'significant'. Default: 5%."),
    Option("--holdout", "SHARE", "Set this share of the rows aside, and test the findings on it."),
)

ACCOUNTS = (
    Option("--by", "COL", "Judge each row against the others of its account."),
    Option("--time", "COL", "When each row happened, for bursts and odd hours."),
)

OUTPUT = (
    Option("--output", "FILE", "Save as .csv, .json, .parquet or .html.", short="-o"),
    switch("--json", "Write JSON to standard output, in place of sentences."),
    switch("--no-rows", "Leave out source rows, and the names of people and accounts."),
)

RUNNING = (
    count("--threads", "Default: one for each core."),
    count("--seed", "For --holdout and for sampling. Default: 0."),
    count("--max-results", "Stop with a message past this many. Default: 10,000,000."),
    Option("--quiet", None, "No notes on reading, and no progress.", bool, short="-q"),
    Option("--engine", "NAME", "local or spark. Default: local."),
    Option("--master", "URL", "Spark's master. Default: this machine."),
)
