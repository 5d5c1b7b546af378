"""Find the columns whose values a file without rows must not hold."""

import polars as pl

from offbeat.data.schema import Schema
from offbeat.findings.result import Result
from offbeat.reading.columns.identity import are_full_names, identifies, may_identify
from offbeat.reading.records import same_column
from offbeat.reading.words import is_ordinary

# What a value is called in a column that plainly names people or accounts, and in one that may.
SURELY, PERHAPS = "account", "value"


def identifying_in(found: Result) -> dict[str, str]:
    """Name the quoted columns that identify."""
    dataset = found.dataset
    recorded = found.data.get("identifying")  # when these findings, or those checked, were saved
    if dataset is None and recorded is not None:
        return dict(recorded)
    names = [
        *found.items.frame["column"].drop_nulls().unique(maintain_order=True),
        *filter(None, basket_columns(found)),
    ]
    if found.context.sort.has_cells:
        frames = [one.frame for one in found.sections]
        blamed = [frame["column"] for frame in frames if "column" in frame]
        blamed += [
            frame["columns"].explode(empty_as_null=False) for frame in frames if "columns" in frame
        ]
        names += [*found.allowed.rows, *(n for c in blamed for n in c.drop_nulls().unique())]
    names = list(dict.fromkeys(names))
    nouns: dict[str, str | None]
    if dataset is None:
        nouns = {name: _by_items(name, found) for name in names}
    else:
        schema = dataset.schema if names and dataset.columns else Schema()
        nouns = dict.fromkeys(schema["private"], PERHAPS)
        nouns |= dict.fromkeys(schema["personal"], SURELY)
        # A column of whole baskets is in no schema.
        nouns |= {name: _by_items(name, found) for name in names if name not in schema.types}
    own = {name: noun for name in names if (noun := nouns.get(name))}
    return {**(recorded or {}), **dict.fromkeys(accounts_of(found), SURELY)} | {
        name: noun for name, noun in own.items() if name not in accounts_of(found)
    }


def _by_items(name: str, found: Result) -> str | None:
    """Judge a column by its items, where there is no schema of it and no record."""
    own = found.items.frame.filter(
        pl.all_horizontal(pl.col("closed", "part").is_null()), column=name
    )
    values = own["value"].drop_nulls()
    if name in basket_columns(found):
        is_stated = name in found.data["options"].get("personal", ())
        if is_stated or identifies(name.removesuffix("s"), found.items.names):
            return SURELY
        return (
            PERHAPS
            if not is_ordinary(name.removesuffix("s")) and are_full_names(found.items.names)
            else None
        )
    if not found.context.sort.has_cells:
        return None
    if len(values) and identifies(name, values):
        return SURELY
    return PERHAPS if may_identify(name, values if len(values) else pl.Series([2])) else None


def accounts_of(found: Result) -> list[str]:
    named = (one.parameters.get(key) for one in found.sections for key in ("by", "also_by"))
    return [name for names in named for name in names or ()]


def basket_columns(found: Result) -> tuple[str | None, str | None]:
    """Name the columns that gave the items of baskets, and their labels."""
    if lines := found.data.get("lines"):
        return lines["item"], lines.get("label") or found.data.get("label")
    if found.context.sort.mines_columns:
        return None, None
    options = found.data["options"]
    names = found.allowed.rows if found.dataset is None else found.dataset.mined
    item, label = found.data.get("item", options.get("item")), options.get("label")
    label = label or found.data.get("label")
    return item, label and (same_column(label, names) or label)
