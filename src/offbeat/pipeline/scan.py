"""`scan`: run every kind, and tell the findings that are most worth it, each fact once."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.logs import LOG_COLUMNS
from offbeat.engine.goals import Kernel
from offbeat.engine.minable import Minable
from offbeat.errors import LimitError
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.findings.views import joined, renumbered
from offbeat.kinds.base.declaration import Kind
from offbeat.kinds.base.listing import Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.narrowing import BUDGET, Affordable
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.selection import matching
from offbeat.kinds.registry import KINDS
from offbeat.options.option import Options
from offbeat.pipeline.background import with_background
from offbeat.pipeline.choosing import Offer, chosen
from offbeat.pipeline.clearing import without_cleared
from offbeat.pipeline.find import check_options, concluded, find, mined
from offbeat.pipeline.known import notes_on_known
from offbeat.stats.significance import ALPHA
from offbeat.text.messages import Detail, Message, per_interface
from offbeat.text.wording import counted, quoted, some

_SPARE = 37  # folded findings of a kind to choose among, beyond those that may be listed
_NAMING = ("target", "exclude")
_OF_MESSAGES = set(LOG_COLUMNS) - {"time", "level"}
_BUDGET = BUDGET / 4  # there are several kinds to wait for


def check_scan_options(options: Options) -> None:
    for kind in _kinds():
        check_options(kind.miner(), _options_of(kind, options))


def scan(data: Minable, options: Options, lines: Minable | None = None) -> Result:
    """With `lines`, a table is also taken as the baskets or sequences that they make."""
    views = [_searched(one) for one in _scopes(data, lines, options)]
    frames = iter(chosen([offer for view in views for offer in view.offers], options["top"]))
    first, *others = (_concluded(view, [next(frames) for _ in view.offers]) for view in views)
    return joined(first, _with_findings(others[0], views[1].scope.data)) if others else first


class _View(NamedTuple):
    """All that was found in one way of taking the data."""

    scope: Scope  # over the items of every kind
    mined: dict[str, tuple[Miner, Listing] | None]  # by kind; None where it passed a limit
    offers: list[Offer]


def _scopes(data: Minable, lines: Minable | None, options: Options) -> list[Scope]:
    """Give each view the words that name its own items. One with no target is left out."""
    if lines is None:
        return [_scope_of(data, options)]

    def names(view: Minable, word: str) -> bool:
        return bool(matching(word, view.items).any())

    def is_own(view: Minable, word: str) -> bool:
        """The table takes what neither has, and says what is wrong with it."""
        return names(view, word) or (view is data and not names(lines, word))

    scopes = []
    for view in (data, lines):
        own = {key: [w for w in options[key] or () if is_own(view, w)] for key in _NAMING}
        if own["target"] or not options["target"]:
            scopes.append(_scope_of(view, {**options, **own}))
    return scopes[:1] if set(lines.mined) & scopes[0].left_out else scopes


def _scope_of(data: Minable, options: Options) -> Scope:
    """That a message decides its source is no news, so patterns keep to a log's further columns."""
    if data.layout != "log" or options["target"] or options["by"]:
        return Scope.of(data, options)
    scope = Scope.of(data, untested := {**options, "no_unit": True})
    options = options if _has_further_columns(scope) else untested
    aside = tuple(n for n in data.source_columns if n in _OF_MESSAGES and n not in scope.excluded)
    wider = Scope.of(data, {**options, "exclude": [*(options["exclude"] or ()), *aside]})
    return replace(wider, aside=aside)


def _has_further_columns(log: Scope) -> bool:
    return bool(set(log.data.mined).difference(LOG_COLUMNS, log.excluded))


def _searched(plain: Scope) -> _View:
    # A range of account numbers says nothing at all.
    is_account = plain.data.items.of_columns(plain.accounts)
    scope = plain.without(is_account & ~(plain.targets & plain.is_aimed))
    scope, data = replace(scope, in_scan=True), scope.data
    has = {None: True, "table": data.sort.has_cells, "sequences": data.alphabet}
    if scope.aside and not _has_further_columns(scope):
        has = {}
    scope = with_background(scope) if has else scope
    has["log"] = data.layout == "log"
    found = dict(_mined([kind for kind in _kinds() if has.get(kind.prefers)], scope))
    scope, offers = _over_the_same_items(scope, [one for one in found.values() if one])
    return _View(scope, found, offers)


