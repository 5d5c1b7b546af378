"""The public functions. Written by tools/write_functions.py: do not edit."""

from typing import Any

from offbeat import calls
from offbeat.data.schema import Schema
from offbeat.options.command import naming_near_misses
from offbeat.options.values import FilePath, Names, Pairs, Share
from offbeat.results import Dataset, Findings

__all__ = [
    "check",
    "compare",
    "find_anomalies",
    "find_constraints",
    "find_exceptions",
    "find_incidents",
    "find_itemsets",
    "find_motifs",
    "find_negative",
    "find_outliers",
    "find_rare",
    "find_reversals",
    "find_rules",
    "find_subgroups",
    "find_trends",
    "gate",
    "read",
    "scan",
]


@naming_near_misses
def read(
    source: Any,
    *,
    target: Names | None = None,
    time: Names | None = None,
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
) -> Dataset:
    """Read data once, to mine it several times. Its `notes` say how it was read.

    Args:
        source: A path, several paths, an address, a data frame, an array or an iterable of baskets.
            Data on Spark stays there, as a `SparkDataset`.
        target: The outcome: a column, or the gap LATER-EARLIER between two dates.
        time: When each row happened.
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
    """
    return calls.read(**locals())


@naming_near_misses
def scan(
    source: Any,
    *,
    top: int | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    by: Names | None = None,
    time: Names | None = None,
    also_by: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """The ten or so findings most worth telling, of any kind. Needs no option.

    Args:
        source: A Dataset, or anything that `read` takes.
        top: List so many findings of each kind, in place of one list.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        by: Judge each row against the others of its account.
        time: When each row happened, for bursts, sprees and odd hours.
        also_by: Judge each row again, with this column as its account.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> baskets = [["bread", "butter"]] * 270 + [["bread", "jam"]] * 12 + [["tea"]] * 200
    >>> [finding["text"] for finding in scan(baskets) if finding["kind"] == "anomalies"]
    ['If bread, usually butter (270 of 282 baskets). When not, jam (12 of 12).']
    """
    return calls.call("scan", **locals())


@naming_near_misses
def find_constraints(
    source: Any,
    *,
    form: str | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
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
    header: bool | None = False,
    no_header: bool | None = False,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    keep_case: bool | None = False,
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """What nearly every row obeys, and the rows that don't.

    Args:
        source: A Dataset, or anything that `read` takes.
        form: Only one of: dependency, formula, order, unknown, placeholder, duplicate, consensus,
            format, spelling, range.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Every constraint, also those that others imply.
        time: When each row happened.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> rows = [{"net": n, "tax": n % 7, "gross": n + n % 7} for n in range(100, 1000, 3)]
    >>> rows[5]["gross"] = 999
    >>> print(find_constraints(rows)[0]["text"])  # doctest: +NORMALIZE_WHITESPACE
    gross is net + tax, except in 1 of 300 rows. Row 6 has gross 999, where that gives 118.
    """
    return calls.call("constraints", **locals())


@naming_near_misses
def find_itemsets(
    source: Any,
    *,
    kind: str | None = "all",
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
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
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
    header: bool | None = False,
    no_header: bool | None = False,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    keep_case: bool | None = False,
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Items that often occur together.

    Args:
        source: A Dataset, or anything that `read` takes.
        kind: all, closed or maximal. Default: all.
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
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        time: When each row happened.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> find_itemsets([["a", "b"], ["a", "c"], ["c"]], min_count=2).sentences()
    ['a occurs in 2 baskets (67%).', 'c occurs in 2 baskets (67%).']
    """
    return calls.call("itemsets", **locals())


@naming_near_misses
def find_rules(
    source: Any,
    *,
    max_consequent: int | None = 1,
    min: Pairs | None = None,
    negated: bool | None = False,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = None,
    max_antecedent: int | None = None,
    item_count: Pairs | None = None,
    item_support: Pairs | None = None,
    groups: FilePath | None = None,
    beta: Share | None = None,
    max_spread: Share | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Association rules: if X then Y.

    Args:
        source: A Dataset, or anything that `read` takes.
        max_consequent: The most items on a rule's right side. Default: 1.
        min: The least value of a measure.
        negated: Rules of the form: if X then not Y.
        min_support: The least share of rows, as 0.05 or 5%.
        min_count: The least number of rows, in place of a share.
        min_confidence: How often a rule must hold, as 0.8 or 80%.
        max_antecedent: The most items on a rule's left side.
        item_count: Their own least count for these items.
        item_support: Their own least share for these items.
        groups: A table of item, group and minimum.
        beta: Each item's minimum is this share of its own count, and at least the usual minimum.
        max_spread: How far the supports of an itemset's items may differ.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> baskets = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
    >>> find_rules(baskets).sentences()
    ['If butter, then bread: 100% of the time (30 of 30 baskets), against 40% overall.']
    """
    return calls.call("rules", **locals())


@naming_near_misses
def find_anomalies(
    source: Any,
    *,
    min_anomaly_count: int | None = 3,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = "80%",
    max_antecedent: int | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """If X then usually Y; when not Y, then A.

    Args:
        source: A Dataset, or anything that `read` takes.
        min_anomaly_count: The least rows that deviate. Default: 3.
        min_support: The least share of rows, as 0.05 or 5%.
        min_count: The least number of rows, in place of a share.
        min_confidence: How often a rule must hold, as 0.8 or 80%. Default: 80%.
        max_antecedent: The most items on a rule's left side.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> baskets = [["bread", "butter"]] * 27 + [["bread", "jam"]] * 3 + [["tea"]] * 20
    >>> find_anomalies(baskets).sentences()
    ['If bread, usually butter (27 of 30 baskets). When not, jam (3 of 3).']
    """
    return calls.call("anomalies", **locals())


@naming_near_misses
def find_exceptions(
    source: Any,
    *,
    min_exception_count: int | None = 10,
    min_exception_confidence: Share | None = None,
    max_reference_confidence: Share | None = "50%",
    max_unless: int | None = 1,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = "65%",
    max_antecedent: int | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """If X then usually Y, unless I.

    Args:
        source: A Dataset, or anything that `read` takes.
        min_exception_count: The least rows that are exceptions. Default: 10.
        min_exception_confidence: How often X with I must lack Y. Default: as `min_confidence`.
        max_reference_confidence: How often I alone may lack Y. Default: 50%.
        max_unless: The most items in I. Default: 1.
        min_support: The least share of rows, as 0.05 or 5%.
        min_count: The least number of rows, in place of a share.
        min_confidence: How often a rule must hold, as 0.8 or 80%. Default: 65%.
        max_antecedent: The most items on a rule's left side.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> baskets = [["a", "well"]] * 90 + [["b", "well"]] * 60 + [["a", "b", "ill"]] * 10
    >>> print(find_exceptions(baskets).sentences()[0])  # doctest: +NORMALIZE_WHITESPACE
    If a, usually well (90 of 100 baskets), unless b: then 10 of 10 lack it, and 10 of those
    have ill instead. Of all baskets with b, 86% have well.
    """
    return calls.call("exceptions", **locals())


@naming_near_misses
def find_reversals(
    source: Any,
    *,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Links that turn round within the groups of a third column.

    Args:
        source: A Dataset, or anything that `read` takes.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> cases = {("mild", "pill", "yes"): 720, ("mild", "pill", "no"): 180,
    ...          ("mild", "surgery", "yes"): 95, ("mild", "surgery", "no"): 5,
    ...          ("grave", "pill", "yes"): 30, ("grave", "pill", "no"): 70,
    ...          ("grave", "surgery", "yes"): 400, ("grave", "surgery", "no"): 400}
    >>> names = ["case", "care", "cured"]
    >>> rows = [dict(zip(names, case)) for case, n in cases.items() for _ in range(n)]
    >>> [(one["left"], one["right"], one["within"]) for one in find_reversals(rows)]
    [('care=surgery', 'cured=yes', 'case')]
    """
    return calls.call("reversals", **locals())


@naming_near_misses
def find_rare(
    source: Any,
    *,
    kind: str | None = "associated",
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
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Uncommon items that go together far more than chance.

    Args:
        source: A Dataset, or anything that `read` takes.
        kind: associated or minimal. Default: associated.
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
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> baskets = [["bread", "milk"]] * 988 + [["strap", "watch"]] * 12
    >>> print(find_rare(baskets).sentences()[0])  # doctest: +ELLIPSIS
    strap and watch occur together in 12 baskets, against 0.14 expected. Each is in 12...
    """
    return calls.call("rare", **locals())


@naming_near_misses
def find_negative(
    source: Any,
    *,
    method: str | None = None,
    epsilon: Share | None = None,
    max_lift: Share | None = None,
    max_length: int | None = 1,
    min_support: Share | None = None,
    min_count: int | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Common items that avoid each other.

    Args:
        source: A Dataset, or anything that `read` takes.
        method: avoidance, kulczynski or lift. Default: avoidance, then kulczynski.
        epsilon: The greatest Kulczynski measure. Default: 0.01.
        max_lift: The greatest lift, for `method='lift'`. Default: 0.5.
        max_length: The most items on each side. Default: 1.
        min_support: The least share of rows, as 0.05 or 5%.
        min_count: The least number of rows, in place of a share.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> rows = [{"drink": "tea", "cup": "small"}] * 40 + [{"drink": "cola", "cup": "big"}] * 60
    >>> print(find_negative(rows).sentences()[0])  # doctest: +ELLIPSIS
    If drink is ..., cup is never ...: 0 of ... rows, against 24 expected.
    """
    return calls.call("negative", **locals())


@naming_near_misses
def find_motifs(
    source: Any,
    *,
    length: int | None = None,
    max_length: int | None = None,
    both_strands: bool | None = False,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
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
    header: bool | None = False,
    no_header: bool | None = False,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    keep_case: bool | None = False,
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Runs of events that sequences avoid or favour.

    Args:
        source: A Dataset, or anything that `read` takes.
        length: Only runs of so many events.
        max_length: The most events in a run. Default: 8.
        both_strands: DNA: count a run and its reverse complement together.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> import random
    >>> bases = "".join(random.Random(0).choices("ACGT", k=20_000)).replace("GATC", "GTTC")
    >>> [(one["run"], one["count"]) for one in find_motifs([bases], top=1)]
    [(['G', 'A', 'T', 'C'], 0)]
    """
    return calls.call("motifs", **locals())


@naming_near_misses
def find_subgroups(
    source: Any,
    *,
    min_count: int | None = 10,
    max_length: int | None = 2,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Where an outcome is high, low or concentrated.

    Args:
        source: A Dataset, or anything that `read` takes.
        min_count: The least rows in a group. Default: 10.
        max_length: The most conditions in a group. Default: 2.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> north = [{"depot": "north", "delay": 3 + i % 11} for i in range(44)]
    >>> south = [{"depot": "south", "delay": i % 7} for i in range(70)]
    >>> find_subgroups(north + south, target="delay").sentences()
    ['delay averages 8 where depot is north (44 rows), against 3 where it is south (70).']
    """
    return calls.call("subgroups", **locals())


@naming_near_misses
def find_trends(
    source: Any,
    *,
    time: Names | None = None,
    period: str | None = None,
    form: str | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    alpha: Share | None = "5%",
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """What changed, when, and in which rows.

    Args:
        source: A Dataset, or anything that `read` takes.
        time: When each row happened.
        period: One of: minute, hour, day, week, month, quarter, year.
        form: Only one of: shift, trend, spike, gap, season, onset.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        alpha: The chance of any false 'significant'. Default: 5%.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> price = [(9, 12)[year >= 2000] + year % 2 for year in range(1980, 2020)]
    >>> find_trends({"year": list(range(1980, 2020)), "price": price}).sentences()
    ['From 2000, price averages 12.5, up from 9.5.']
    """
    return calls.call("trends", **locals())


@naming_near_misses
def find_incidents(
    source: Any,
    *,
    form: str | None = None,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    alpha: Share | None = "5%",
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
    header: bool | None = False,
    no_header: bool | None = False,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    keep_case: bool | None = False,
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """New and rare messages, bursts and silences in a log, and who fails most.

    Args:
        source: A Dataset, or anything that `read` takes.
        form: Only one of: new, burst, silence, failures, rare.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        alpha: The chance of any false 'significant'. Default: 5%.
        time: When each row happened.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> lines = [f"2025-03-01 10:{n:02}:00 INFO saved order {n}" for n in range(60)]
    >>> lines[31:31] = [f"2025-03-01 10:30:{n:02} ERROR disk full" for n in range(20)]
    >>> [(one["form"], one["start"], one["line"]) for one in find_incidents(lines)]
    [('new', '2025-03-01T10:30:00', 32)]
    """
    return calls.call("incidents", **locals())


@naming_near_misses
def find_outliers(
    source: Any,
    *,
    method: str | None = "auto",
    by: Names | None = None,
    time: Names | None = None,
    also_by: Names | None = None,
    baseline: Any = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Odd rows, each with its reasons.

    Args:
        source: A Dataset, or anything that `read` takes.
        method: auto, statistical, distance, density, categorical or contextual. Default: auto.
        by: Judge each row against the others of its account.
        time: When each row happened, for bursts, sprees and odd hours.
        also_by: Judge each row again, with this column as its account.
        baseline: Score the rows against this older data.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many rows to list.
        all: Every row with its score, in the source's order or, with `top`, the strangest.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.
    """
    return calls.call("outliers", **locals())


@naming_near_misses
def compare(
    source: Any,
    *,
    baseline: Any = None,
    split: str | None = None,
    min_count: int | None = None,
    max_length: int | None = 3,
    target: Names | None = None,
    exclude: Names | None = None,
    value: str | None = None,
    known: FilePath | Findings | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    top: int | None = None,
    all: bool | None = False,
    rank_by: str | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    alpha: Share | None = "5%",
    holdout: Share | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """What differs between two sources, or two groups of one.

    Args:
        source: A Dataset, or anything that `read` takes.
        baseline: The older data, to compare with.
        split: Compare a column's two values, or the rows with a value or a range and the rest.
        min_count: The least rows of a combination, on both sides together.
        max_length: The most items in a combination. Default: 3.
        target: Only findings about this item, glob, column or comparison.
        exclude: No findings with this item, glob or column.
        value: Total this column over the rows behind each finding.
        known: Hide what an earlier run found.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        top: How many findings to list.
        all: Everything that meets the definition and the thresholds, unfiltered.
        rank_by: Rank by this measure, or by value.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        alpha: The chance of any false 'significant'. Default: 5%.
        holdout: Set this share of the rows or units aside, and test the findings on it.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> summer = [["milk", "melon"]] * 40 + [["milk"]] * 60
    >>> winter = [["milk", "melon"]] * 2 + [["milk"]] * 98
    >>> compare(winter, baseline=summer).sentences()
    ['melon is in 2% of baskets (2 of 100), down from 40% (40 of 100).']
    """
    return calls.call("compare", **locals())


@naming_near_misses
def check(
    source: Any,
    claim: str | FilePath | Findings | None = None,
    *,
    findings: FilePath | Findings | None = None,
    min_confidence: Share | None = None,
    value: str | None = None,
    cleared: FilePath | list[FilePath] | None = None,
    unit: str | None = None,
    no_unit: bool | None = False,
    target: Names | None = None,
    time: Names | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """A verdict on your own rule, or on saved findings.

    Args:
        source: A Dataset, or anything that `read` takes.
        claim: A rule such as "a=1 -> b=2", or findings.
        findings: Recount these findings, in place of a rule.
        min_confidence: How often a rule must hold, as 0.8 or 80%.
        value: Total this column over the rows behind each finding.
        cleared: Leave out what has a mark in this workbook's `cleared` columns.
        unit: Tests count the rows of each of its values as one case. Default: recognised.
        no_unit: Tests count every row as a case of its own.
        target: The outcome: a column, or the gap LATER-EARLIER between two dates.
        time: When each row happened.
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
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> baskets = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
    >>> [check(baskets, rule)[0]["verdict"] for rule in ["bread -> not tea", "tea -> butter"]]
    ['holds', 'fails']
    """
    return calls.call("check", **locals())


@naming_near_misses
def gate(
    source: Any,
    *,
    history: Any = None,
    time: Names | None = None,
    period: str | None = None,
    history_table: str | None = None,
    history_query: str | None = None,
    save_history: FilePath | None = None,
    accept: bool | None = False,
    require: Names | None = None,
    findings: FilePath | Findings | None = None,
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
    threads: int | None = None,
    seed: int | None = 0,
    max_results: int | None = 10_000_000,
) -> Findings:
    """Pass or fail a new batch, by how it compares with earlier ones.

    Args:
        source: A Dataset, or anything that `read` takes.
        history: The earlier batches: files, a folder, one table with a time, or a saved history.
        time: When each row happened.
        period: What a batch covers. Default: recognised.
        history_table: The history's `table`, if that is another.
        history_query: The history's `query`, if that is another.
        save_history: Save what was learnt as .json, with this batch in it if it passes.
        accept: Put the batch in the saved history even if it fails.
        require: A rule that no row may break.
        findings: Findings that must still hold.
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
        threads: How many to use. Default: one for each core.
        seed: For `holdout` and for sampling. Default: 0.
        max_results: Stop with a message past this many. Default: 10,000,000.

    >>> import polars as pl
    >>> days = [pl.DataFrame({"amount": range(day, day + 5000, 50)}) for day in range(10)]
    >>> found = gate(days[9] * 100, history=days[:9])
    >>> found.passed, found.sentences()
    (False, ['The typical size of amount is 237,000, against a usual 2,370.'])
    """
    return calls.call("gate", **locals())
