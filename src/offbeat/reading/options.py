"""The reading options: their names, their forms and their checks."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, Literal, Self, cast, get_args

from offbeat.data.schema import LINE_ROLES, Schema
from offbeat.data.sorts import Layout
from offbeat.errors import OptionError, suggest
from offbeat.options.values import Names, whole_number, whole_text
from offbeat.reading.stated import Stated
from offbeat.reading.text import tidy
from offbeat.text.messages import Message, Text, flag, joined

DateOrder = Literal["dmy", "mdy", "ymd"]
MAX_BINS = 1000  # far more than anyone reads; it stops a slip from making an item of every value
# Names for the separators that are awkward to type in a shell.
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
# For a command that needs rows. Unlike the user's own `--layout table`, it lets a log be one.
AS_TABLE = {"layout": "table", "prefers": "log"}
_NO_DATABASE = (
    "is for a database, and this source is not read as one. That takes an SQLite or DuckDB file "
    "that is neither packed nor piped, or a postgresql:// address, and no Spark."
)


@dataclass(frozen=True)
class Settings:
    """Checked options, each in one form. Column names are not yet matched to a file."""

    layout: Layout | None = None
    basket: tuple[str, ...] = ()
    item: str | None = None
    quantity: str | None = None
    label: str | None = None
    order: str | None = None
    session: str | None = None
    weight: str | None = None
    multi: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    cuts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    bins: int | None = None
    missing: tuple[str, ...] = ()
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    keep_case: bool = False
    show: tuple[str, ...] = ()
    schema: Stated | None = None
    personal: tuple[str, ...] = ()
    # Given to `read`, these four name roles for every later run.
    time: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    value: str | None = None
    unit: str | None = None
    # Not the user's: the command's own layout, which it gets unless an option says otherwise.
    prefers: Layout | None = None
    # Nor this: when lines that may make baskets are a table. "rich" ones have other columns too.
    as_table: Literal["in doubt", "rich"] | None = None
    is_named: bool | None = None  # nor this: a baseline has shown whether lines start with a name
    types: Mapping[str, Any] = field(default_factory=dict)  # nor these, which a history has settled
    templates: tuple[str, ...] = ()  # nor these, of a log's baseline

    @property
    def is_log(self) -> bool:
        """Whether the user said that each line is a message."""
        return (self.layout or self.prefers) == "log" or self.session is not None

    @property
    def in_lines(self) -> bool:
        """Whether the user said that each line is a list of items or events."""
        return self.layout in ("baskets", "sequences") and not (self.basket or self.order)

    @property
    def names_columns(self) -> bool:
        """Whether an option is about a column, which only a table's reading has."""
        roles = self.basket or self.item or self.order or self.weight or self.multi
        return bool(roles or self.columns or self.cuts or self.categorical)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        given = given_options(options)
        if given.get("header") and given.get("no_header"):
            raise OptionError(Message("Give {--header} or {--no-header}, not both."))
        for key in given.keys() & {"table", "query"}:  # a database would have taken it
            raise _refusal(key, _NO_DATABASE)
        if "bins" in given and whole_number(flag("bins"), given["bins"], 2) > MAX_BINS:
            raise _refusal("bins", f"can be at most {MAX_BINS:,}, not {given['bins']:,}.")
        lists: tuple[str, ...] = (
            "basket",
            "columns",
            "ignore",
            "categorical",
            "multi",
            "missing",
            "show",
        )
        lists += ("personal", "time", "target")
        words = (
            "item",
            "quantity",
            "label",
            "order",
            "session",
            "weight",
            "sheet",
            "value",
            "unit",
        )
        if isinstance(by_column := given.get("missing"), Mapping):
            texts = ((name, _texts("missing", own)) for name, own in by_column.items())
            given["missing"] = [f"{name}={text}" for name, own in texts for text in own]
        fields: dict[str, Any] = {key: _texts(key, given[key]) for key in lists if key in given}
        fields |= {key: _text(key, given[key]) for key in words if key in given}
        fields["missing"] = tuple(tidy(text) for text in fields.get("missing", ()))
        settings = cls(
            layout=_choice("layout", given.get("layout"), get_args(Layout)),
            decimal=_choice("decimal", given.get("decimal"), (".", ",")),
            date_order=_choice("date_order", given.get("date_order"), get_args(DateOrder)),
            keep_case=bool(given.get("keep_case")),
            prefers=given.get("prefers"),
            cuts=_cuts(given.get("cuts", {})),
            bins=int(given["bins"]) if "bins" in given else None,
            separator=_separator(given.get("separator")),
            encoding=_encoding(given.get("encoding")),
            header=True if given.get("header") else False if given.get("no_header") else None,
            schema=Stated.of(given["schema"]) if "schema" in given else None,
            as_table=given.get("as_table"),
            **fields,
        )
        return settings._with_stated_layout()

    @property
    def names_a_layout(self) -> bool:
        return any((self.layout, self.basket, self.item, self.quantity, self.label, self.order))

    def _with_stated_layout(self) -> Self:
        """A schema's layout stands for the recognised one, so options and commands come first."""
        schema = self.schema.schema if self.schema else Schema()
        of_lines = "sequences" if schema["order"] else "long"
        layout = cast(
            Layout | None,
            schema.layout or (of_lines if schema["basket"] and schema["item"] else None),
        )
        is_chosen = self.layout or self.basket or self.item or self.prefers == "table"
        if not layout or is_chosen or (self.prefers and layout == "baskets"):
            return self
        is_long = layout == "long" or (layout == "sequences" and schema["basket"])
        if not (is_long or self.names_a_layout):
            return replace(self, layout=layout)
        own: dict[str, Any] = {
            role: getattr(self, role) or next(iter(schema[role]), None) for role in LINE_ROLES[1:]
        }
        others = schema.types.keys() - {*schema["basket"], *own.values()}
        if others and self.as_table == "rich" and not self.names_a_layout:
            return replace(self, layout="table")
        return replace(self, layout=layout if is_long else None, basket=schema["basket"], **own)

    def for_columns(self, names: Sequence[str]) -> Self:
        """Match the names that are not needed until later, so that a slip in one fails now."""
        own: dict[str, Any] = {
            key: tuple(find_columns(flag(key), getattr(self, key), names))
            for key in ("show", "personal", "time")
        }
        return replace(self, schema=self.schema and self.schema.fitted(names), **own)

    def missing_by_column(self, names: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """Give each column's placeholders: those for all columns, and any `COLUMN=TEXT` of its."""
        everywhere: list[str] = []
        own: dict[str, list[str]] = {}
        for text in self.missing:
            cuts = [(text[:at], text[at + 1 :]) for at, one in enumerate(text) if one == "="]
            # A slip in a column's name must not leave its placeholder to be mined.
            near = (
                cut
                for cut in cuts
                if get_close_matches(cut[0].casefold(), map(str.casefold, names), 1, 0.8)
            )
            if found := next((cut for cut in cuts if tidy(cut[0]) in names), None) or next(
                near, None
            ):
                name = find_column(flag("missing"), found[0], names)
                own.setdefault(name, []).append(tidy(found[1]))
            else:
                everywhere.append(text)
        return {name: (*everywhere, *own.get(name, ())) for name in names}

    def as_json(self) -> dict[str, Any]:
        """The options that were given, in a form that `read` takes again."""
        hidden = ("prefers", "is_named", "as_table", "types", "templates")
        given = {key: value for key, value in vars(self).items() if value and key not in hidden}
        if self.schema:
            given["schema"] = self.schema.schema.as_json()
        if self.cuts:
            given["cuts"] = {column: list(edges) for column, edges in self.cuts.items()}
        if self.header is False:
            given["no_header"] = True
        return {key: list(v) if isinstance(v, tuple) else v for key, v in given.items()}


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the options that say nothing."""
    return {
        key: value
        for key, value in options.items()
        if value is not None
        and value is not False
        and not (isinstance(value, list | tuple | dict) and not value)
    }


def find_columns(option: Text, wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """Match an option's names to columns. A text is one name, or several with commas between."""
    found, folded = [], {name.casefold() for name in names if "," in name}
    longest = max((name.count(",") + 1 for name in folded), default=1)
    for text in wanted:
        pieces = text.split(",")
        while pieces:  # a name may hold commas too, so the longest one is taken
            ends = range(min(len(pieces), longest), 1, -1)
            size = next((n for n in ends if tidy(",".join(pieces[:n])).casefold() in folded), 1)
            word, pieces = ",".join(pieces[:size]), pieces[size:]
            found += [find_column(option, word, names)] if word.strip() else []
    return list(dict.fromkeys(found))


def columns_named(keyword: str, value: Names | None, columns: Sequence[str]) -> list[str]:
    """Find the columns that an option such as `by` names."""
    return find_columns(flag(keyword), given_names(keyword, value), columns)


def given_names(keyword: str, value: Names | None) -> list[str]:
    if value is None:
        return []
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        template = "{option} takes the names of columns, not {value!r}."
        raise OptionError(Message(template, option=flag(keyword), value=value))
    return [str(name) for name in names]


def find_column(option: Text, word: str, names: Sequence[str]) -> str:
    word = tidy(word)
    alike = [name for name in names if name.casefold() == word.casefold()]
    if word in names or len(alike) == 1:
        return word if word in names else alike[0]
    template = "{option}: there is no column {word!r}. {hint}"
    raise OptionError(Message(template, option=option, word=word, hint=suggest(word, names)))


def _refusal(option: str, predicate: str) -> OptionError:
    return OptionError(joined([flag(option), predicate]))


def _choice(option: str, value: Any, choices: tuple[str, ...]) -> Any:
    if value is not None and value not in choices:
        raise _refusal(option, f"takes one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def _text(option: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _refusal(option, f"takes text, not {value!r}.")
    return whole_text(flag(option), str(value))


def _texts(option: str, value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(_text(option, one) for one in (value if several else [value]))


def _cuts(value: Any) -> dict[str, tuple[str, ...]]:
    pairs = list(value.items()) if isinstance(value, Mapping) else []
    if not isinstance(value, Mapping):
        for text in _texts("cuts", value):
            column, equals, edges = text.rpartition("=")
            if not equals:
                raise _refusal("cuts", f"takes COLUMN=EDGE,EDGE, such as age=30,40, not {text!r}.")
            pairs.append((column, edges))
    cuts: dict[str, tuple[str, ...]] = {}
    for column, given in pairs:
        if isinstance(given, str):
            given = given.split(",")
        texts = [str(edge).strip() for edge in (given if isinstance(given, Iterable) else [given])]
        if not any(texts):
            raise _refusal("cuts", f"gives no edge for {column!r}.")
        cuts[str(column)] = (*cuts.get(str(column), ()), *filter(None, texts))
    return cuts


def _separator(value: Any) -> str | None:
    if value is None:
        return None
    separator = _SEPARATORS.get(_text("separator", value).lower(), str(value))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise _refusal("separator", f"takes one character, 'tab' or 'space', not {value!r}.")
    return separator


def _encoding(value: Any) -> str | None:
    if value is None:
        return None
    try:
        "a".encode(_text("encoding", value))
    except (LookupError, ValueError):
        template = "{--encoding}: {value!r} is unknown. Try utf-8 or cp1252."
        raise OptionError(Message(template, value=value)) from None
    return codecs.lookup(value).name
