"""Clean tables and baskets."""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from offbeat.arrays import Ragged
from offbeat.dataset import Column, Dataset, Minable
from offbeat.errors import OptionError
from offbeat.items import Item, Items, date_part
from offbeat.reading.options import Settings, find_columns, given_options


def read(source: Any, **options: Any) -> Any:
    if isinstance(source, Minable):
        if given_options(options):
            raise OptionError("The data is already read, so reading options do not apply.")
        return source
    s, name = Settings.of(options), "data"
    if isinstance(source, str | Path):
        name, raw = Path(source).name, Path(source).read_bytes()
        raw = gzip.decompress(raw) if name.endswith(".gz") else raw
        head = raw[:20000].decode(errors="ignore").splitlines()[:-1]
        ragged = len({line.count(",") for line in head if '"' not in line}) > 1
        if s.layout == "baskets" or (s.layout is None and (ragged or b"," not in raw[:20000])):
            lines = pl.Series(raw.decode().splitlines()).str.strip_chars()
            source = lines.str.split("," if b"," in raw[:20000] else " ")
        else:
            source = pl.read_csv(raw, infer_schema=False, has_header=s.header is not False)
    elif isinstance(source, np.ndarray):
        source = pl.DataFrame(source)
    elif hasattr(source, "iloc"):
        source = pl.from_pandas(source)
    elif not isinstance(source, pl.DataFrame):
        source = pl.Series([[str(i) for i in b] for b in source], dtype=pl.List(pl.String))
    data = _baskets(source) if isinstance(source, pl.Series) else _table(source, s)
    note = f"Read {name} as {data.layout}: {len(data):,} rows, {len(data.items):,} items."
    return replace(data, name=name, notes=(note,), options=s.as_json())


def read_like(source: Any, baseline: Dataset, **options: Any) -> Dataset:
    data: Dataset = read(source, **{**baseline.options, "layout": baseline.layout, **options})
    items = [baseline.items[i] for i in np.flatnonzero(~baseline.items.is_unknown)]
    return replace(data.recode(items), columns=baseline.columns)


def _baskets(lists: pl.Series) -> Dataset:
    e = pl.element()
    lists = lists.list.eval(e.str.strip_chars()).list.eval(e.filter(e != ""))
    names = lists.explode(empty_as_null=False).unique().sort()
    ids = lists.cast(pl.List(pl.Enum(names))).to_physical().list.unique().list.sort()
    items = Items.from_frame(names.to_frame("name"))
    return Dataset(items, Ragged.from_series(ids), "baskets", lists.to_frame("items"))


def _table(source: pl.DataFrame, s: Settings) -> Dataset:
    names = source.columns
    chosen = set(find_columns("--columns", s.columns, names) or names)
    chosen -= set(find_columns("--ignore", s.ignore, names))
    categorical = find_columns("--categorical", s.categorical, names)
    items: list[Item] = []
    typed, columns, ids = [], [], []
    for cells in source:
        c = cells.name
        cells = cells.cast(pl.String).str.strip_chars().replace(["", "?", *s.missing], None)
        numbers = cells.cast(pl.Float64, strict=False)
        kind: Any = "category"
        if c not in categorical and numbers.null_count() == cells.null_count():
            kind, cells = "number", numbers
        elif c not in categorical and cells.str.contains(r"^\d{4}-\d\d-\d\d").all():
            kind, cells = "date", cells.str.to_datetime(time_unit="us")
        elif len(cells) > 50 and cells.n_unique() > len(cells) / 2:
            kind = "identifier"
        typed.append(cells)
        columns.append(Column(c, kind, c in chosen))
        if c not in chosen or kind == "identifier":
            continue
        part: Any = "weekday" if kind == "date" else None
        if part:
            cells = pl.select(date_part(pl.lit(cells), part)).to_series()
        values, first = cells.drop_nulls().unique().sort(), len(items)
        if kind == "number" and (c in s.cuts or len(values) > 10):
            shares = np.linspace(0, 1, (s.bins or 4) + 1)[1:-1]
            edges = np.quantile(cells.drop_nulls().to_numpy(), shares, method="lower")
            cuts = np.unique([float(e) for e in s.cuts[c]] if c in s.cuts else edges).tolist()
            for low, high in zip([None, *cuts], [*cuts, None], strict=True):
                left = "" if low is None else f"{low:g}<"
                name = f"{c}>{low:g}" if high is None else f"{left}{c}<={high:g}"
                items.append(Item(name, c, low=low, high=high, closed="right"))
            code = np.searchsorted(cuts, cells.to_numpy())
        else:
            for v in values:
                if kind == "number":
                    items.append(Item(f"{c}={v:g}", c, None, f"{v:g}", v, v, "both"))
                else:
                    items.append(Item(f"{c}.{part}={v}" if part else f"{c}={v}", c, part, v))
            code = (cells.rank("dense").fill_null(1) - 1).to_numpy()
        ids.append(np.where(cells.is_null().to_numpy(), len(items), code + first))
        if cells.null_count():
            items.append(Item(f"{c}=?", c, part, unknown=True))
    values = np.array(ids, np.int32).T.ravel()
    rows = Ragged.from_lengths(np.full(source.height, len(ids)), values)
    return Dataset(Items.of(items), rows, "table", source, pl.DataFrame(typed), tuple(columns))
