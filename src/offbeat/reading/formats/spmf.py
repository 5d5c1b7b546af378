"""The text formats of the SPMF library: numbered items, perhaps with names or utilities."""

import re
from dataclasses import replace

import polars as pl

from offbeat.errors import InputError
from offbeat.reading.records import ItemLists, flatten
from offbeat.text.messages import Detail, Text
from offbeat.text.wording import quoted

# Its own marks: a line of metadata, utilities after a colon, or the -2 that ends a sequence.
_START = re.compile(
    r"([#%].*\n|\n)*(@CONVERTED_FROM|@ITEM=\d+="
    r"|((\d+ )*\d+ ?:-?[\d.]+:-?[\d. -]+\n)*(\d+ )+\d+ ?:-?[\d.]+:-?[\d.]+( -?[\d.]+)+ *\n"
    r"|(\d+ (-1 )?)+-2 *\n)"
)
_NAME = re.compile(r"^@ITEM=(\d+)=(.*)", re.MULTILINE)


def is_spmf(start: str) -> bool:
    return _START.match(start) is not None


def read_spmf(text: str) -> ItemLists:
    lines = pl.read_lines(b"\n" + text.encode()).to_series()
    lines = lines.filter(lines.str.contains(r"^\s*[^\s#%@]"))
    # Utilities follow a colon, and negative numbers only end an itemset or a sequence.
    lists = lines.str.replace_all(r":.*|-[12]\b", "").str.extract_all(r"\S+")
    has_utilities = lines.str.contains(":", literal=True).any()
    notes: tuple[Text, ...] = ("Left out the utilities after each colon.",) if has_utilities else ()
    baskets = ItemLists(lists, (Detail("Read as SPMF's format."), *notes))
    if not (names := dict(_NAME.findall(text))):
        return baskets
    numbers = flatten(lists)[1]
    for number in numbers.filter(~numbers.is_in(list(names)))[:1]:
        raise InputError(f"Item {quoted(number)} has no @ITEM line, though others have.")
    return replace(baskets, lists=lists.list.eval(pl.element().replace(names)))
