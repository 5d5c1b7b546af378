"""Find the columns whose values a file without rows must not hold."""

from collections.abc import Collection, Sequence

import polars as pl

from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.findings.result import Result
from offbeat.reading.columns.identity import identifies, is_ordinary, is_personal, may_identify
from offbeat.reading.records import column_of, flatten, same_column

# What a value is called in a column that plainly names people or accounts, and in one that may.
SURELY, PERHAPS = "account", "value"
_SAMPLE = 5_000  # rows: enough for values to repeat, and quick to fetch from a cluster
_FEWEST = 5  # values; fewer can match another column's by chance


def identifying_in(found: Result, *, thorough: bool = False) -> dict[str, str]:
    """Name the quoted columns that identify. Only if `thorough` is a cluster asked for rows."""
    dataset, items = found.dataset, found.items
    recorded = found.data.get("identifying")  # when these findings, or those checked, were saved
    if dataset is None and recorded is not None:
        return dict(recorded)
    names = [*items.frame["column"].drop_nulls().unique(maintain_order=True)]
    sample = pl.DataFrame()
    if found.context.sort.has_cells:
        blamed = [s.frame["column"] for s in found.sections if "column" in s.frame]
        blamed += [
            s.frame["columns"].explode(empty_as_null=False)
            for s in found.sections
            if "columns" in s.frame
        ]
        names += [*found.allowed.rows, *(n for c in blamed for n in c.drop_nulls().unique())]
        # Findings quote a few letters of a sequence, and never a whole one.
        strings = {one.name for one in dataset.columns if one.letters} if dataset else set()
        names = [name for name in names if name not in strings]
        if dataset is not None and (thorough or isinstance(dataset, LocalDataset)):
            sample = dataset.sample(_SAMPLE)
    # A column of lists is named in the plural.
    people = (n for n in basket_columns(found) if n and is_personal(n.removesuffix("s")))
    own = _identifying(names, items, sample, [*accounts_of(found), *people])
    return {**(recorded or {}), **own}


def accounts_of(found: Result) -> list[str]:
    named = (one.parameters.get(key) for one in found.sections for key in ("by", "also_by"))
    return [name for names in named for name in names or ()]


def basket_columns(found: Result) -> tuple[str | None, str | None]:
    """Name the columns that gave the items of baskets, and their labels."""
    if found.context.sort.mines_columns:
        return None, None
    options = found.data["options"]
    names = found.allowed.rows if found.dataset is None else found.dataset.mined
    item, label = found.data.get("item", options.get("item")), options.get("label")
    return item, label and (same_column(label, names) or label)


def _identifying(
    names: Sequence[str], items: Items, sample: pl.DataFrame, accounts: Collection[str]
) -> dict[str, str]:
    """Judge columns by their items and by a sample of typed rows, which may be empty."""
    categories = items.frame.filter(pl.col("closed").is_null(), pl.col("part").is_null())
    listed = dict(categories.group_by("column").agg(pl.col("value").drop_nulls()).iter_rows())
    found = dict.fromkeys(accounts, SURELY)
    values = {
        name: _labels(name, listed.get(name, []), sample) for name in {*names, *sample.columns}
    }
    for name, own in values.items():
        if own is None or name in found:
            continue
        is_list = sample.schema.get(name) == pl.List  # which is named in the plural
        if own.dtype == pl.String and identifies(name.removesuffix("s" * is_list), own):
            found[name] = SURELY
        elif may_identify(name, own):
            found[name] = PERHAPS
    people = [name for name in sample.columns if found.get(name) == SURELY]
    for name in sample.columns:
        is_open = found.get(name) != SURELY and values[name] is not None and not is_ordinary(name)
        if is_open and any(_is_one_to_one(sample, name, other) for other in people):
            found[name] = SURELY
    return {name: found[name] for name in dict.fromkeys([*accounts, *names]) if name in found}


def _labels(name: str, listed: list[str], sample: pl.DataFrame) -> pl.Series | None:
    """Give a column's distinct texts or whole numbers. Dates and fractions name nobody."""
    if name not in sample.columns:
        # Ranges, with no rows at hand, are judged by their name as any whole numbers would be.
        return pl.Series(listed, dtype=pl.String) if listed else pl.Series([2.0])
    cells = column_of(sample, name)
    cells = (flatten(cells)[1] if cells.dtype == pl.List else cells).drop_nulls().unique()
    if cells.dtype == pl.String:
        return pl.concat([cells, pl.Series(listed, dtype=pl.String)]).unique()
    whole = cells.dtype == pl.Float64 and (cells == cells.floor()).all()
    return cells.cast(pl.Int64, strict=False) if whole else None


def _is_one_to_one(sample: pl.DataFrame, name: str, other: str) -> bool:
    """Whether two columns group the rows alike, as a patient's name and number do."""
    pairs = pl.DataFrame({"a": column_of(sample, name), "b": column_of(sample, other)}).drop_nulls()
    groups = pairs.n_unique()
    return _FEWEST <= groups <= pairs.height / 2 and all(c.n_unique() == groups for c in pairs)
