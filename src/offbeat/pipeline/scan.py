"""`scan`: run every kind, and tell the findings that are most worth it, each fact once."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from offbeat.engine.goals import Kernel
from offbeat.errors import LimitError
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.declaration import Kind
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.narrowing import BUDGET, Affordable
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.registry import KINDS
from offbeat.options.option import Options
from offbeat.pipeline.background import with_background
from offbeat.pipeline.choosing import Offer, chosen
from offbeat.pipeline.find import check_options, concluded, find, mined
from offbeat.pipeline.known import notes_on_known, renumbered
from offbeat.pipeline.ranking import worth
from offbeat.stats.significance import ALPHA
from offbeat.text.messages import Message, per_interface

_SPARE = 37  # folded findings of a kind to choose among, beyond those that may be listed
_BUDGET = BUDGET / 4  # there are several kinds to wait for


def check_scan_options(options: Options) -> None:
    for kind in _kinds():
        check_options(kind.miner(), _options_of(kind, options))


def scan(plain: Scope) -> Result:
    columns = plain.data.items.frame["column"]
    # A range of account numbers says nothing at all.
    is_account = columns.is_in(plain.accounts).fill_null(False).to_numpy()
    scope = plain.without(is_account & ~(plain.targets & plain.is_aimed))
    scope = with_background(replace(scope, in_scan=True))
    kinds = [kind for kind in _kinds() if kind.miner().suits(scope.data)]
    miners, frames = {}, {}
    for kind, miner, frame in _mined(kinds, scope):
        miners[kind.name], frames[kind.name] = miner, frame
    scope, offers = _over_the_same_items(scope, miners, frames)
    sections = {kind.name: _stopped(kind, scope) for kind in kinds if kind.name not in miners}
    for (name, miner), frame in zip(miners.items(), chosen(offers, scope), strict=True):
        miner.scope = replace(miner.scope, whole=scope.data)
        sections[name] = concluded(miner, frame, miner.scan_notes)
    in_order = [sections[name] for name in KINDS if name in sections]
    place = next(i for i, one in enumerate(in_order) if isinstance(one.description, Pattern))
    notes = (*in_order[place].notes, *scope.notes, *notes_on_known(plain))  # about all the patterns
    in_order[place] = replace(in_order[place], notes=notes)
    parameters = {
        **scope.parameters,
        **{name: scope.options[name] for name in ("top", "by", "time", "also_by")},
    }
    del parameters["all"]
    return Result.of("scan", scope.data, in_order, parameters, scope.excluded)


def kernels_of_scan() -> list[Kernel]:
    return [kernel for kind in _kinds() for kernel in kind.miner().kernels]


def _kinds() -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.miner().is_in_scan]


def _options_of(kind: Kind, options: Options) -> Options:
    return kind.checked({one.keyword: options.get(one.keyword) for one in kind.options})


def _mined(kinds: list[Kind], scope: Scope) -> Iterator[tuple[Kind, Miner, pl.DataFrame]]:
    """Give each kind's best findings, unless even its narrowest search passes a limit."""
    affordable = Affordable(scope, _BUDGET)
    n_tested = sum(any(one.keyword == "alpha" for one in kind.options) for kind in kinds)
    top = min((scope.top or 3) + _SPARE, scope.run.max_results)
    shared = {**scope.options, "top": top, "alpha": Fraction(str(ALPHA)) / max(n_tested, 1)}
    for kind in kinds:
        for narrowed in kind.miner().scan_attempts(affordable):
            options = _options_of(kind, {**shared, **narrowed})
            run = replace(scope.run, max_results=options["max_results"])
            try:
                miner, listing = mined(
                    kind.miner(), replace(scope, options=options, top=top, run=run)
                )
            except LimitError:
                continue
            except MemoryError:
                break
            yield kind, miner, listing.frame
            break


def _over_the_same_items(
    scope: Scope, miners: dict[str, Miner], frames: dict[str, pl.DataFrame]
) -> tuple[Scope, list[Offer]]:
    """Each kind may have added items of its own, such as fitted ranges. Number them as one."""
    n = len(scope.data.items)
    added = {}
    for name, miner in miners.items():
        lists = Section(miner.finding, frames[name]).item_lists()
        ids = np.unique(np.concatenate([np.empty(0, int), *(one.values for one in lists)]))
        added[name] = ids[ids >= n]
    scope, new_ids = scope.extended(
        [miners[k].data.items[i] for k, ids in added.items() for i in ids]
    )
    offers = []
    for (name, miner), own in zip(
        miners.items(), np.split(new_ids, np.cumsum([len(i) for i in added.values()])), strict=False
    ):
        frame = frames[name].with_columns(_interest=worth(miner, frames[name]))
        if isinstance(miner.finding, Recountable):
            new_id = np.arange(len(miner.data.items))
            new_id[added[name]] = own
            frame = renumbered(miner.finding, frame, new_id)
        offers.append(Offer(miner.finding, frame, miner.footprints(frames[name])))
    return scope, offers


def _stopped(kind: Kind, scope: Scope) -> Section:
    """Stand in for a kind that passed a limit, so that the other kinds are still told."""
    no_rows = scope.data.split(0, 0)[1]  # on which a miner gives just its fields
    [section] = find(kind.miner(), Scope.of(no_rows, kind.checked({}))).sections
    template = (
        "The search for {what} would pass the limit on results or on memory. "
        "`{own}` has options that narrow it."
    )
    own = per_interface(command=f"offbeat {kind.name}", python=kind.function)
    note = Message(template, what=section.description.title.lower(), own=own)
    return replace(section, parameters={"stopped": True}, notes=(note,))
