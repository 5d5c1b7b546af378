"""Choose a source's layout, and make its recipe. One machine and Spark both decide here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from offbeat.data.letters import PROTEIN, usual_of
from offbeat.data.sorts import TABLES, Layout
from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.basket_column import find_list_column
from offbeat.reading.columns.lists import separator_of
from offbeat.reading.columns.plan import MisfitError, TablePlan, chosen_columns, plan_table
from offbeat.reading.columns.strings import are_aligned, are_bases, letters_of
from offbeat.reading.columns.tally import Tally
from offbeat.reading.layouts.baskets import BasketRecipe, padding_in, starts_with_names
from offbeat.reading.layouts.long import LongRecipe, Roles, item_separator
from offbeat.reading.layouts.onehot import OneHotRecipe, holds_quantities, is_onehot, names_the_rows
from offbeat.reading.layouts.recipes import ItemRecipe, TableRecipe
from offbeat.reading.layouts.roles import SAMPLE_LINES, find_roles, offer_of_baskets
from offbeat.reading.layouts.strings import StringRecipe
from offbeat.reading.options import Settings, find_column
from offbeat.reading.records import ITEMS, NAME, Cells, Declared, ItemLists, Log, Records, column_of
from offbeat.reading.text import as_text, each_column
from offbeat.reading.weights import offer_of_weight
from offbeat.reading.words import is_named
from offbeat.text.messages import Detail, Message, Text, flag, joined, per_interface
from offbeat.text.wording import quoted, some

Recipe = TableRecipe | ItemRecipe | StringRecipe

_ONLY_FOR: dict[str, tuple[Layout, ...]] = {  # the layouts in which each option has an effect
    "basket": ("long",),
    "item": ("long", "baskets"),
    "quantity": ("long",),
    "label": ("long",),
    "order": ("long",),
    "session": ("table", "long"),
    "weight": ("table", "onehot", "baskets"),
    "multi": ("table", "long"),
    "cuts": ("table",),
    "bins": ("table",),
    "categorical": ("table", "long"),
    "columns": ("table", "long", "onehot"),
    "ignore": ("table", "long", "onehot"),
}
_GLANCE = 1_000  # rows
_NO_COLUMNS = TablePlan({}, ())


@dataclass(eq=False)
class Survey:
    """The questions about whole columns on which the choice rests, answered from memory.

    An engine that cannot hold the source gives its first `records`, and overrides the answers.
    """

    records: Records
    _tallies: dict[str, Tally] = field(default_factory=dict)

    def tallies(self, names: Sequence[str]) -> list[Tally]:
        if new := [name for name in names if name not in self._tallies]:
            self._tallies |= zip(new, self._counted(new), strict=True)
        return [self._tallies[name] for name in names]

    def glance_at(self, name: str) -> None:
        """Save the tally of a column that gives no items, and whose type is known."""
        self._tallies[name] = Tally.of(self.records.frame.head(_GLANCE), name)

    def _counted(self, names: Sequence[str]) -> list[Tally]:
        frame = self.records.frame
        return each_column(partial(Tally.of, frame), names, frame.height)

    def plan(self, names: Sequence[str], settings: Settings, *, mined: bool) -> TablePlan:
        cells = self.records
        assert isinstance(cells, Cells)
        try:
            return plan_table(
                self.tallies(names),
                settings,
                declared=cells.declared,
                decimal=cells.decimal,
                mined=mined,
                every=cells.frame.columns,
            )
        except MisfitError as misfit:
            assert settings.schema is not None
            problem = f"{quoted(misfit.column)} cannot be a {misfit.kind}{self._place_of(misfit)}."
            raise settings.schema.error(misfit.column, problem, "types") from None

    def _place_of(self, misfit: MisfitError) -> str:
        cells, origins = as_text(column_of(self.records.frame, misfit.column)), self.records.origins
        for row in cells.is_in(as_text(misfit.cells).implode()).arg_true()[:1]:
            at = {} if origins is None else origins.row(row, named=True)
            where = f"line {at['line']:,}" if at.get("line") else f"record {row + 1:,}"
            return f", since {where} of {at.get('file') or 'the data'} has {quoted(cells[row])}"
        return ""

    def roles(self, settings: Settings) -> Roles | None:
        return find_roles(self.records.frame, settings)

    def lengths(self, name: str) -> pl.Series:
        return column_of(self.records.frame, name).str.len_bytes()

    def names_the_rows(self, name: str) -> bool:
        return names_the_rows(self.records.frame, name)

    def is_onehot(self, names: Sequence[str]) -> bool:
        return is_onehot(self.records.frame, names)


def choose_recipe(survey: Survey, settings: Settings) -> Recipe:
    """Try the layouts from the plainest sign to the faintest. What shows no sign is a table."""
    records = survey.records
    if isinstance(records, Log):
        return _as_log(survey, settings)
    if strings := _as_strings(survey, settings):
        return strings
    if settings.layout == "alignment":
        raise InputError(Message("{--layout=alignment} needs strings of letters, as FASTA has."))
    is_ordered = (settings.layout or settings.prefers) == "sequences"
    in_lines: Layout = "sequences" if is_ordered else "baskets"
    if isinstance(records, ItemLists):
        layout: Layout = "onehot" if records.onehot else in_lines
        check_options(layout, settings, in_lines=True)
        settings = replace(settings, keep_case=settings.keep_case or records.onehot, layout=layout)
        has_names = is_ordered and (
            starts_with_names(records.lists) if settings.is_named is None else settings.is_named
        )
        return BasketRecipe(
            _NO_COLUMNS, settings, ITEMS, layout, has_names, padding=padding_in(records.lists)
        )
    if not (names := records.frame.columns):
        raise InputError("The data has no columns.")
    roles_given = settings.basket, settings.item, settings.quantity, settings.label, settings.order
    if settings.prefers == "table" and not (settings.layout or any(roles_given)):
        return _as_table(survey, settings)
    listed = find_list_column(records.frame, settings)
    no_basket = Declared.CHOICES | (Declared.NOTHING if settings.in_lines else Declared.FIELD)
    if listed and (settings.item or not records.declared.get(listed, Declared.NOTHING) & no_basket):
        check_options(in_lines, settings, in_lines=True)
        plan = _typed_only(survey, [name for name in names if name != listed], settings)
        own = replace(settings, layout=in_lines, missing=settings.missing_by_column(names)[listed])
        cells = column_of(records.frame, listed).head(SAMPLE_LINES)
        separator = "," if cells.dtype.is_nested() else separator_of(as_text(cells))
        return BasketRecipe(plan, own, listed, in_lines, separator=separator)
    if settings.in_lines:
        if lists := [name for name, own in records.declared.items() if Declared.FIELD in own]:
            template = "Give {--item} to say which field names the items: {lists}."
            raise InputError(Message(template, lists=some(lists)))
        return BasketRecipe(_NO_COLUMNS, settings, None, in_lines)
    may_be_long = any(roles_given) or not (settings.weight or settings.multi)
    if (
        settings.layout in (None, "long", "sequences")
        and may_be_long
        and (roles := _long_roles(survey, settings))
    ):
        settings = replace(settings, layout="sequences") if roles.order else settings
        check_options("long", settings)
        plan = survey.plan(names, settings, mined=False)
        [items] = survey.tallies([roles.item])
        return LongRecipe(plan, settings, roles, separator=item_separator(items, plan, settings))
    if settings.layout != "table" and (matrix := _as_onehot(survey, settings)):
        return matrix
    return _as_table(survey, settings)


def _as_log(survey: Survey, settings: Settings) -> Recipe:
    """With a session, a log is sequences, unless the command or the user wants its table."""
    names = survey.records.frame.columns
    if not (settings.categorical or settings.schema):
        survey.glance_at("text")
    wants_table = settings.layout == "table" or settings.prefers in TABLES or settings.as_table
    if settings.layout == "sequences" or (settings.session and not wants_table):
        if not settings.session:
            raise OptionError(Message("To make sequences of a log's lines, give {--session}."))
        plan, roles = survey.plan(names, settings, mined=False), Roles(("session",), "template")
        return LongRecipe(plan, replace(settings, layout="sequences"), roles)
    check_options("log", settings)
    return TableRecipe(survey.plan(names, settings, mined=True), "log")


def _long_roles(survey: Survey, settings: Settings) -> Roles | None:
    """`scan` and `schema` never ask for a layout, and a scan takes most lines as a table first."""
    if not settings.as_table or settings.names_a_layout:
        return survey.roles(settings)
    with suppress(InputError):
        if not (roles := survey.roles(settings)) or settings.as_table == "in doubt":
            return roles
        names = chosen_columns(survey.records.frame.columns, settings)
        others = [name for name in names if name not in roles.columns]
        if len(others) < 2 and all(is_named(name, "label", "description") for name in others):
            return replace(roles, label=next(iter(others), None))
    return None


def _as_table(survey: Survey, settings: Settings) -> TableRecipe:
    frame = survey.records.frame
    plan = survey.plan(frame.columns, settings, mined=True)
    offers = [] if settings.weight else offer_of_weight(frame)
    offers += [] if settings.layout or settings.weight else offer_of_baskets(frame)
    return TableRecipe(replace(plan, notes=(*plan.notes, *offers)))


def check_options(layout: Layout, settings: Settings, *, in_lines: bool = False) -> None:
    """Refuse an option that would do nothing. Sequences are written as baskets or long data are."""
    written = {"sequences": "baskets" if in_lines else "long", "alignment": "table"}
    written["log"] = "table"
    for option, layouts in _ONLY_FOR.items():
        if getattr(settings, option) and written.get(layout, layout) not in layouts:
            needed = per_interface(
                command=flag("layout", " or ".join(layouts)),
                python=joined((flag("layout", one) for one in layouts), " or "),
            )
            template = "{option} needs {needed}, and this data's layout is {layout}."
            cause = Message(template, option=flag(option), needed=needed, layout=layout)
            cure = Message("{--missing} drops an item.") if option == "ignore" else ""
            raise OptionError(joined([cause, cure]))


def _as_strings(survey: Survey, settings: Settings) -> Recipe | None:
    """Read FASTA, or any strings of DNA that the user calls sequences or an alignment."""
    records, frame = survey.records, survey.records.frame
    layout = settings.layout
    if isinstance(records, ItemLists):
        is_lone = layout == "sequences" and (records.lists.list.len() == 1).all()
        if is_lone and are_bases(strings := records.lists.list.first()):
            return StringRecipe(_NO_COLUMNS, ITEMS, letters_of(strings))
        return None
    found = [name for name, own in records.declared.items() if Declared.LETTERS in own]
    names = (NAME,) if found and NAME in frame.columns else ()
    if not found and layout in ("sequences", "alignment") and not settings.basket:
        named = [find_column(flag("item"), settings.item, frame.columns)] if settings.item else []
        found = [name for name in named or frame.columns if are_bases(column_of(frame, name))]
    if not found or layout not in (None, "sequences", "alignment"):
        return None
    strings = column_of(frame, found[0])
    if letters_of(strings) == PROTEIN and strings.str.contains("^(?i)[ACGTUN]{50,}$").any():
        raise InputError("Some of the sequences are proteins, and others DNA. Give one sort.")
    lengths = survey.lengths(found[0])
    if layout == "alignment" and not usual_of(lengths):
        raise InputError("The sequences differ in length, so they are no alignment.")
    if layout == "alignment" or (
        layout is None and lengths.n_unique() == 1 and are_aligned(strings)
    ):
        check_options("alignment", settings)
        own = replace(settings, columns=(found[0],)) if names else settings
        return TableRecipe(survey.plan(frame.columns, own, mined=True), "alignment", names)
    check_options("sequences", settings, in_lines=True)
    others = [] if names else [name for name in frame.columns if name != found[0]]
    return StringRecipe(_typed_only(survey, others, settings), found[0], letters_of(strings), names)


def _as_onehot(survey: Survey, settings: Settings) -> OneHotRecipe | None:
    columns = survey.records.frame.columns
    names = chosen_columns(columns, settings)
    notes: list[Text] = []
    indexed = len(names) > 1 and names[0] == columns[0] and survey.names_the_rows(names[0])
    if indexed:
        notes.append(Detail(f"Left out as an identifier: {quoted(names.pop(0))}."))
    if settings.layout is None:
        if settings.cuts or settings.bins or settings.categorical or settings.multi:
            return None
        # --columns picks from a table too, and two yes/no columns of one are still a table.
        judged = columns[indexed:] if settings.columns else names
        if survey.is_onehot(judged):
            template = "Only a yes is an item. To mine each no as well, give {--layout=table}."
        elif holds_quantities(survey.records.frame, judged, columns[0] if indexed else None):
            template = "A quantity over 0 is an item. To mine the amounts, give {--layout=table}."
        else:
            return None
        notes.append(Message(template))
    plan = _typed_only(survey, sorted(set(columns) - set(names)), settings)
    return OneHotRecipe(plan, tuple(names), settings.missing_by_column(columns), tuple(notes))


def _typed_only(survey: Survey, names: Sequence[str], settings: Settings) -> TablePlan:
    """Type the columns that stand beside the items, for --value and the like."""
    if not names:
        return _NO_COLUMNS
    plan = survey.plan(names, replace(settings, columns=(), ignore=(), multi=()), mined=False)
    return replace(plan, columns=tuple(replace(one, chosen=False) for one in plan.columns))