def _concluded(view: _View, frames: list[pl.DataFrame]) -> Result:
    scope, sections, listed = view.scope, [], iter(frames)
    for name, found in view.mined.items():
        if found is None:
            sections.append(_stopped(KINDS[name], scope))
            continue
        miner, listing = (
            found[0],
            without_cleared(found[0].finding, replace(found[1], frame=next(listed))),
        )
        own = replace(miner.scope, whole=scope.data)
        sections.append(concluded(miner, own, listing, listing.found.scan_notes))
    place = next((i for i, one in enumerate(sections) if isinstance(one.description, Pattern)), 0)
    notes = (*sections[place].notes, *scope.notes, *notes_on_known(scope))  # about all the patterns
    sections[place] = replace(sections[place], notes=notes)
    parameters = {
        **scope.parameters,
        **{name: scope.options[name] for name in ("top", "by", "time", "also_by")},
    }
    del parameters["all"]
    return Result.of("scan", scope.data, sections, parameters, scope.left_out)


def _with_findings(found: Result, lines: Minable) -> Result:
    """Keep the sections of a second view that have any, and say what that view is."""
    sections = [one for one in found.sections if one.frame.height or one.was_stopped]
    cleared = [one for one in found.sections if one.parameters.get("cleared_findings")]
    first, *rest = dict.fromkeys([*sections, *cleared]) or found.sections[:1]
    what = f"{counted(lines.n_rows, lines.sort.noun)} of {quoted(found.data['item'])}"
    note = f"The lines were also taken as {what}, one for each {some(lines.keys)}."
    said = note if sections else Detail(note)
    rest = [replace(one, notes=one.notes if one.was_stopped else ()) for one in rest]
    return replace(found, sections=(replace(first, notes=(said,)), *rest))


def kernels_of_scan() -> list[Kernel]:
    return [kernel for kind in _kinds() for kernel in kind.miner().kernels]


def _kinds() -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.in_scan]


def _options_of(kind: Kind, options: Options) -> Options:
    return kind.checked({one.keyword: options.get(one.keyword) for one in kind.options})


def _mined(kinds: list[Kind], scope: Scope) -> Iterator[tuple[str, tuple[Miner, Listing] | None]]:
    """Give each kind's best findings, unless even its narrowest search passes a limit."""
    affordable = Affordable(scope, _BUDGET)
    n_tested = sum(any(one.keyword == "alpha" for one in kind.options) for kind in kinds)
    top = min((scope.top or 3) + _SPARE, scope.run.max_results)
    shared = {**scope.options, "top": top, "alpha": Fraction(str(ALPHA)) / max(n_tested, 1)}

    def attempted(kind: Kind) -> tuple[Miner, Listing] | None:
        for narrowed in kind.miner().scan_attempts(affordable):
            options = _options_of(kind, {**shared, **narrowed})
            run = replace(scope.run, max_results=options["max_results"])
            try:
                return mined(kind, replace(scope, options=options, top=top, run=run))
            except LimitError:
                continue
            except MemoryError:
                break
        return None

    return ((kind.name, attempted(kind)) for kind in kinds)


def _over_the_same_items(
    scope: Scope, found: list[tuple[Miner, Listing]]
) -> tuple[Scope, list[Offer]]:
    """Each kind may have added items of its own, such as fitted ranges. Number them as one."""
    n, added = len(scope.data.items), []
    for miner, listing in found:
        lists = Section(miner.finding, listing.frame).item_lists()
        ids = np.unique(np.concatenate([np.empty(0, int), *(one.values for one in lists)]))
        added.append(ids[ids >= n])
    items = [[one.data.items[i] for i in ids] for (one, _), ids in zip(found, added, strict=True)]
    of_patterns = compress(items, (isinstance(miner.finding, Pattern) for miner, _ in found))
    scope, _ = scope.extended([*chain(*of_patterns)])
    scope, new_ids = scope.extended([*chain(*items)], counted=False)
    offers, own_ids = [], np.split(new_ids, np.cumsum([len(ids) for ids in added]))
    for (miner, listing), old, new in zip(found, added, own_ids, strict=False):
        new_id, features = np.arange(len(miner.data.items)), miner.features(listing.frame)
        new_id[old] = new
        offers.append(
            Offer(
                miner.finding,
                renumbered(miner.finding, listing.frame, new_id),
                scope,
                features,
                miner.footprints(listing.frame),
            )
        )
    return scope, offers


def _stopped(kind: Kind, scope: Scope) -> Section:
    """Stand in for a kind that passed a limit, so that the other kinds are still told."""
    no_rows = scope.data.split(0, 0)[1]  # on which a miner gives just its fields
    [section] = find(kind, Scope.of(no_rows, kind.checked({}))).sections
    template = (
        "The search for {what} would pass the limit on results or on memory. "
        "`{own}` has options that narrow it."
    )
    own = per_interface(command=f"offbeat {kind.name}", python=kind.function)
    note = Message(template, what=section.description.title.lower(), own=own)
    return replace(section, parameters={"stopped": True}, notes=(note,))
