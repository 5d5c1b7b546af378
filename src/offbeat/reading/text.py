"""Cells as text, and when two texts are the same value."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Literal, TypeVar

import polars as pl

from offbeat.data.durations import PER_SECOND, duration_text
from offbeat.text.messages import Detail, Message, Tallied, Text
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted, quoted, with_options

T = TypeVar("T")

_INVISIBLE = "\0\u200b\u2060\ufeff\u00ad"  # null, zero-width marks and the soft hyphen
_DELETE_INVISIBLE = dict.fromkeys(map(ord, _INVISIBLE))
_FULL_WIDTH = "[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]"  # digits and Latin letters
_MANY = 10_000  # cells that show whether texts repeat enough to be tidied once each
UNTIDY = r"[^ -~]|^ | $|  "
_TALL = 50_000  # rows
_CODE = r"^\S*\d\S*$"  # one word with a digit in it


def tidy(text: str) -> str:
    """As `tidy_cells`, for one text."""
    if not text.isascii() or "\0" in text:
        form: Literal["NFC", "NFKC"] = "NFKC" if re.search(_FULL_WIDTH, text) else "NFC"
        text = unicodedata.normalize(form, text).translate(_DELETE_INVISIBLE)
    return " ".join(text.split())


def tidy_cells(cells: pl.Series) -> pl.Series:
    """Drop stray spaces and invisible marks, and give each letter one Unicode form."""
    if len(cells) > _MANY and cells.head(_MANY).n_unique() < _MANY / 3:
        return per_distinct(cells, _tidy_untidy)
    return _tidy_untidy(cells)


def _tidy_untidy(cells: pl.Series) -> pl.Series:
    untidy = cells.str.contains(UNTIDY).arg_true()
    if untidy.is_empty():
        return cells
    return cells.clone().scatter(untidy, _tidy_all(cells.gather(untidy)))


def _tidy_all(cells: pl.Series) -> pl.Series:
    wide = cells.str.contains(_FULL_WIDTH).fill_null(False)
    cells = cells.str.normalize("NFC")
    if wide.any():  # elsewhere NFKC would go too far, and turn m² into m2
        cells = cells.str.normalize("NFKC").zip_with(wide, cells)
    visible = cells.str.replace_all(f"[{_INVISIBLE}]", "")
    return visible.str.replace_all(r"[\s\x1c-\x1f]+", " ").str.strip_chars()


def as_text(cells: pl.Series) -> pl.Series:
    """Write cells of any type as a file would hold them."""
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.String).str.to_titlecase()
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
    if cells.dtype == pl.Datetime:
        return cells.cast(pl.String).str.replace(r"( 00:00:00)?\.0+$", "")
    if cells.dtype == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if isinstance(cells.dtype, pl.Duration):
        size = PER_SECOND["ns"] // PER_SECOND[cells.dtype.time_unit]
        return _written(cells.to_physical(), lambda count: duration_text(count * size))
    if cells.dtype == pl.Binary:
        return _written(cells, bytes_text)
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        texts = [None if cell is None else str(cell) for cell in _as_python(cells)]
        return pl.Series(cells.name, texts, pl.String)
    return cells.cast(pl.String)


def _as_python(cells: pl.Series) -> list[Any]:
    """Give nested cells with their times and bytes as text: Python's own times are coarser."""
    dtype = cells.dtype
    if isinstance(dtype, pl.BaseExtension):
        return _as_python(cells.ext.storage())
    if dtype.is_temporal() or dtype == pl.Binary:
        return as_text(cells).to_list()
    if not dtype.is_nested():
        return cells.to_list()
    whole: Iterable[Any]
    if dtype == pl.Struct:
        fields = {field.name: _as_python(field) for field in cells.struct.unnest()}
        whole = ({name: own[row] for name, own in fields.items()} for row in range(len(cells)))
    else:
        lists = cells.arr.to_list() if dtype == pl.Array else cells
        lists = lists if lists.dtype == pl.List else lists.map.entries()
        inner = iter(_as_python(lists.explode(empty_as_null=False, keep_nulls=False)))
        whole = (list(islice(inner, size)) for size in lists.list.len().fill_null(0))
    return [None if absent else cell for cell, absent in zip(whole, cells.is_null(), strict=True)]


