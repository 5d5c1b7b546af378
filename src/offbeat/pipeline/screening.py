"""Narrow a wide table to the columns that are most related, before patterns are sought in it.

Pairs of items show the columns that go together. An exception's third column may show in no pair,
so rules X → Y are also tried against every item, in the rows that break them. Not even X need show
in a pair: its exceptions can cancel its effect.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.hashing import hash_lists
from offbeat.engine.minable import Part
from offbeat.engine.running import Run
from offbeat.kinds.base.features import is_outcome
from offbeat.kinds.base.scope import Scope
from offbeat.text.messages import Message

WIDEST, KEPT = 64, 40  # columns: a search of three conditions among more takes over a few seconds
_CELLS, _FEWEST_ROWS = 2e7, 500  # of the sample, as rows times items
_RULE_WORK = 1e10  # rules times those cells, which takes about half a second
_MOST_RULES = 8_000
_BLOCK = 2_000_000  # scores at a time, which bounds memory
_FEWEST = 3  # rows of an item; fewer show nothing
_USUAL = 0.6  # the confidence of a rule that is tried, with room below the default for luck
_SAME = 0.95  # the share of their rows that two items share where one only restates the other


def screened(scope: Scope) -> Scope:
    items = scope.data.items
    # The parts of a date count as one column, and the positions of a string as one each.
    position = pl.when(pl.col("part").str.starts_with("position")).then("part")
    keys = items.frame.select(pl.struct("column", position).rank("dense")).to_series().to_numpy()
    n_columns = len(np.unique(keys[scope.allowed]))
    if n_columns <= WIDEST:
        return scope
    focus = scope.targets.copy()
    if scope.sides:
        focus = np.isin(np.arange(len(items)), scope.sides)
    ids = np.flatnonzero((scope.allowed | focus) & (scope.data.item_counts >= _FEWEST))
    held, known = _sample(scope, ids)
    pairs, rules = _pairs(held, known, keys[ids], focus[ids], is_outcome(scope)[ids])
    triples = _triples(held, known, keys[ids], rules)
    asked = np.unique(keys[focus])
    kept = set(asked.tolist() if len(asked) <= KEPT / 2 else ())
    for places in chain.from_iterable(zip_longest(triples, pairs, fillvalue=ids[:0])):
        if len(kept) < KEPT:
            kept.update(keys[ids[places]].tolist())
    is_aside = scope.allowed & ~np.isin(keys, list(kept))
    template = (
        "The data is wide, so patterns were sought among the {kept} most related of its {n:,} "
        "columns. Choose your own with {--columns}, or aim at one with {--target}."
    )
    n_kept = len(np.unique(keys[scope.allowed & ~is_aside]))
    note = Message(template, kept=n_kept, n=n_columns)
    aside = scope.without(is_aside, [note])
    return replace(aside, screening=scope.allowed.sum() / max(aside.allowed.sum(), 1))


def _sample(scope: Scope, ids: Ints) -> tuple[Floats, Floats]:
    """Give matrices of rows by items: whether the row holds the item, and its column is known."""
    data = scope.data
    share = max(_CELLS / max(len(ids), 1), _FEWEST_ROWS) / max(data.n_rows, 1)
    parts = data.merged(partial(_drawn, share), scope.run)
    marks = np.zeros((sum(map(len, parts)), len(data.items) + 1), bool)
    for start, rows in zip(np.cumsum([0, *map(len, parts)]), parts, strict=False):
        marks[start + rows.owners, rows.values] = True
    return marks[:, ids].astype(np.float32), (~marks[:, data.items.unknown_item[ids]]).astype(
        np.float32
    )


def _drawn(share: float, part: Part, _: Run) -> list[Ragged]:
    """Rows are drawn by their contents, so that neither their order nor the engine matters."""
    return [part.rows.take(np.flatnonzero(hash_lists(part.rows) / 2.0**64 < share))]


def _excess(seen: Floats, expected: Floats) -> Floats:
    """Square roots steady the variance of counts, so that rare items win nothing by luck."""
    return np.asarray(np.sqrt(seen) - np.sqrt(expected))


def _blocks(n: int, width: int) -> Iterator[Ints]:
    step = max(_BLOCK // max(width, 1), 1)
    return (np.arange(start, min(start + step, n)) for start in range(0, n, step))


def _best(found: list[tuple[Floats, Ints]], most: int, width: int) -> Ints:
    """Give the lines of items with the highest scores, if those are above 0."""
    scores = np.concatenate([np.empty(0), *(one for one, _ in found)])
    lines = np.concatenate([np.empty((0, width), int), *(one for _, one in found)])
    order = np.argsort(-scores, kind="stable")[:most]
    return lines[order[scores[order] > 0]]


def _highest(scores: Floats, most: int) -> tuple[Floats, Ints, Ints]:
    least = np.partition(scores, -most, axis=None)[-most] if scores.size > most else 0
    a, b = np.nonzero((scores >= least) & (scores > 0))
    return scores[a, b], a, b


def _pairs(
    held: Floats, known: Floats, columns: Ints, focus: Bools, outcomes: Bools
) -> tuple[Ints, Ints]:
    """Give the pairs of items that are least like chance, and the rules X → Y that are to be tried.

    Those are the rules about the table's outcome, and then the others that are least like chance.
    """
    pairs, rules, counts, is_whole = [], [], held.sum(axis=0), known.all()
    n_rules = min(int(_RULE_WORK / max(held.size, 1)), _MOST_RULES)
    head_start = (outcomes * np.sqrt(len(held))).astype(held.dtype)  # no excess is larger
    for some in _blocks(len(columns), len(columns)):
        both, x, y, n = (
            held[:, some].T @ held,
            counts[some, None],
            counts,
            np.full_like(counts[:1], len(held)),
        )
        if not is_whole:
            x, y, n = held[:, some].T @ known, known[:, some].T @ held, known[:, some].T @ known
        rate = y / np.maximum(n, 1)
        is_tried = (columns[some, None] != columns) & focus & (both < _SAME * np.maximum(x, y))
        scores, a, b = _highest(np.abs(_excess(both, x * rate)) * is_tried, 50 * KEPT)
        pairs.append((scores, np.c_[some[a], b]))
        is_rule = is_tried & (both >= _USUAL * x) & (x - both >= _FEWEST)
        priority = np.abs(_excess(x - both, x * (1 - rate))) + head_start
        scores, a, b = _highest(priority * is_rule, n_rules)
        rules.append((scores, np.c_[some[a], b]))
    return _best(pairs, 50 * KEPT, 2), _best(rules, n_rules, 2)


def _triples(held: Floats, known: Floats, columns: Ints, rules: Ints) -> Ints:
    """For each rule, find the item that is most crowded into the rows that break it."""
    found = []
    for some in _blocks(len(rules), max(held.shape)):
        x, y = rules[some].T
        covered = held[:, x] * known[:, y]
        broken = covered - covered * held[:, y]
        rate = broken.sum(axis=0) / covered.sum(axis=0)
        scores = _excess(broken.T @ held, (covered.T @ held) * rate[:, None])
        scores[(columns[x, None] == columns) | (columns[y, None] == columns)] = 0
        found.append((scores.max(axis=1), np.c_[x, y, scores.argmax(axis=1)]))
    return _best(found, 50 * KEPT, 3)
