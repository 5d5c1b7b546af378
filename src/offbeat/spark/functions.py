"""The public functions for Spark. Written by tools/write_functions.py: do not edit."""

from typing import Any

from offbeat.data.schema import Schema
from offbeat.options.command import naming_near_misses
from offbeat.options.values import FilePath, Names, Pairs, Share
from offbeat.spark import writing

__all__ = [
    "write_findings",
    "write_scores",
]


@naming_near_misses
def write_findings(
    source: Any,
    path: FilePath,
    what: str,
    *,
    kind: str | None = None,
    max_length: int | None = None,
    min_support: Share | None = None,
    min_count: int | None = None,
    item_count: Pairs | None = None,
    item_support: Pairs | None = None,
    groups: FilePath | None = None,
    beta: Share | None = None,
    max_spread: Share | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    all: bool | None = None,
    time: Names | None = None,
    unit: str | None = None,
    schema: FilePath | Schema | None = None,
    personal: Names | None = None,
    layout: str | None = None,
    basket: Names | None = None,
    item: str | None = None,
    quantity: str | None = None,
    label: str | None = None,
    order: str | None = None,
    session: str | None = None,
    weight: str | None = None,
    multi: Names | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
    show: Names | None = None,
    categorical: Names | None = None,
    cuts: Pairs | None = None,
    bins: int | None = None,
    missing: Names | Pairs | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    no_header: bool | None = None,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    keep_case: bool | None = None,
    threads: int | None = None,
    seed: int | None = None,
    max_results: int | None = None,
    max_consequent: int | None = None,
    min: Pairs | None = None,
    negated: bool | None = None,
    min_confidence: Share | None = None,
    max_antecedent: int | None = None,
    no_unit: bool | None = None,
    alpha: Share | None = None,
    min_anomaly_count: int | None = None,
) -> int:
    """Write every finding of a kind from the executors, and say how many. It takes that kind's
    options, and needs a threshold. `max_results` limits the findings that start with any one item,
    and nothing limits their total.

    Args:
        source: A Spark frame, `Paths`, or data that was read from one.
        path: The folder to write as Parquet. It must not exist yet.
        what: The kind: itemsets, rules, anomalies.
        kind: all, closed or maximal.
        max_length: The most items in an itemset.
        min_support: The least share of rows, as 0.05 or 5%.
        min_count: The least number of rows, in place of a share.
        item_count: Their own least count for these items.
        item_support: Their own least share for these items.
        groups: A table of item, group and minimum.
        beta: Each item's minimum is this share of its own count, and at least the usual minimum.
        max_spread: How far the supports of an itemset's items may differ.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        all: Everything that meets the definition and the thresholds, unfiltered.
        time: When each row happened.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        schema: Types and roles from this TOML file. What it does not list is recognised.
        personal: These columns name or identify people.
        layout: table, log, baskets, long, onehot, sequences or alignment. Default: recognised.
        basket: Long data: the columns that identify a basket.
        item: Long data: the column of items.
        quantity: Long data: a line with 0 or less here is no purchase.
        label: Long data: descriptions to show for item codes.
        order: Long data: each basket is a sequence, in this column's order.
        session: In a log, the lines with the same match are one sequence.
        weight: Each row stands for this many, a whole number.
        multi: These columns' cells each list several values. Default: recognised.
        columns: Mine only these columns.
        ignore: Leave these columns out.
        show: Also show these columns in the source rows of a report or a workbook.
        categorical: Take these columns' values as they are, with no bins.
        cuts: The upper edges of a column's bins.
        bins: How many bins a column of numbers gets.
        missing: A placeholder that means unknown, in one column or in all.
        separator: What separates the cells. Default: recognised.
        encoding: The text's encoding. Default: recognised.
        header: The first line names the columns.
        no_header: The first line is data.
        sheet: The sheet of a workbook.
        table: The table or view of a database. Default: its only table.
        query: A SELECT statement whose result to read from a database.
        decimal: The decimal mark, . or , . Default: recognised.
        date_order: dmy, mdy or ymd. Default: recognised.
        keep_case: Keep apart values that differ only in letter case.
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling.
        max_results: Stop with a message past this many.
        max_consequent: The most items on a rule's right side.
        min: The least value of a measure.
        negated: Rules of the form: if X then not Y.
        min_confidence: How often a rule must hold, as 0.8 or 80%.
        max_antecedent: The most items on a rule's left side.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'.
        min_anomaly_count: The least rows that deviate.
    """
    return writing.write_findings(**locals())


@naming_near_misses
def write_scores(
    source: Any,
    path: FilePath,
    *,
    method: str | None = "auto",
    by: Names | None = None,
    time: Names | None = None,
    also_by: Names | None = None,
    baseline: Any = None,
    target: Names | None = None,
    value: str | None = None,
    unit: str | None = None,
    schema: FilePath | Schema | None = None,
    personal: Names | None = None,
    layout: str | None = None,
    basket: Names | None = None,
    item: str | None = None,
    quantity: str | None = None,
    label: str | None = None,
    order: str | None = None,
    session: str | None = None,
    weight: str | None = None,
    multi: Names | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
    show: Names | None = None,
    categorical: Names | None = None,
    cuts: Pairs | None = None,
    bins: int | None = None,
    missing: Names | Pairs | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool | None = False,
    no_header: bool | None = False,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    keep_case: bool | None = False,
    seed: int | None = 0,
) -> int:
    """Write what the scores of `find_outliers(all=True)` from the executors, and say how many.

    Args:
        source: A Spark frame, `Paths`, or data that was read from one.
        path: The folder to write as Parquet. It must not exist yet.
        method: auto, statistical, distance, density, categorical or contextual. Default: auto.
        by: Judge each row against the others of its account.
        time: When each row happened, for bursts, sprees and odd hours.
        also_by: Judge each row again, with this column as its account.
        baseline: Score the rows against this older data.
        target: The outcome: a column, or the gap LATER-EARLIER between two dates.
        value: The column of money.
        unit: The person or thing that several rows belong to. Default: recognised.
        schema: Types and roles from this TOML file. What it does not list is recognised.
        personal: These columns name or identify people.
        layout: table, log, baskets, long, onehot, sequences or alignment. Default: recognised.
        basket: Long data: the columns that identify a basket.
        item: Long data: the column of items.
        quantity: Long data: a line with 0 or less here is no purchase.
        label: Long data: descriptions to show for item codes.
        order: Long data: each basket is a sequence, in this column's order.
        session: In a log, the lines with the same match are one sequence.
        weight: Each row stands for this many, a whole number.
        multi: These columns' cells each list several values. Default: recognised.
        columns: Mine only these columns.
        ignore: Leave these columns out.
        show: Also show these columns in the source rows of a report or a workbook.
        categorical: Take these columns' values as they are, with no bins.
        cuts: The upper edges of a column's bins.
        bins: How many bins a column of numbers gets.
        missing: A placeholder that means unknown, in one column or in all.
        separator: What separates the cells. Default: recognised.
        encoding: The text's encoding. Default: recognised.
        header: The first line names the columns.
        no_header: The first line is data.
        sheet: The sheet of a workbook.
        table: The table or view of a database. Default: its only table.
        query: A SELECT statement whose result to read from a database.
        decimal: The decimal mark, . or , . Default: recognised.
        date_order: dmy, mdy or ymd. Default: recognised.
        keep_case: Keep apart values that differ only in letter case.
        seed: For `holdout` and for sampling. Default: 0.
    """
    return writing.write_scores(**locals())