def bytes_text(cell: bytes) -> str:
    """Write bytes as the text that they hold, or else in hexadecimal. No two get one spelling."""
    text = cell.decode(errors="surrogateescape")
    readable = text.isprintable() and tidy(text) == text and not text.startswith("0x")
    return text if readable else f"0x{cell.hex()}"


def _written(cells: pl.Series, write: Callable[[Any], str]) -> pl.Series:
    return per_distinct(cells, lambda distinct: pl.Series(map(write, distinct), dtype=pl.String))


def blank_out(cells: pl.Series, texts: tuple[str, ...]) -> pl.Series:
    blank = cells.is_in(texts)
    return cells.set(blank.fill_null(False), None) if blank.any() else cells


def per_distinct(cells: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert each distinct value once."""
    distinct = cells.unique().drop_nulls()
    converted = convert(distinct)
    if cells.dtype != pl.String:
        return cells.replace_strict(distinct, converted, default=None, return_dtype=converted.dtype)
    if converted.dtype == pl.String and converted.equals(distinct):
        return cells
    return converted.gather(places(cells, distinct)).alias(cells.name)


def each_column(work: Callable[[Any], T], columns: Iterable[Any], height: int) -> list[T]:
    """Polars gives one column one core, so those of a tall frame are done side by side."""
    if height < _TALL:
        return list(map(work, columns))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, columns))


def in_parallel(cells: pl.Series, convert: pl.Expr) -> pl.Series:
    """Apply an expression of `pl.first()` on every core. A Series' own methods use one."""
    return cells.to_frame().lazy().select(convert).collect(engine="streaming").to_series()


def places(cells: pl.Series, distinct: pl.Series) -> pl.Series:
    """Give each text's place in `distinct`, or null."""
    return cells.cast(pl.Enum(distinct), strict=False).to_physical()


def are_most(marks: pl.Series) -> bool:
    return 2 * marks.sum() > len(marks)


def words(name: str) -> list[str]:
    """Split a column's name: `InvoiceNo` and `invoice_no` both give `invoice`, `no`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+|#", spaced.lower())


def is_code(values: pl.Series) -> pl.Series:
    """Mark the single words that have a digit, or every value if most are such."""
    code = values.str.contains(_CODE)
    return code | (2 * code.sum() > len(values))


def merge_case(
    values: pl.Series, counts: pl.Series, where: str, shortest: int = 1
) -> tuple[dict[str, str], list[Text]]:
    """Map each rarer spelling of a word to the commonest. In codes, case may carry meaning."""
    lower = values.str.to_lowercase()
    if lower.n_unique() == len(values):
        return {}, []
    code = is_code(values) | (values.str.len_chars() < shortest)
    frame = pl.DataFrame({"value": values, "count": counts, "lower": lower, "code": code})
    frame = (
        frame.filter(lower.is_duplicated())
        .sort("count", "value", descending=True)
        .with_columns(usual=pl.col("value").first().over("lower"))
        .filter(pl.col("value") != pl.col("usual"))
    )
    merged = dict(frame.filter(~pl.col("code")).select("value", "usual").iter_rows())
    apart = frame.filter("code").select("value", "usual").rows()
    notes: list[Text] = []
    if merged:
        rare, usual = next(iter(merged.items()))
        example = quotation(f", such as {quoted(rare)} into {quoted(usual)}")
        what = f"{where}: merged {counted(len(merged), 'spelling')} by letter case{example}"
        heading = Message("Spellings merged by letter case ({--keep-case})")
        entry = f"{len(merged):,} in {where}"
        notes.append(Tallied(with_options(what, "keep_case"), heading, entry))
    if apart:
        example = quotation(f", such as {quoted(apart[0][0])} and {quoted(apart[0][1])}")
        notes.append(
            Detail(
                f"{where}: kept apart {counted(len(apart), 'pair')} of codes that differ only in "
                f"letter case{example}."
            )
        )
    return merged, notes
